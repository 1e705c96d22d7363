"""The chance that a two-sided t test of a contrast finds it.

Simulation gives each contrast's mean and variance, and the noncentral t distribution then gives
the power at every sample size. With several conditions, the test is Welch's.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.core.design import Design
from cogtransfer.planning.effects import Moments, allocate

LARGEST_SAMPLE = 100_000
WIDEST_DOUBT = 0.1  # in the power of an unresolved effect, beyond which none is given


class Effect(NamedTuple):
    """One contrast under one model."""

    size: float
    variance: Floats  # [condition]: between participants
    pool: int  # the simulated participants of each condition behind these

    @property
    def error(self) -> float:
        """The Monte Carlo standard error of the size."""
        return float(np.sqrt(self.variance.sum() / self.pool))

    @property
    def is_resolved(self) -> bool:
        """An effect that the pool cannot tell from 0 may well be 0."""
        return abs(self.size) > max(3 * self.error, 1e-12)

    @property
    def direction(self) -> str:
        """A contrast is named for its plus cells scoring above its minus cells."""
        if not self.is_resolved:
            return "unresolved"
        return "as named" if self.size > 0 else "opposite"

    def sizes(self) -> tuple[float, float, float]:
        """The absolute size, and its 95% interval, which allows for the error of the SD too."""
        reach = 1.96 * np.hypot(self.error, self.size / np.sqrt(2 * self.pool))
        least = max(abs(self.size) - reach, 0.0) if self.is_resolved else 0.0
        return abs(self.size), least, abs(self.size) + reach


def effects(predicted: Moments, pool: int) -> list[Effect]:
    pairs = zip(predicted.effect.tolist(), predicted.variance.T, strict=True)
    return [Effect(size, variance, pool) for size, variance in pairs]


def fewest_participants(design: Design) -> int:
    """The test needs two people in each condition."""
    return int(np.ceil(2 / design.shares().min()))


def power_at(
    design: Design, sizes: Sequence[float], variance: Floats, participants: int, level: float
) -> Floats:
    """The power for each of the effect sizes."""
    counts = allocate(design, participants).clip(min=2)
    parts = variance / counts
    if parts.sum() < 1e-24:  # everyone scores the same
        return np.greater(sizes, 1e-12).astype(np.float64)
    freedom = parts.sum() ** 2 / (parts**2 / (counts - 1)).sum()
    critical, shift = (
        special.stdtrit(freedom, 1 - level / 2),
        np.divide(sizes, np.sqrt(parts.sum())),
    )
    # SciPy gives NaN far out in a tail, where the probability is 0.
    below, inside = (
        np.nan_to_num(special.nctdtr(freedom, shift, t)) for t in (-critical, critical)
    )
    return np.asarray(1 - inside + below)


def power_interval(
    design: Design, effect: Effect, participants: int, level: float
) -> tuple[float, float, float]:
    """The power and its 95% interval. The power is NaN where the pool's noise would decide it."""
    power, low, high = power_at(design, effect.sizes(), effect.variance, participants, level)
    return power if effect.is_resolved or high - low <= WIDEST_DOUBT else np.nan, low, high


def participants_needed(
    design: Design, effect: Effect, wanted: float, level: float
) -> list[int | None]:
    """The smallest sample with this power, and its interval. None where no size would do."""

    def smallest(size: float) -> int | None:
        def power(participants: int) -> float:
            return float(power_at(design, [size], effect.variance, participants, level)[0])

        samples = range(fewest_participants(design), LARGEST_SAMPLE + 1)
        place = bisect_left(samples, wanted, key=power)
        return samples[place] if place < len(samples) else None

    size, low, high = effect.sizes()
    if not effect.is_resolved:
        return [None, smallest(high), None]
    return [smallest(size), smallest(high), smallest(low)]
