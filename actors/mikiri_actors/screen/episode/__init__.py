"""Rewards, endings and resets."""
