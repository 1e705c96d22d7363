"""A regression in which each participant has effects of their own, with trials summed to counts."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.errors import InputError

Likelihood = Literal["logistic", "normal", "poisson"]

COEFFICIENT_SD = 5.0  # of the normal prior on each coefficient
SCALE_SD = 2.5  # of the half-normal prior on each standard deviation
# Arrays are padded with empty rows to a multiple of this, which leaves the posterior as it is
# and lets samples of about the same size share one compiled sampler.
PADDING = 8
FEWEST_PARTICIPANTS = 3  # with fewer, the prior alone would set how much people differ
MOST_ENTRIES = 100_000_000  # participants × patterns × coefficients


class Regression(NamedTuple):
    """A pattern is one combination of the predictors, and a cell is a person's trials with one."""

    pattern: Integers  # [person, cell]
    trials: Floats  # [person, cell]: how many
    mean: Floats  # [person, cell]: of their outcomes
    squares: float  # the sum of the outcomes' squared distances from their cells' means
    group: Floats  # [person, group]: 1 for their own
    shared: Floats  # [group, pattern, coefficient]
    own: Floats  # [pattern, effect]: an intercept, then effects with one spread between them

    @property
    def n_effects(self) -> int:
        """Of all the people together."""
        return len(self.group) * int(self.own.shape[1])

    def n_scales(self, likelihood: Likelihood) -> int:
        """The spread of the intercepts, that of any other effects, and that of any noise."""
        return min(int(self.own.shape[1]), 2) + int(likelihood == "normal")


class Tuning(NamedTuple):
    """Rough estimates that set the sampler's coordinates. They change its speed, not its target."""

    coefficient_root: Floats  # a square root of the coefficients' covariance, if people were alike
    effect_errors: Floats  # [effect]: the standard error of one person's
    centring: Floats  # [effect]: near 1 if the data set it, and 0 if the prior does
    typical: Floats  # [group, effect, coefficient]: the effects that mimic each coefficient


class Sampling(NamedTuple):
    draws: int
    warmup: int
    chains: int
    seed: int
    slopes: bool  # whether participants differ in more than their intercepts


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
    shape = _padded(person[-1] + 1), _padded(len(patterns))
    check_size(*shape, shared.shape[2])
    outcome, cell = (
        rows["outcome"].cast(pl.Float64).to_numpy(),
        (person, rows["pattern"].to_numpy()),
    )
    count, mean, group = np.zeros(shape), np.zeros(shape), np.zeros((shape[0], len(shared)))
    np.add.at(count, cell, 1)
    np.add.at(mean, cell, outcome)
    mean /= count.clip(min=1)
    squares = float(np.square(outcome - mean[cell]).sum())
    group[person, rows["group"].to_numpy()] = 1
    # Nobody meets every pattern, so keep for each person only those that they met.
    met = np.argsort(count == 0, axis=1, stable=True)[:, : _padded((count > 0).sum(axis=1).max())]
    count, mean = np.take_along_axis(count, met, 1), np.take_along_axis(mean, met, 1)
    spare = (0, shape[1] - len(patterns))
    shared, own = np.pad(shared, [(0, 0), spare, (0, 0)]), np.pad(own, [spare, (0, 0)])
    return Regression(met, count, mean, squares, group, shared, own)


def _padded(size: int) -> int:
    return PADDING * math.ceil(size / PADDING)


def tune(likelihood: Likelihood, data: Regression) -> Tuning:
    """From how far people differ from their group's mean in each pattern."""
    cell = data.group.argmax(axis=1)[:, None], data.pattern
    trials, total = np.zeros((2, *data.shared.shape[:2]))
    np.add.at(trials, cell, data.trials)
    np.add.at(total, cell, data.trials * data.mean)
    pooled = (total + 0.5) / (trials + 1)  # half a success more, so that no variance is 0
    residuals = data.trials * (data.mean - pooled[cell])
    information = trials * (pooled * (1 - pooled) if likelihood == "logistic" else pooled)
    if likelihood == "normal":
        noise = (data.squares + (residuals * (data.mean - pooled[cell])).sum()) / trials.sum()
        information, residuals = trials / noise, residuals / noise
    precision = np.einsum("gpi,gp,gpj->ij", data.shared, information, data.shared)
    precision += np.eye(len(precision)) / COEFFICIENT_SD**2
    weighted = data.own.T * information.sum(axis=0) / data.group.sum()  # for the average person
    own_precision = weighted @ data.own + np.eye(len(weighted)) / SCALE_SD**2
    root = np.linalg.cholesky(own_precision)
    # If people were all alike, each of these scores would have a variance of 1.
    scores = np.linalg.solve(root, np.einsum("pc,pce->ep", residuals, data.own[data.pattern]))
    reliability = 1 - 1 / (np.square(scores).sum(axis=1) / data.group.sum()).clip(min=1)
    # Squared, as too much centring costs more than too little when some people are at ceiling.
    centring = reliability**2
    typical = np.linalg.solve(own_precision, weighted) @ data.shared
    return Tuning(
        np.linalg.cholesky(np.linalg.inv(precision)), 1 / root.diagonal(), centring, typical
    )


def check_size(people: int, patterns: int, coefficients: int) -> None:
    if people * patterns * coefficients > MOST_ENTRIES:
        raise InputError(
            f"A regression of {people:,} participants, {patterns:,} kinds of trial and "
            f"{coefficients:,} coefficients is too large: their product stops at "
            f"{MOST_ENTRIES:,}. Analyze fewer participants, or lower scored_visits."
        )
