"""`mikiri calibrate`: a page on which to describe a game."""
