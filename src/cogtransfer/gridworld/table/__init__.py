"""A grid world's table of choices, one row a key press."""
