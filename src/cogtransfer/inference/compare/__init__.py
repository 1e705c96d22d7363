"""Comparing fitted models with each other, and with people."""
