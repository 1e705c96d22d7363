"""The grid worlds of Franklin & Frank."""
