"""Learn games from pixels."""
