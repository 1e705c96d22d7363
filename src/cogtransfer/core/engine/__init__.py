"""Join a model to its family's rule in one compiled loop, and run it."""
