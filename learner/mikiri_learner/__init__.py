"""Turns recorded play into better weights."""
