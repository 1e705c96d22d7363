"""Causal-compositional reinforcement learning (Malloy et al., Algorithm 1), in four readings.

As printed, Eq. 5 diverges, and Eq. 6 moves Φ away from the outcome. The readings differ in Eq. 6,
which is in causal_links.py.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from cogtransfer.bandit.models import causal_links
from cogtransfer.bandit.models.causal_links import MEAN, link_of
from cogtransfer.bandit.models.feature_values import (
    FeatureValues,
    count_shown,
    restart,
    start_from,
    start_values,
    update_and_decay,
)
from cogtransfer.bandit.models.parameters import (
    CAUSAL_RATE,
    CENTRE_OUTCOME,
    DECAY,
    INVERSE_TEMPERATURE,
    KEEP_REVERSED_LINKS,
    LEARNING_RATE,
    LINK_DIMENSIONS,
    NEUTRAL_REWARD,
    SOFTMAX,
    START_AT_FIRST_OUTCOME,
)
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Floats
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter

# Where Φ is unbounded, a value grows as a power of the rewards. This keeps the softmax finite.
LARGEST_VALUE = 1e200


class State(NamedTuple):
    q: FeatureValues
    links: causal_links.Links


def start(parameters: Values, task: Task) -> State:
    q = start_values(task.n_features, task.n_dimensions, 0.0)
    return State(q, causal_links.start_links(parameters, task))


def values(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    """The mean, over the dimensions shown, of Φ × Q (Eq. 4)."""
    for option in range(len(trial.features)):
        features, total = trial.features[option], 0.0
        for dimension in range(len(features)):
            if features[dimension] != NOT_SHOWN:
                link = state.links.weight[link_of(parameters, trial, option, dimension)]
                total += link * state.q.value[features[dimension]]
        out[option] = min(max(total / count_shown(features), -LARGEST_VALUE), LARGEST_VALUE)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(state, parameters, trial, probabilities)
    softmax(probabilities, parameters.inverse_temperature, 0.0, trial.available)


def update_values(
    state: State, parameters: Values, trial: Trial, choice: int, reward: float
) -> float:
    """Q ← Q + α (Φ o − Q) for the chosen features (Eq. 5), and the others decay (Eq. 8).

    It returns the mean of the chosen features' errors.
    """
    chosen, errors = trial.features[choice], 0.0
    outcome = reward - state.links.stage_outcomes[MEAN] if parameters.centre_outcome else reward
    for dimension in range(len(chosen)):
        if chosen[dimension] != NOT_SHOWN:
            link = state.links.weight[link_of(parameters, trial, choice, dimension)]
            if parameters.start_at_first_outcome:
                start_from(state.q, link * outcome)
            q = state.q.value[chosen[dimension]]
            state.q.updated[dimension] = q + parameters.learning_rate * (link * outcome - q)
            errors += link * outcome - q
    update_and_decay(state.q, chosen, parameters.decay)
    return errors / count_shown(chosen)


def reveal(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    values(state, parameters, trial, out)
    causal_links.reveal_links(state.links, parameters, trial, out[len(trial.features) :])


EQUATIONS = f"""
Weighted features (a reading of Malloy et al., Eqs. 4, 5 and 8): each feature has a value Q, which
starts each block at 0. An option's V is the mean of Φ × Q over its features, kept within
±{LARGEST_VALUE:g}. After each outcome, once the links have been updated,
  Q ← Q + learning_rate × (Φ × o − Q), for each feature of the chosen option
  Q ← (1 − decay) × Q, for every other feature, shown or not

With centre_outcome = 1, c takes the place of o in setting and updating Q.

With start_at_first_outcome = 1, every Q is set to Φ × o just before the block's first update of Q,
with the Φ of the chosen option's first feature.
{SOFTMAX}"""


def reading(
    name: str, description: str, update_links: Callable[..., None], *changed: Parameter
) -> Model:
    """CC-RL with one reading of Eq. 6, in which `changed` replace the usual parameters."""

    def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> float:
        error = math.nan
        if not math.isnan(reward):
            outcome = reward - parameters.neutral_reward
            causal_links.observe(state.links, parameters, trial, choice, outcome)
            update_links(state.links, parameters.causal_rate, trial, choice, outcome)
            error = update_values(state, parameters, trial, choice, outcome)
        causal_links.end_trial(state.links, parameters, trial)
        if trial.ends_block:
            restart(state.q, 0.0)
        return error

    free = LEARNING_RATE, DECAY, CAUSAL_RATE, INVERSE_TEMPERATURE, NEUTRAL_REWARD
    switches = KEEP_REVERSED_LINKS, LINK_DIMENSIONS, CENTRE_OUTCOME, START_AT_FIRST_OUTCOME
    declared = {parameter.name: parameter for parameter in (*free, *switches, *changed)}
    return Model(
        name,
        "bandit",
        list(declared.values()),
        start,
        policy,
        learn,
        description=description,
        equations=causal_links.EQUATIONS + causal_links.UPDATES[update_links] + EQUATIONS,
        hidden={"value": "option", "link": "dimension"},
        reveal=reveal,
        fast=True,
        outcomes_shown=OUTCOMES_SHOWN,
        returns_error=True,
    )


model = reading(
    "cc-rl", "Causal-compositional reinforcement learning", causal_links.update_by_regression
)
step = reading(
    "cc-rl-step",
    "CC-RL whose links step by each outcome's surprise",
    causal_links.update_by_step,
    replace(CAUSAL_RATE, bounds=(0, 1e9), search=(0, 1), reward_power=-1),  # Φ has no unit
)
signs = reading(
    "cc-rl-signs",
    "CC-RL as printed, but for its signs",
    causal_links.update_by_signs,
    replace(INVERSE_TEMPERATURE, reward_power=-3),  # Φ is in rewards, and a value is Φ Φ o
)
centred = reading(
    "cc-rl-centred",
    "CC-RL that regresses centred outcomes on dimensions",
    causal_links.update_by_centred_regression,
    replace(LINK_DIMENSIONS, default=1),
    replace(CENTRE_OUTCOME, default=1),
    replace(NEUTRAL_REWARD, fixed=True),  # centring takes it out again
)
