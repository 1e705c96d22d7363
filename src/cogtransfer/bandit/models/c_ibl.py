"""Compositional IBL: one memory for each dimension, whose blended values are averaged."""

from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models import ibl, memory
from cogtransfer.bandit.models.feature_values import count_shown
from cogtransfer.bandit.models.parameters import SOFTMAX_WITH_LAPSE
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values


class State(NamedTuple):
    memories: memory.Memory
    weights: Floats  # [option, dimension]: all 1


def start(parameters: Values, task: Task) -> State:
    return State(
        memory.start_memory(parameters, task, 1), np.ones((task.n_options, task.n_dimensions))
    )


def weighted_values(
    memories: memory.Memory, weights: Floats, parameters: Values, trial: Trial, out: Floats
) -> None:
    """The mean, over the dimensions shown, of weight × blended value."""
    n_options, n_dimensions = trial.features.shape
    for option in range(n_options):
        out[option] = 0.0
    for dimension in range(n_dimensions):
        memory.recall(memories, parameters, dimension)
        for option in range(n_options):
            if trial.features[option, dimension] != NOT_SHOWN:
                blended = memory.blend(memories, parameters, dimension, trial.features[option])
                out[option] += weights[option, dimension] * blended
    for option in range(n_options):
        out[option] /= count_shown(trial.features[option])


def store_by_dimension(
    memories: memory.Memory, parameters: Values, trial: Trial, choice: int, reward: float
) -> None:
    """Store the outcome in the memory of each dimension that the chosen option shows."""
    chosen = trial.features[choice]
    for dimension in range(len(chosen)):
        if chosen[dimension] != NOT_SHOWN:
            memory.store_outcome(memories, dimension, chosen, reward)
    memory.end_trial(memories, parameters, trial)


def values(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    weighted_values(state.memories, state.weights, parameters, trial, out)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(state, parameters, trial, state.memories.value)
    choose(state, parameters, trial, probabilities)


def choose(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    ibl.choose(state.memories, parameters, trial, probabilities)


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    store_by_dimension(state.memories, parameters, trial, choice, reward)


EQUATIONS = f"""{memory.EQUATIONS}
A memory for each dimension (a reading of Malloy et al.): each sees only that dimension's feature,
and stores r if the chosen option shows it. All share the time t.
  V = the mean of B over the option's features
{SOFTMAX_WITH_LAPSE}"""

model = Model(
    "c-ibl",
    "bandit",
    ibl.model.parameters,
    start,
    policy,
    learn,
    description="IBL with one memory for each dimension",
    equations=EQUATIONS,
    hidden={"value": "option"},
    reveal=values,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    learning_ignores=ibl.model.learning_ignores,
    beliefs=lambda state: (state.memories.value,),
    choose=choose,
)
