"""The multi-step tasks in a browser."""
