"""The Bayesian mixed-effects regressions of `analyze`."""
