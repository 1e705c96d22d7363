"""Franklin & Frank's grid worlds: their simulations, published figures and records."""
