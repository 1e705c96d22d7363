"""`fit --method bayes`: group parameters and their effects, sampled with any compiled model."""

import warnings

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # news of its next version
    import arviz  # noqa: F401
