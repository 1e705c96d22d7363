"""When a diffusion with noise 1, from halfway between two bounds, first reaches one of them.

The bounds are 1 apart, so a `time` here is seconds / threshold², and the drift is the log odds of
reaching the upper bound. The density has one series for short times and one for long ones (Navarro
& Fuss, 2009). From halfway, both are the same sum in a ratio q, which is at most exp(−2π).
"""

import math

from cogtransfer.core.jit.compiling import not_inlined
from cogtransfer.core.seeds import Stream, normal, uniform

LONG = 1 / (2 * math.pi)  # the time at which the two series converge equally fast
TERMS = 3  # the next is below 1e-15 of the first
# A density of 0 would give a search no slope to follow. So below this time, where the log density
# is already −125,000, it goes on along its tangent.
SHORTEST = 1e-6


def density(time: float, log_odds: float) -> tuple[float, float]:
    """At the upper bound, as factor × exp(exponent), so that it never underflows."""
    excess, time = max(SHORTEST - time, 0.0), max(time, SHORTEST)
    if time < LONG:
        factor = _series(math.exp(-1 / time)) / math.sqrt(8 * math.pi * time**3)
        exponent = -(1 + excess / SHORTEST) / (8 * time)
    else:
        factor = math.pi * _series(math.exp(-4 * math.pi**2 * time))
        exponent = -(math.pi**2) * time / 2
    return factor, exponent + log_odds / 2 - log_odds**2 * time / 2


def _series(q: float) -> float:
    """The first TERMS of Σ (−1)ⁿ (2n + 1) q^(n (n + 1) / 2)."""
    return 1 - 3 * q + 5 * q**3


@not_inlined
def distribution(time: float, log_odds: float) -> float:
    """The probability of having reached a bound by this time. It is the same given either bound."""
    if time <= 0:
        return 0.0
    drift, total = abs(log_odds), 0.0
    for n in range(TERMS):
        if time < LONG:  # each term of the density is an inverse Gaussian's
            level, spread = n + 0.5, math.sqrt(2 * time)
            direct = math.exp(-n * drift) * math.erfc((level - drift * time) / spread)
            reflected = math.erfc((level + drift * time) / spread)
            term = (direct + reflected * math.exp(min((n + 1) * drift, 700.0))) / 2
        else:  # or an exponential's
            rate = (drift**2 + ((2 * n + 1) * math.pi) ** 2) / 2
            term = (2 * n + 1) * math.pi / rate * math.exp(drift / 2 - rate * time)
        total += -term if n % 2 else term
    total *= 1 + math.exp(-drift)
    return total if time < LONG else 1 - total


@not_inlined
def draw(stream: Stream, log_odds: float) -> float:
    """An exact draw of the time, given either bound.

    A path to the bound that it drifts toward is kept with the probability that it did not touch
    the other one first. At least half are.
    """
    while True:
        time = _time_to_one_bound(stream, abs(log_odds))
        factor, exponent = density(time, 0.0)
        untouched = factor * math.sqrt(8 * math.pi * time**3) * math.exp(exponent + 1 / (8 * time))
        if uniform(stream) < untouched:
            return time


def _time_to_one_bound(stream: Stream, drift: float) -> float:
    """Inverse Gaussian (Michael, Schucany & Haas, 1976), in a form that holds with no drift."""
    square = normal(stream) ** 2
    early = 0.5 / (drift + square + math.sqrt(square * (square + 2 * drift)))
    is_early = uniform(stream) * (1 + 2 * drift * early) <= 1
    return early if is_early else 1 / (4 * drift**2 * early)
