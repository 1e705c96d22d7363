"""The one loop that runs a model over a task: ask for its policy, check it, score, and learn."""

import math
from collections.abc import Callable
from typing import Any

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine.loop_terms import TermSteps
from cogtransfer.core.engine.loop_times import respond, response_likelihood
from cogtransfer.core.engine.record import SMALLEST_PROBABILITY, Record
from cogtransfer.core.engine.variant import compiled_terms
from cogtransfer.core.jit.belief_cache import keep, recall
from cogtransfer.core.model import Model
from cogtransfer.core.rule import Episode, Place, Rule
from cogtransfer.core.seeds import draw_action
from cogtransfer.core.terms.diffusion import DIFFUSION

SMALLEST_PRODUCT = 1e-100  # times the smallest probability, it still does not underflow


def make_loop(rule: Rule, model: Model, steps: TermSteps) -> Callable[..., tuple[float, Place]]:
    """A function that runs one session, and returns its log likelihood and where it ended."""
    _, observe, act, advance, has_steps, restrict, show, _, may_miss = rule
    _, begin_choice, adjust, teach_terms = steps
    policy: Callable[..., Any] = model.policy
    learn: Callable[..., Any] = model.learn
    take_result = write_error if model.returns_error else write_nothing
    reveal, always_asks = model.reveal, has_steps or not model.fast
    choose: Any = model.choose or model.policy
    has_terms, caches_beliefs = bool(compiled_terms(model)), bool(model.learning_ignores)
    has_diffusion = DIFFUSION in model.terms

    def run_session(
        state: Any,
        terms: Any,
        values: Any,
        episode: Episode,
        record: Record,
        probabilities: Floats,
        place: Place,
        end: int,
        beliefs: tuple[Floats, ...],
        reuses_beliefs: bool,
    ) -> tuple[float, Place]:
        parameters, is_playing = values[0], len(record.stream) > 0
        timing, has_times = record.timing, len(record.timing.seconds) > 0
        # Logarithms are slow, so probabilities are multiplied for as long as that is safe.
        log_likelihood, product = 0.0, 1.0
        # The lower bounds always hold. They tell the compiler that no index counts from the end.
        while 0 <= place.trial < end and place.row >= 0:
            situation = observe(episode, place)
            if has_terms:  # a constant, so a plain model compiles none of these steps
                offer = begin_choice(terms, episode, place, situation)
                shares = terms.decided, offer.chance, probabilities
            is_scored = len(record.scored) == 0 or record.scored[place.row]
            if is_scored or always_asks:
                probabilities.fill(0.0)
                if caches_beliefs and reuses_beliefs:
                    recall(beliefs, record.belief_cache.rows[place.row])
                    expect_nothing(choose(state, parameters, situation, probabilities))
                else:
                    expect_nothing(policy(state, parameters, situation, probabilities))
                    if caches_beliefs and len(record.belief_cache.rows):
                        keep(beliefs, record.belief_cache.rows[place.row])
                if not (
                    are_probabilities(probabilities) and restrict(episode, place, probabilities)
                ):
                    return math.nan, place
                if has_terms:
                    adjust(terms, parameters, offer, probabilities)
                    if not are_probabilities(probabilities):
                        return math.nan, place
            if is_playing:
                action = draw_action(record.stream, probabilities)
                if has_diffusion and has_times:
                    action = respond(
                        timing, place, parameters, shares, action, may_miss(episode, place)
                    )
                act(episode, place, action)
            action, outcome, after = advance(episode, place)
            if has_diffusion and place.row < len(timing.missed) and timing.missed[place.row]:
                place = after  # as in people's tables, nothing is learned from a missed trial
                continue
            if is_scored and not is_playing:
                # The row's likelihood is factor × exp(exponent).
                factor, exponent = probabilities[action], 0.0
                if has_diffusion and has_times:
                    factor, exponent = response_likelihood(
                        timing, place, parameters, shares, action
                    )
                factor = max(factor, SMALLEST_PROBABILITY)
                write_prediction(record, place.row, probabilities, action, factor, exponent)
                log_likelihood, product = log_likelihood + exponent, product * factor
                if not SMALLEST_PRODUCT < product < 1 / SMALLEST_PRODUCT:
                    log_likelihood, product = log_likelihood + math.log(product), 1.0
            # A model that plays reveals once a trial, since its actions are not counted in advance.
            reveals = len(record.hidden) > 0 and not (is_playing and after.trial == place.trial)
            row = place.trial if is_playing else place.row
            if reveals and not has_steps:
                reveal(state, parameters, situation, record.hidden[row])
            shown, seen = show(episode, place, after, situation, outcome)
            if has_terms:
                teach_terms(terms, parameters, offer, action, seen)
            if not (caches_beliefs and reuses_beliefs):
                take_result(record, place.row, learn(state, parameters, shown, action, seen))
            if reveals and has_steps:
                reveal(state, parameters, situation, record.hidden[row])
            place = after
        return log_likelihood + math.log(product), place

    return run_session


def write_prediction(
    record: Record, row: int, probabilities: Floats, action: int, factor: float, exponent: float
) -> None:
    if len(record.likelihoods):
        record.likelihoods[row] = factor * math.exp(exponent) if exponent else factor
    if len(record.log_likelihoods):
        record.log_likelihoods[row] = math.log(factor) + exponent
    if len(record.p_choice):
        record.p_choice[row] = probabilities[action]
    for other in range(record.p_action.shape[1]):
        record.p_action[row, other] = probabilities[other]


def write_error(record: Record, row: int, error: float) -> None:
    if len(record.errors):
        record.errors[row] = error


def write_nothing(record: Record, row: int, returned: object) -> None:
    expect_nothing(returned)


def are_probabilities(probabilities: Floats) -> bool:
    total, smallest = 0.0, 0.0
    for action in range(len(probabilities)):
        total += probabilities[action]
        smallest = min(smallest, probabilities[action])
    return abs(total - 1.0) < 1e-6 and smallest > -1e-12


def expect_nothing(returned: object) -> None:
    """A `learn` that returned a new state would otherwise never learn, and nobody would know."""
    if returned is not None:
        raise ValueError("policy and learn must change their arrays in place, and return nothing")
