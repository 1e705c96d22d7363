"""Checks that a model, a family or a table is what it claims to be."""
