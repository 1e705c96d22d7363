"""Fitting models to people, comparing the fits, and the statistics that analyses share."""
