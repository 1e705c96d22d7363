"""Choice rules that models of any family share."""

import math
from typing import Any

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model, Values


def softmax(values: Floats, inverse_temperature: float, lapse: float = 0.0) -> None:
    """Turn values into choice probabilities, in place. A share `lapse` of choices is uniform."""
    largest = -math.inf
    for action in range(len(values)):
        values[action] *= inverse_temperature
        largest = max(largest, values[action])
    total = 0.0
    for action in range(len(values)):
        values[action] = math.exp(values[action] - largest)
        total += values[action]
    scale, floor = (1.0 - lapse) / total, lapse / len(values)
    for action in range(len(values)):
        values[action] = scale * values[action] + floor


def guesser(family: str) -> Model:
    """A model that chooses uniformly: the level of chance, and how an inattentive person acts."""
    return Model(
        "random", family, [], _start, _guess, _ignore, description="Chooses uniformly", fast=True
    )


def _start(parameters: Values, task: Any) -> int:
    return 0


def _guess(state: int, parameters: Values, situation: Any, probabilities: Floats) -> None:
    probabilities.fill(1.0 / len(probabilities))


def _ignore(state: int, parameters: Values, situation: Any, action: int, outcome: Any) -> None:
    pass
