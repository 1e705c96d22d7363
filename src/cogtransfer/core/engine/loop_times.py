"""The steps that `+ diffusion` adds to the loop: score a response's time, or draw one."""

import math
from typing import Any

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine import first_passage
from cogtransfer.core.engine.record import SMALLEST_PROBABILITY
from cogtransfer.core.rule import Place
from cogtransfer.core.seeds import draw_action, uniform
from cogtransfer.core.times import Timing

MOST_ATTEMPTS = 1000  # at a response within the deadline. After those it has no time
# Each action's probability by the diffusion, in a lapse, and over both.
Shares = tuple[Floats, Floats, Floats]


def log_odds(decided: Floats, action: int) -> float:
    rest = 0.0  # summed, since 1 − p would lose its digits where p is near 1
    for other in range(len(decided)):
        rest += decided[other] if other != action else 0.0
    return math.log(max(decided[action], SMALLEST_PROBABILITY) / max(rest, SMALLEST_PROBABILITY))


def limits(timing: Timing, place: Place, parameters: Any) -> tuple[float, float]:
    """This trial's deadline, and its window of lapses."""
    of_trial = timing.deadlines[place.trial] if len(timing.deadlines) else math.inf
    if of_trial < parameters.deadline:
        return of_trial, min(of_trial, parameters.lapse_window)
    return parameters.deadline, parameters.lapse_window


def response_likelihood(
    timing: Timing, place: Place, parameters: Any, shares: Shares, action: int
) -> tuple[float, float]:
    """Of the action and its time, given an answer by the deadline, as factor × exp(exponent)."""
    decided, chance, probabilities = shares
    seconds, (deadline, window) = timing.seconds[place.row], limits(timing, place, parameters)
    if math.isnan(seconds) or seconds > deadline or chance[action] == 1:  # the last is forced
        return probabilities[action], 0.0
    lapse, rate = parameters.response_lapse, 1 / parameters.threshold**2
    time = (seconds - parameters.non_decision_time) * rate
    factor, exponent = first_passage.density(time, log_odds(decided, action))
    factor *= (1 - lapse) * rate
    if lapse > 0 and (parameters.late_lapses or seconds <= window):
        factor, exponent = factor * math.exp(exponent) + lapse * chance[action] / window, 0.0
    if deadline < math.inf:
        in_time = (1 - lapse) * _decided_by(deadline, parameters, decided)
        factor /= max(in_time + lapse * min(deadline / window, 1.0), SMALLEST_PROBABILITY)
    return factor, exponent


def _decided_by(deadline: float, parameters: Any, decided: Floats) -> float:
    """The probability that the diffusion gives any response by then."""
    time, total = (deadline - parameters.non_decision_time) / parameters.threshold**2, 0.0
    for action in range(len(decided)):
        if decided[action] > 0:
            total += decided[action] * first_passage.distribution(time, log_odds(decided, action))
    return total


def respond(
    timing: Timing, place: Place, parameters: Any, shares: Shares, action: int, may_miss: bool
) -> int:
    """Write a time for the action. If that is late, it is a miss, or else both are drawn again."""
    (decided, chance, probabilities), stream = shares, timing.stream
    if place.row >= len(timing.seconds):  # it will be played again, with more room
        return action
    timing.trials[place.row] = place.trial
    deadline, window = limits(timing, place, parameters)
    for _ in range(MOST_ATTEMPTS if chance[action] < 1 else 0):  # a forced choice has no time
        if uniform(stream) * probabilities[action] < parameters.response_lapse * chance[action]:
            seconds = uniform(stream) * window
        else:
            time = first_passage.draw(stream, log_odds(decided, action))
            seconds = parameters.non_decision_time + time * parameters.threshold**2
        if seconds <= deadline:
            timing.seconds[place.row] = seconds
            break
        if may_miss and len(timing.missed):
            timing.missed[place.row] = True
            break
        action = draw_action(stream, probabilities)
    return action
