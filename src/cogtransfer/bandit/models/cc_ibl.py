"""Causal-compositional IBL: C-IBL with its dimensions weighted by CC-RL's links Φ."""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models import c_ibl, causal_links, ibl, memory
from cogtransfer.bandit.models.parameters import (
    CAUSAL_RATE,
    INITIAL_ABOVE_NEUTRAL,
    KEEP_REVERSED_LINKS,
    LINK_DIMENSIONS,
    NEUTRAL_REWARD,
    SOFTMAX_WITH_LAPSE,
)
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values


class State(NamedTuple):
    memories: memory.Memory
    links: causal_links.Links
    weights: Floats  # [option, dimension]: the Φ of each feature shown


def start(parameters: Values, task: Task) -> State:
    memories, links = (
        memory.start_memory(parameters, task, 1),
        causal_links.start_links(parameters, task),
    )
    return State(memories, links, np.ones((task.n_options, task.n_dimensions)))


def values(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    """The mean, over the dimensions shown, of Φ × blended value."""
    for option in range(len(trial.features)):
        for dimension in range(trial.features.shape[1]):
            if trial.features[option, dimension] != NOT_SHOWN:
                link = causal_links.link_of(parameters, trial, option, dimension)
                state.weights[option, dimension] = state.links.weight[link]
    c_ibl.weighted_values(state.memories, state.weights, parameters, trial, out)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(state, parameters, trial, state.memories.value)
    choose(state, parameters, trial, probabilities)


def choose(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    ibl.choose(state.memories, parameters, trial, probabilities)


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    outcome = reward - parameters.neutral_reward
    if not math.isnan(outcome):
        causal_links.observe(state.links, parameters, trial, choice, outcome)
        causal_links.update_by_regression(
            state.links, parameters.causal_rate, trial, choice, outcome
        )
    causal_links.end_trial(state.links, parameters, trial)
    c_ibl.store_by_dimension(state.memories, parameters, trial, choice, outcome)


def reveal(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    values(state, parameters, trial, out)
    causal_links.reveal_links(state.links, parameters, trial, out[len(trial.features) :])


EQUATIONS = f"""{memory.EQUATIONS}{causal_links.EQUATIONS}
{causal_links.UPDATES[causal_links.update_by_regression]}
A weighted memory for each dimension (a reading of Malloy et al.): each sees only that dimension's
feature, and stores o if the chosen option shows it. All share the time t.
  V = the mean of Φ × B over the option's features
{SOFTMAX_WITH_LAPSE}"""

model = Model(
    "cc-ibl",
    "bandit",
    [
        *memory.PARAMETERS,
        INITIAL_ABOVE_NEUTRAL,
        NEUTRAL_REWARD,
        CAUSAL_RATE,
        KEEP_REVERSED_LINKS,
        LINK_DIMENSIONS,
    ],
    start,
    policy,
    learn,
    description="C-IBL weighted by CC-RL's causal links",
    equations=EQUATIONS,
    hidden={"value": "option", "link": "dimension"},
    reveal=reveal,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    learning_ignores=ibl.model.learning_ignores,
    beliefs=lambda state: (state.memories.value,),
    choose=choose,
)
