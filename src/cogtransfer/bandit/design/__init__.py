"""A bandit's design file, and the trials that are generated from it."""
