"""The model files that `cogtransfer new model` copies."""
