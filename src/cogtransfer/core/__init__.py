"""What every task family shares: parameters, models, tasks, compiling, seeds and running."""

VERSION = "0.2.0"
