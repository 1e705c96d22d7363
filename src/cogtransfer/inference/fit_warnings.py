"""What can be wrong with one person's fit."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter
from cogtransfer.inference.optimise.space import SAME_COST, Space

# In log units. Where two optima are this close, there is often a third that the search missed.
DISTINCT, NEARLY_AS_GOOD = 0.05, 3.0
AT_BOUND = 1e-3  # in search coordinates


class FitWarning(NamedTuple):
    kind: Literal[
        "failed",
        "invalid",
        "capped",
        "bound",
        "inactive",
        "chance",
        "unrepeated",
        "rival",
        "imprecise",
        "unmixed",
    ]
    text: str  # as fits.csv has it

    @property
    def is_serious(self) -> bool:
        """Whether the likelihood itself could not be worked out in full."""
        return self.kind in ("failed", "invalid", "capped")

    @property
    def summary(self) -> str:
        """The words under which it is counted over people."""
        return "an estimate at a bound" if self.kind == "bound" else self.text


INVALID = FitWarning("invalid", "invalid probabilities at some parameter values")
CAPPED = FitWarning("capped", "reached the cap on partitions")


def no_effect(parameter: Parameter) -> FitWarning:
    return FitWarning("inactive", f"{parameter.name} has no effect")


def bounds_reached(model: Model, space: Space, point: Floats) -> list[FitWarning]:
    near = np.abs(point[:, None] - space.box) < AT_BOUND
    return [
        FitWarning("bound", f"{model.free[axis].name} at its {('lower', 'upper')[side]} bound")
        for axis, side in zip(*np.nonzero(near), strict=True)
    ]


def at_chance(n_open: Integers, log_likelihood: float, n_parameters: int) -> list[FitWarning]:
    """If a likelihood-ratio test at 5% fails to reject uniform choice among the open actions."""
    statistic = 2 * (log_likelihood + np.log(n_open).sum())
    is_chance = statistic < special.chdtri(max(n_parameters, 1), 0.05)
    return [FitWarning("chance", "no better than chance")] if is_chance else []


def search_doubts(gaps: Floats, costs: Floats, was_repeated: bool) -> list[FitWarning]:
    """From how far each descent ended behind the best, and the costs of the screened points."""
    warnings = []
    if was_repeated and (gaps <= SAME_COST).sum() == 1:
        warnings.append(FitWarning("unrepeated", "the best fit did not repeat"))
    if ((gaps > DISTINCT) & (gaps < NEARLY_AS_GOOD)).any():
        warnings.append(FitWarning("rival", "another optimum nearly as good"))
    return warnings if np.isfinite(costs).all() else [*warnings, INVALID]
