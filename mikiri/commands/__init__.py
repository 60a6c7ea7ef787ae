"""One module for each command, whose `run` takes the parsed arguments."""
