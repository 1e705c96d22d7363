"""Scores on the choices alone, for comparing models with response times and without."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.times import NO_TIMES
from cogtransfer.inference.estimates import Estimates, whole_cases

KEYS = ["participant", "model"]
ON_CHOICES = (
    "The models were compared on held-out choices alone, since they do not all score the same "
    "response times. Those with diffusion were fitted to the other choices and their times."
)


def with_choice_likelihoods(
    data: Dataset, fitted: Sequence[Estimates], fits: pl.DataFrame
) -> pl.DataFrame:
    """Add choice_log_likelihood: that of the choices alone, at each person's estimates."""
    rows = []
    for estimates in fitted:
        cases = whole_cases(data, estimates.model, [""] * len(data.people))
        for person, case, fit in zip(data.people, cases, estimates.fits, strict=True):
            record = fit.trace(estimates.model, case._replace(timing=NO_TIMES))
            total = np.nan if fit.failed else record.log_likelihoods[case.scored].sum()
            rows.append((person.name, estimates.model.name, total))
    scores = pl.DataFrame(rows, [*KEYS, "choice_log_likelihood"], orient="row").fill_nan(None)
    return fits.join(scores, KEYS, "left", maintain_order="left")
