"""What every task family shares: parameters, models, compiling, seeds and running."""
