"""A study's data and payments, as tables."""
