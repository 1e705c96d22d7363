"""Priors. Each is a normal distribution seen through a link, so one fitting method serves all."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from cogtransfer.core.errors import InputError

IDENTITY, LOG, LOGIT, PROBIT, SOFTPLUS = range(5)


def unlink(link: int, linked: float) -> float:
    """From the scale on which a prior is normal to the parameter's own."""
    if link == LOG:
        return math.exp(min(linked, 700.0))
    if link == LOGIT:
        return 1.0 / (1.0 + math.exp(min(-linked, 700.0)))
    if link == PROBIT:
        return 0.5 * math.erfc(-linked / math.sqrt(2.0))
    if link == SOFTPLUS:
        return max(linked, 0.0) + math.log1p(math.exp(-abs(linked)))
    return linked


@dataclass(frozen=True)
class Prior:
    """value = offset + width × unlink(u), where u ~ Normal(mean, sd)."""

    link: int
    mean: float
    sd: float
    offset: float = 0.0
    width: float = 1.0

    def __post_init__(self) -> None:
        if not (0 < self.sd < math.inf and 0 < self.width < math.inf and math.isfinite(self.mean)):
            raise InputError("A prior needs a finite centre and a finite, positive spread.")

    def value(self, linked: float) -> float:
        return self.offset + self.width * unlink(self.link, linked)

    def linked(self, value: float) -> float:
        """The inverse of `value`; infinite at and beyond the ends of the prior's range."""
        share = (value - self.offset) / self.width
        if self.link == IDENTITY:
            return share
        if share <= 0:
            return -math.inf
        if self.link == LOG:
            return math.log(share)
        if self.link == SOFTPLUS:
            return share + math.log(-math.expm1(-share))
        if share >= 1:
            return math.inf
        return math.log(share / (1 - share)) if self.link == LOGIT else NormalDist().inv_cdf(share)

    def __str__(self) -> str:
        if self.link == PROBIT:
            return f"Uniform({self.offset:g}, {self.offset + self.width:g})"
        name = ("Normal", "LogNormal", "LogitNormal", "", "SoftplusNormal")[self.link]
        return f"{name}({self.mean:g}, {self.sd:g})"


def Normal(mean: float, sd: float) -> Prior:
    """For a parameter of either sign."""
    return Prior(IDENTITY, mean, sd)


def LogNormal(mean: float, sd: float) -> Prior:
    """For a positive parameter: its logarithm is Normal(mean, sd)."""
    return Prior(LOG, mean, sd)


def LogitNormal(mean: float, sd: float) -> Prior:
    """For a parameter between 0 and 1: its log odds are Normal(mean, sd)."""
    return Prior(LOGIT, mean, sd)


def Uniform(low: float, high: float) -> Prior:
    """Equally likely anywhere between `low` and `high`."""
    return Prior(PROBIT, 0.0, 1.0, low, high - low)
