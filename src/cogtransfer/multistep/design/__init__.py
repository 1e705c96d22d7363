"""A multi-step design file, and the trials that are drawn from it."""
