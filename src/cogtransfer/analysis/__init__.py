"""The statistics of the two papers, for tables of choices."""
