"""Finding one person's best parameters under one model."""
