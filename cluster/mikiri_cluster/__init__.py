"""Starts and supervises a run: Ray, the Redis process and the run folder."""
