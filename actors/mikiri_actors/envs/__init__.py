"""What actors play: the interface, ALE and Gymnasium."""
