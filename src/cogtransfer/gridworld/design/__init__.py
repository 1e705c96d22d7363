"""A grid world's design file, and the trials that are generated from it."""
