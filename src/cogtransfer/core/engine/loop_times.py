"""The steps that `+ diffusion` adds to the loop: score a response's time, or draw one.

`decided` holds each action's probability before lapses, and `chance` its probability in a lapse.
"""

import math
from typing import Any

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine import first_passage
from cogtransfer.core.engine.record import SMALLEST_PROBABILITY, Timing
from cogtransfer.core.rule import Place
from cogtransfer.core.seeds import Stream, draw_action, uniform

MOST_ATTEMPTS = 1000  # at a response within the deadline. After those it has no time


def log_odds(decided: Floats, action: int) -> float:
    rest = 0.0  # summed, since 1 − p would lose its digits where p is near 1
    for other in range(len(decided)):
        rest += decided[other] if other != action else 0.0
    return math.log(max(decided[action], SMALLEST_PROBABILITY) / max(rest, SMALLEST_PROBABILITY))


def response_density(
    parameters: Any, decided: Floats, chance: Floats, action: int, seconds: float
) -> tuple[float, float]:
    """Of this action at this time, given an answer by the deadline, as factor × exp(exponent)."""
    lapse, rate = parameters.response_lapse, 1 / parameters.threshold**2
    time = (seconds - parameters.non_decision_time) * rate
    factor, exponent = first_passage.density(time, log_odds(decided, action))
    factor *= (1 - lapse) * rate
    if lapse > 0 and (parameters.late_lapses or seconds <= parameters.lapse_window):
        of_lapse = lapse * chance[action] / parameters.lapse_window
        factor, exponent = factor * math.exp(exponent) + of_lapse, 0.0
    if parameters.deadline < math.inf:
        factor /= max(chance_in_time(parameters, decided), SMALLEST_PROBABILITY)
    return factor, exponent


def chance_in_time(parameters: Any, decided: Floats) -> float:
    """The probability of any response by the deadline."""
    time = (parameters.deadline - parameters.non_decision_time) / parameters.threshold**2
    of_decision = 0.0
    for action in range(len(decided)):
        if decided[action] > 0:
            in_time = first_passage.distribution(time, log_odds(decided, action))
            of_decision += decided[action] * in_time
    of_lapse = min(parameters.deadline / parameters.lapse_window, 1.0)
    return float(of_decision + parameters.response_lapse * (of_lapse - of_decision))


def respond(
    timing: Timing,
    place: Place,
    parameters: Any,
    shares: tuple[Floats, Floats, Floats],
    action: int,
    may_miss: bool,
) -> int:
    """Write a time for the action. If that is late, it is a miss, or else both are drawn again."""
    decided, chance, probabilities = shares
    has_room, stream = place.row < len(timing.seconds), timing.stream
    if has_room:
        timing.trials[place.row] = place.trial
    for _ in range(MOST_ATTEMPTS if has_room and chance[action] < 1 else 0):  # unless it is forced
        of_lapse = parameters.response_lapse * chance[action] / probabilities[action]
        seconds = _draw_seconds(stream, parameters, log_odds(decided, action), of_lapse)
        if seconds <= parameters.deadline:
            timing.seconds[place.row] = seconds
            break
        if may_miss and len(timing.missed):
            timing.missed[place.row] = True
            break
        action = draw_action(stream, probabilities)
    return action


def _draw_seconds(stream: Stream, parameters: Any, log_odds: float, of_lapse: float) -> float:
    if uniform(stream) < of_lapse:
        return float(uniform(stream) * parameters.lapse_window)
    decision = parameters.threshold**2 * first_passage.draw(stream, log_odds)
    return float(parameters.non_decision_time + decision)
