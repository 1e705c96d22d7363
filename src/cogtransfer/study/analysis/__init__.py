"""The steps of `analyze` that every task family shares."""
