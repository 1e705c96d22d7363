"""Scores on the choices alone, for comparing models with response times and without."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.engine.record import NO_VALUES
from cogtransfer.inference.estimates import Estimates, combined_tables, whole_cases

KEYS = ["participant", "model"]


def with_choice_likelihoods(
    data: Dataset, fitted: Sequence[Estimates], fits: pl.DataFrame
) -> pl.DataFrame:
    """Add choice_log_likelihood: that of the choices alone, at each person's estimates."""
    rows = []
    for estimates in fitted:
        cases = whole_cases(data, estimates.model, [""] * len(data.people))
        for person, case, fit in zip(data.people, cases, estimates.fits, strict=True):
            record = fit.trace(estimates.model, case._replace(seconds=NO_VALUES))
            total = np.nan if fit.failed else record.log_likelihoods[case.scored].sum()
            rows.append((person.name, estimates.model.name, total))
    scores = pl.DataFrame(rows, [*KEYS, "choice_log_likelihood"], orient="row").fill_nan(None)
    return fits.join(scores, KEYS, "left", maintain_order="left")


def with_scores_of(compared: Sequence[Estimates], fits: pl.DataFrame) -> pl.DataFrame:
    """The fits, with the scores of these other fits of the same models in place of their own."""
    scores = combined_tables(compared)["fits"][*KEYS, "log_likelihood", "bic", "log_evidence"]
    return fits.drop("choice_log_likelihood").update(scores, KEYS, include_nulls=True)
