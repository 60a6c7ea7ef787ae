"""Commands that play a game in a window, or describe one."""
