"""The learner and the actors of a run, in this process or on Ray."""
