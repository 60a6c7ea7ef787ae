"""A real game, played through screen capture and key presses."""
