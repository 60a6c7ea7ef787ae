"""Playing a real game for a run that may be on another machine."""
