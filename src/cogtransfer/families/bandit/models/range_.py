"""Range adaptation (Bavard, Rustichini & Palminteri, 2021).

It is the delta rule on outcomes that are divided by 1 + M, where M is the top of what their pair
has paid. So the better of two poor options can come to be worth more than the worse of two rich.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogitNormal
from cogtransfer.families.bandit.models import delta
from cogtransfer.families.bandit.models.parameters import (
    INITIAL_VALUE,
    INVERSE_TEMPERATURE,
    LEARNING_RATE,
)
from cogtransfer.families.bandit.task import Task, Trial


class State(NamedTuple):
    value: Floats
    top: Floats  # [pair]: M


def start(parameters: Values, task: Task) -> State:
    return State(delta.start(parameters, task), np.zeros(task.n_choice_sets))


def values(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    delta.values(state.value, parameters, trial, out)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    delta.policy(state.value, parameters, trial, probabilities)


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> float:
    pair, largest = trial.choice_set, -math.inf
    for option in range(len(trial.outcomes)):
        if trial.outcomes[option] > largest:  # never true of NaN
            largest = trial.outcomes[option]
    if largest > state.top[pair]:
        state.top[pair] += parameters.range_rate * (largest - state.top[pair])
    error = delta.update(state.value, parameters, trial, choice, 1.0 + state.top[pair])
    if trial.ends_block:
        state.top.fill(0.0)
    return error


model = Model(
    "range",
    "bandit",
    [
        LEARNING_RATE,
        delta.UNCHOSEN_RATE,
        Parameter("range_rate", 0.5, (0, 1), LogitNormal(0, 1.5)),
        replace(INVERSE_TEMPERATURE, reward_power=0),  # its values are shares of a range
        INITIAL_VALUE,
    ],
    start,
    policy,
    learn,
    description="The delta rule on outcomes scaled to the range of their pair",
    hidden={"value": "option"},
    reveal=values,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    returns_error=True,
)
