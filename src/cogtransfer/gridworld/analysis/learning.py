"""Learning in the training contexts (Franklin & Frank, Eq. 16), and accuracy against chance."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.means import ESTIMATE_SCHEMA, sum_of_means, varies
from cogtransfer.inference.regression.mixed_effects import (
    FEWEST_PARTICIPANTS,
    Likelihood,
    Sampling,
    collapse,
    find_patterns,
)
from cogtransfer.inference.regression.summary import Posterior, named, sample


class Measure(NamedTuple):
    column: str
    likelihood: Likelihood
    unit: str  # of its coefficients


MEASURES = {
    "accuracy": Measure("correct", "logistic", "log odds"),
    "speed": Measure("speed", "normal", "responses a second"),
    "extra steps": Measure("extra_steps", "poisson", "log rate"),
}


def against_chance(trials: pl.DataFrame, chance: float) -> pl.DataFrame:
    """Accuracy in each stage, with the paper's one-sided t test."""
    rows = []
    for (stage,), in_stage in trials.group_by("stage", maintain_order=True):
        people = in_stage.group_by("participant", maintain_order=True).agg(pl.mean("correct"))
        rows.append((stage, chance, *sum_of_means([people["correct"].to_numpy() - chance])))
    schema: dict[str, type[pl.DataType]] = {"stage": pl.String, "chance": pl.Float64}
    half = pl.col("p") / 2
    return pl.DataFrame(rows, schema | ESTIMATE_SCHEMA, orient="row").with_columns(
        pl.col("mean", "low", "high") + chance,
        p=pl.when(pl.col("t") > 0).then(half).otherwise(1 - half),
    )


def _dispersion(training: pl.DataFrame, column: str) -> float:
    """Pearson's, about each person's share of each visit's mean, and at least 1.

    Counts divided by it are quasi-Poisson. Otherwise a long wander passes for a person's own
    slope, and such slopes lean downward, so that random walkers would seem to learn.
    """
    count = pl.col(column)
    expected = count.mean().over("participant") * count.mean().over("visit") / count.mean()
    squares = training.select(((count - expected) ** 2 / expected).fill_nan(0).sum()).item()
    freedom = len(training) - training["participant"].n_unique() - training["visit"].n_unique() + 1
    return max(1.0, float(squares) / max(freedom, 1))


def regress_learning(
    name: str, trials: pl.DataFrame, sampling: Sampling, runner: Runner
) -> Posterior | str:
    """The posterior of one measure's regression, or why there is none."""
    column, likelihood, _ = MEASURES[name]
    training = trials.filter(pl.col("stage") == "train", pl.col(column).is_not_null())
    outcome = training[column].cast(pl.Float64).to_numpy()
    if training["participant"].n_unique() < FEWEST_PARTICIPANTS:
        return f"fewer than {FEWEST_PARTICIPANTS} participants have it in training"
    if not varies(outcome):
        return "it never varies in training"
    if training["visit"].n_unique() < 2:
        return "no training context was visited twice"
    # Standardised, so that one prior suits any unit.
    centre, unit = (outcome.mean(), outcome.std()) if likelihood == "normal" else (0, 1)
    dispersion = _dispersion(training, column) if likelihood == "poisson" else 1.0
    training = training.with_columns(
        pl.col("visit") - 1, group=0, outcome=(outcome - centre) / unit / dispersion
    )
    predictors = [
        predictor for predictor in ("visit", "after_correct") if training[predictor].n_unique() > 1
    ]
    patterns = find_patterns(training, predictors)
    shared = np.c_[np.ones(len(patterns)), patterns.cast(pl.Float64).to_numpy()]
    random_effects = shared[:, :2] if sampling.slopes else shared[:, :1]
    data = collapse(training, patterns, shared[None], random_effects)
    drawn = sample(name, likelihood, data, sampling, runner)
    terms = named(["intercept", *predictors], drawn["coefficients"] * unit)
    terms["intercept"] += centre + np.log(dispersion)
    scales = ["sd of participants", "sd of their slopes"][: random_effects.shape[1]]
    if likelihood == "normal":
        scales.append("sd of trials")
    return Posterior(name, terms, named(scales, drawn["scales"] * unit), drawn["diverging"])
