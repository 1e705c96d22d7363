"""Rewards in design files: amounts, chances to win, and their drift."""

from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from cogtransfer.core.arrays import Floats
from cogtransfer.core.designs.sections import Section

MOST_DECIMALS = 20

Amount = Annotated[float, Field(ge=-1e15, le=1e15)]
Values = TypeVar("Values", float, Floats)


class Gamble(Section):
    """A `chance` to win `amount`. In a bandit, that is a multiple of the usual win."""

    chance: float = Field(ge=0, le=1)
    amount: Amount = 1


class Drift(Section):
    """After each trial, every payoff takes a normal step, and is reflected at the bounds."""

    sd: Amount = Field(gt=0)
    low: Amount
    high: Amount


def reflect(value: Values, low: float, high: float) -> Values:
    """Where a walk to `value` ends, if it is reflected at the bounds. It takes arrays too."""
    span = high - low
    return low + abs((value - low + span) % (2 * span) - span)


def exact_decimals(amounts: Floats) -> int:
    """The fewest decimals that show these amounts exactly."""
    fitting = (n for n in range(MOST_DECIMALS) if np.allclose(amounts.round(n), amounts, 1e-12, 0))
    return next(fitting, MOST_DECIMALS)
