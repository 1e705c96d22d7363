"""Choice rules that models of any family share."""

import math

from cogtransfer.engine.arrays import Floats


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
