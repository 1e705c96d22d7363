"""The statistics of a bandit study, for `analyze`."""
