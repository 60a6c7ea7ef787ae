"""Pressing keys, so that none goes to another window or stays down."""
