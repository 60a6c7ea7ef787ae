"""What may be pressed, what was chosen, and how a person's input is read as choices."""
