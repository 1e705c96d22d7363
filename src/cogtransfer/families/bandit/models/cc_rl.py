"""Causal-compositional reinforcement learning (Malloy et al., Algorithm 1).

Eqs. 5 and 6 diverge as printed. The manual's model rules give this reading and its reasons.
"""

from typing import NamedTuple

from cogtransfer.core.arrays import Floats
from cogtransfer.core.choosing import softmax
from cogtransfer.core.model import Model, Values
from cogtransfer.families.bandit.models import causal
from cogtransfer.families.bandit.models.features import (
    FeatureValues,
    count_shown,
    start_values,
    update_and_decay,
)
from cogtransfer.families.bandit.models.parameters import (
    CAUSAL_RATE,
    DECAY,
    INVERSE_TEMPERATURE,
    KEEP_REVERSED_LINKS,
    LEARNING_RATE,
)
from cogtransfer.families.bandit.task import NOT_SHOWN, Task, Trial


class State(NamedTuple):
    q: FeatureValues
    links: causal.Links


def start(parameters: Values, task: Task) -> State:
    q = start_values(task.n_features, task.n_dimensions, 0.0)
    return State(q, causal.start_links(task.n_stages, task.n_dimensions, task.n_features))


def values(state: State, trial: Trial, out: Floats) -> None:
    """The mean, over the dimensions shown, of Φ × Q (Eq. 4)."""
    for option in range(len(trial.features)):
        features, total = trial.features[option], 0.0
        for dimension in range(len(features)):
            if features[dimension] != NOT_SHOWN:
                link = state.links.weight[trial.stage, dimension]
                total += link * state.q.value[features[dimension]]
        out[option] = total / count_shown(features)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(state, trial, probabilities)
    softmax(probabilities, parameters.inverse_temperature)


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    """Update Φ (Eq. 6), then Q += α (Φ c − Q) (Eq. 5), then let the others decay (Eq. 8)."""
    chosen = trial.features[choice]
    centred = causal.centre(state.links, reward)
    causal.update_links(state.links, parameters, chosen, trial.stage, reward, centred)
    for dimension in range(len(chosen)):
        if chosen[dimension] != NOT_SHOWN:
            q = state.q.value[chosen[dimension]]
            target = state.links.weight[trial.stage, dimension] * centred
            state.q.updated[dimension] = q + parameters.learning_rate * (target - q)
    update_and_decay(state.q, chosen, parameters.decay)
    causal.end_trial(state.links, parameters, trial)
    if trial.ends_block:
        state.q.value.fill(0.0)


def reveal(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    values(state, trial, out)
    causal.reveal_links(state.links, trial.stage, out[len(trial.features) :])


model = Model(
    "cc-rl",
    "bandit",
    [LEARNING_RATE, DECAY, CAUSAL_RATE, INVERSE_TEMPERATURE, KEEP_REVERSED_LINKS],
    start,
    policy,
    learn,
    description="Causal-compositional reinforcement learning",
    hidden={"value": "option", "link": "dimension"},
    reveal=reveal,
    fast=True,
)
