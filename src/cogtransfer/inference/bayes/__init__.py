"""`fit --method bayes`: group parameters and their effects, sampled with any compiled model."""
