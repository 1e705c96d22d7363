"""Range adaptation (Bavard, Rustichini & Palminteri, 2021).

It is the delta rule on outcomes that are divided by 1 + M, where M is the top of what their pair
has paid. So the better of two poor options can come to be worth more than the worse of two rich.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogitNormal
from cogtransfer.families.bandit.models import delta
from cogtransfer.families.bandit.models.parameters import (
    INITIAL_VALUE,
    INVERSE_TEMPERATURE,
    LEARNING_RATE,
)
from cogtransfer.families.bandit.task import NOT_SHOWN, Task, Trial, is_same_row


class State(NamedTuple):
    value: Floats
    top: Floats  # [pair]: M
    pairs: Integers  # [pair, (its options in order, its cues)]
    n_pairs: Integers  # one entry: how many this block has shown


def start(parameters: Values, task: Task) -> State:
    pairs = np.empty((task.n_trials + 1, task.n_options + 1), np.int32)
    return State(delta.start(parameters, task), np.empty(len(pairs)), pairs, np.zeros(1, np.int64))


def pair_of(state: State, trial: Trial) -> int:
    """The number of this set of options under these cues, in whatever places they are."""
    new, n_options = state.n_pairs[0], len(trial.wholes)
    for option in range(n_options):  # an insertion sort
        whole, place = trial.wholes[option] if trial.available[option] else NOT_SHOWN, option
        while place > 0 and state.pairs[new, place - 1] > whole:
            state.pairs[new, place] = state.pairs[new, place - 1]
            place -= 1
        state.pairs[new, place] = whole
    state.pairs[new, n_options] = trial.cue_whole
    for pair in range(new):
        if is_same_row(state.pairs, pair, new):
            return pair
    state.top[new] = 0.0
    state.n_pairs[0] += 1
    return int(new)


def values(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    delta.values(state.value, parameters, trial, out)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    delta.policy(state.value, parameters, trial, probabilities)


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> float:
    pair, largest = pair_of(state, trial), -math.inf
    for option in range(len(trial.outcomes)):
        if trial.outcomes[option] > largest:  # never true of NaN
            largest = trial.outcomes[option]
    if largest > state.top[pair]:
        state.top[pair] += parameters.range_rate * (largest - state.top[pair])
    if trial.ends_block:
        state.n_pairs[0] = 0
    return delta.update(state.value, parameters, trial, choice, 1.0 + state.top[pair])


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
