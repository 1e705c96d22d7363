"""The bandit in a browser."""
