"""The built-in task families, each whole in one folder."""

DEFAULT = "bandit"  # what `new` starts, unless it is told otherwise
