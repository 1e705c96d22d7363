"""What the design file of every family has."""
