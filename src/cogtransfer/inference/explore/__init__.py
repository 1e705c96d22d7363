"""`fit --explore`: find which terms earn their place in a model."""
