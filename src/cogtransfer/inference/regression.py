"""A regression in which each participant has effects of their own, with trials summed to counts."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.errors import InputError

Likelihood = Literal["logistic", "normal", "poisson"]

COEFFICIENT_SD = 5.0  # of the normal prior on each coefficient
SPREAD_SD = 2.5  # of the half-normal prior on each standard deviation
# Arrays are padded with empty rows to a multiple of this, which leaves the posterior as it is
# and lets samples of about the same size share one compiled sampler.
PADDING = 8
FEWEST_PARTICIPANTS = 3  # with fewer, the prior alone would set how much people differ
MOST_ENTRIES = 100_000_000  # participants × patterns × coefficients


class Regression(NamedTuple):
    """A pattern is one combination of the predictors' values."""

    trials: Floats  # [person, pattern]: how many
    total: Floats  # [person, pattern]: the sum of their outcomes
    squares: float  # the sum of all squared outcomes
    group: Floats  # [person, group]: 1 for their own
    shared: Floats  # [group, pattern, coefficient]
    own: Floats  # [pattern, effect]: an intercept, then effects with one spread between them


class Sampling(NamedTuple):
    draws: int
    warmup: int
    chains: int
    seed: int
    slopes: bool  # whether participants differ in more than their intercepts


def spread_of(n_effects: int) -> Integers:
    """Which standard deviation each of a participant's effects is drawn with."""
    return np.minimum(np.arange(n_effects), 1)


def find_patterns(trials: pl.DataFrame, predictors: Sequence[str]) -> pl.DataFrame:
    """Every combination of the predictors' values, whether or not it occurs."""
    patterns, *others = (trials.select(pl.col(name).unique().sort()) for name in predictors)
    for other in others:
        patterns = patterns.join(other, how="cross", maintain_order="left_right")
    return patterns


def collapse(
    trials: pl.DataFrame, patterns: pl.DataFrame, shared: Floats, own: Floats
) -> Regression:
    """`trials` has participant, group (from 0), outcome, and the columns of `patterns`."""
    rows = trials.join(patterns.with_row_index("pattern"), patterns.columns, maintain_order="left")
    person = rows["participant"].rle_id().to_numpy()
    shape = [-(-int(size) // PADDING) * PADDING for size in (person[-1] + 1, len(patterns))]
    check_size(shape[0], shape[1], shared.shape[2])
    outcome = rows["outcome"].cast(pl.Float64).to_numpy()
    count, total, group = np.zeros(shape), np.zeros(shape), np.zeros((shape[0], len(shared)))
    np.add.at(count, (person, rows["pattern"].to_numpy()), 1)
    np.add.at(total, (person, rows["pattern"].to_numpy()), outcome)
    group[person, rows["group"].to_numpy()] = 1
    spare = (0, shape[1] - len(patterns))
    shared, own = np.pad(shared, [(0, 0), spare, (0, 0)]), np.pad(own, [spare, (0, 0)])
    return Regression(count, total, float(np.square(outcome).sum()), group, shared, own)


def check_size(people: int, patterns: int, coefficients: int) -> None:
    if people * patterns * coefficients > MOST_ENTRIES:
        raise InputError(
            f"A regression of {people:,} participants, {patterns:,} kinds of trial and "
            f"{coefficients:,} coefficients is too large: their product stops at "
            f"{MOST_ENTRIES:,}. Analyze fewer participants, or lower scored_visits."
        )
