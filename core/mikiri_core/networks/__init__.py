"""The neural network, and the tensors that it takes."""
