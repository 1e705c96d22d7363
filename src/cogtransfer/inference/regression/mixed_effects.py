"""A mixed-effects regression, with each person's trials summed to counts."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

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
PRECONDITIONER_STEPS = 30


class Regression(NamedTuple):
    """A pattern is one combination of the predictors, and a cell is a person's trials with one."""

    trials: Floats  # [person, pattern]: how many
    mean: Floats  # [person, pattern]: of their outcomes
    squares: float  # the sum of the outcomes' squared distances from their cells' means
    group: Floats  # [person, group]: 1 for the group that they are in
    shared: Floats  # [group, pattern, coefficient]
    individual: Floats  # [pattern, effect]: a person's intercept, then slopes with one spread

    @property
    def n_effects(self) -> int:
        """The number of individual effects, over all the people."""
        return len(self.group) * int(self.individual.shape[1])

    @property
    def spread_of(self) -> Integers:
        """[effect]: which of the scales is its spread."""
        return np.minimum(np.arange(self.individual.shape[1]), 1)

    def n_scales(self, likelihood: Likelihood) -> int:
        """How many SDs there are: of intercepts, of any slopes, and of any noise."""
        return min(int(self.individual.shape[1]), 2) + int(likelihood == "normal")


class Preconditioner(NamedTuple):
    """Rough estimates that set the sampler's coordinates. They change its speed, not its target."""

    coefficients: Floats
    coefficient_root: Floats  # a square root of their covariance
    effects: Floats  # [person, effect], if the coefficients were 0
    response: Floats  # [person, effect, coefficient]: how effects fall as the coefficients rise
    effect_root: Floats  # [person, effect, effect]: of their covariance, given the coefficients
    centring: Floats  # [person, effect]: near 1 if the data set it, and 0 if the prior does
    scales: Floats
    scale_errors: Floats  # of their logarithms


class Sampling(NamedTuple):
    """The settings of a regression's sampler."""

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
    trials: pl.DataFrame, patterns: pl.DataFrame, shared: Floats, individual: Floats
) -> Regression:
    """Sum trials to cells. `trials` has participant, group (from 0), outcome and predictors."""
    rows = trials.join(patterns.with_row_index("pattern"), patterns.columns, maintain_order="left")
    person = rows["participant"].rle_id().to_numpy()
    shape = _padded(person[-1] + 1), _padded(len(patterns))
    check_size(*shape, shared.shape[2])
    outcome = rows["outcome"].cast(pl.Float64).to_numpy()
    cell = (person, rows["pattern"].to_numpy())
    count, mean, group = np.zeros(shape), np.zeros(shape), np.zeros((shape[0], len(shared)))
    np.add.at(count, cell, 1)
    np.add.at(mean, cell, outcome)
    mean /= count.clip(min=1)
    squares = float(np.square(outcome - mean[cell]).sum())
    group[person, rows["group"].to_numpy()] = 1
    spare = (0, shape[1] - len(patterns))
    shared = np.pad(shared, [(0, 0), spare, (0, 0)])
    individual = np.pad(individual, [spare, (0, 0)])
    return Regression(count, mean, squares, group, shared, individual)


def _padded(size: int) -> int:
    return PADDING * math.ceil(size / PADDING)


def precondition(likelihood: Likelihood, data: Regression) -> Preconditioner:
    """Estimate the coefficients and effects by reweighted least squares, and scales by EM."""
    shared = np.tensordot(data.group, data.shared, 1)  # [person, pattern, coefficient]
    individual, kind = data.individual, data.spread_of
    scales = np.ones(data.n_scales(likelihood))
    linear = np.log1p(data.mean) if likelihood == "poisson" else np.zeros_like(data.mean)
    for _ in range(PRECONDITIONER_STEPS):
        weight, target = _least_squares(likelihood, data, linear, scales[-1])
        weighted = individual.T * weight[:, None]
        covariance = np.linalg.inv(weighted @ individual + np.diag(scales[kind] ** -2))
        alone = (covariance @ weighted @ target[..., None])[..., 0]
        response = -covariance @ (weighted @ shared)
        # What a coefficient changes, once the effects have followed it.
        net = shared + individual @ response
        precision = np.tensordot(weight[..., None] * shared, net, ((0, 1), (0, 1)))
        precision += np.eye(len(precision)) / COEFFICIENT_SD**2
        coefficients = np.linalg.inv(precision) @ np.tensordot(weight * target, net, 2)
        effects = alone + response @ coefficients
        linear = shared @ coefficients + effects @ individual.T
        variances = covariance.diagonal(axis1=1, axis2=2)
        centring = (1 - variances / scales[kind] ** 2).clip(0, 1)
        squares = np.bincount(kind, (effects**2 + variances).mean(axis=0)) / np.bincount(kind)
        counts = np.bincount(kind, np.square(centring).sum(axis=0))  # of well-measured effects
        if likelihood == "normal":
            error = data.squares + (data.trials * (data.mean - linear) ** 2).sum()
            counts = np.append(counts, data.trials.sum())
            squares = np.append(squares, (error + 1) / counts[-1])  # 1 more, so that it is never 0
        scales = np.sqrt(squares)
    root, effect_root = np.linalg.cholesky(np.linalg.inv(precision)), np.linalg.cholesky(covariance)
    errors = 1 / np.sqrt(1 + 2 * counts)
    return Preconditioner(
        coefficients, root, alone, response, effect_root, centring, scales, errors
    )


def _least_squares(
    likelihood: Likelihood, data: Regression, linear: Floats, noise: float
) -> tuple[Floats, Floats]:
    """Each cell's weight and target in the normal likelihood that fits best near `linear`."""
    if likelihood == "normal":
        return data.trials / noise**2, data.mean
    linear = linear.clip(-15, 15)  # so that no variance is 0 or overflows
    expected = np.exp(linear) if likelihood == "poisson" else expit(linear)
    variance = expected if likelihood == "poisson" else expected * (1 - expected)
    return data.trials * variance, linear + (data.mean - expected) / variance


def check_size(people: int, patterns: int, coefficients: int) -> None:
    if people * patterns * coefficients > MOST_ENTRIES:
        raise InputError(
            f"A regression of {people:,} participants, {patterns:,} kinds of trial and "
            f"{coefficients:,} coefficients is too large: their product stops at "
            f"{MOST_ENTRIES:,}. Analyze fewer participants, or lower scored_visits."
        )
