"""Mechanisms that are added to a model, as in "range + habit + lapse"."""
