"""The grid worlds in a browser."""
