"""Plays games and records what happened."""
