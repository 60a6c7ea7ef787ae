"""What actors and the learner must agree on."""
