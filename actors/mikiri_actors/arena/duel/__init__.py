"""The arena's hard mode: no signs, a camera that moves, and attacks that must be remembered."""
