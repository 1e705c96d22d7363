"""The statistics of a grid-world study, for `analyze`."""
