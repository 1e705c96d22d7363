"""What people did, and whether fitted models do the same."""
