"""Choice rules that models of any family share."""

import math
from typing import Any

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values


def softmax(
    values: Floats, inverse_temperature: float, lapse: float = 0.0, available: Flags | None = None
) -> None:
    """Turn values into choice probabilities, in place. A share `lapse` of choices is uniform.

    With `available`, only the actions that it flags have any probability.
    """
    largest, best, count = -math.inf, 0, 0
    for action in range(len(values)):
        is_open = _is_open(available, action)
        values[action] = values[action] * inverse_temperature if is_open else -math.inf
        best = action if values[action] > largest else best
        largest, count = max(largest, values[action]), count + is_open
    # Leaving out the best's exp(0) saves a tenth of a likelihood. The later ones move up a place
    # and back, since an index that depends on `best` would keep them all out of registers.
    total = 1.0
    for place in range(len(values) - 1):
        here, following = values[place], values[place + 1]
        values[place] = math.exp((here if place < best else following) - largest)
        total += values[place]
    scale, floor, before = (1.0 - lapse) / total, lapse / count, 1.0
    for action in range(len(values)):
        here = values[action]
        weight = 1.0 if action == best else here if action < best else before
        values[action], before = scale * weight + floor * _is_open(available, action), here


def _is_open(available: Flags | None, action: int) -> bool:
    if available is None:
        return True
    return bool(available[action])


def guesser(family: str) -> Model:
    """A model that chooses uniformly: the level of chance, and how an inattentive person acts."""
    return Model(
        "random",
        family,
        [],
        _start,
        _guess,
        _ignore,
        description="Chooses uniformly",
        equations="Guessing: each of the n available actions has the probability 1 / n.",
        fast=True,
        outcomes_shown=OUTCOMES_SHOWN,
    )


def _start(parameters: Values, task: Any) -> int:
    return 0


def _guess(state: int, parameters: Values, situation: Any, probabilities: Floats) -> None:
    probabilities.fill(1.0 / len(probabilities))


def _ignore(state: int, parameters: Values, situation: Any, action: int, outcome: Any) -> None:
    pass
