"""Range adaptation (Bavard, Rustichini & Palminteri, 2021).

It is the delta rule on (outcome − m) / (1 + M − m), where m and M track the lowest and highest
outcomes of the pair. So the better of two poor options can come to be worth more than the worse of
two rich ones.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models import delta
from cogtransfer.bandit.models.learning_terms import ASYMMETRY, CONFIRMATION, FORGETTING, start_term
from cogtransfer.bandit.models.parameters import (
    INITIAL_VALUE,
    INVERSE_TEMPERATURE,
    LEARNING_RATE,
)
from cogtransfer.bandit.task import Task, Trial
from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogitNormal, Normal

INITIAL_SHARE = replace(INITIAL_VALUE, fixed=True, reward_level=False)  # of a range
START = start_term(INITIAL_SHARE, Normal(0.25, 0.5))


class State(NamedTuple):
    value: Floats  # the delta rule's
    top: Floats  # [pair]: M
    bottom: Floats  # [pair]: m


def start(parameters: Values, task: Task) -> State:
    pairs = task.n_choice_sets
    return State(delta.start(parameters, task), np.zeros(pairs), np.zeros(pairs))


def values(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    delta.values(state.value, parameters, trial, out)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    delta.policy(state.value, parameters, trial, probabilities)


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> float:
    """M and m move toward any outcome beyond them, and then the rescaled outcomes are learned."""
    top, bottom = state.top[trial.choice_set], state.bottom[trial.choice_set]
    largest, smallest = top, bottom
    for option in range(len(trial.outcomes)):
        if not math.isnan(trial.outcomes[option]):
            largest = max(largest, trial.outcomes[option])
            smallest = min(smallest, trial.outcomes[option])
    top += parameters.range_rate * (largest - top)
    bottom += parameters.range_rate * (smallest - bottom)
    state.top[trial.choice_set], state.bottom[trial.choice_set] = top, bottom
    error = delta.update(state.value, parameters, trial, choice, bottom, 1.0 + top - bottom)
    if trial.ends_block:
        state.top.fill(0.0)
        state.bottom.fill(0.0)
    return error


EQUATIONS = f"""{delta.EQUATIONS}
Range adaptation (Bavard, Rustichini & Palminteri, 2021): each set of available options has, under
each combination of cues, a maximum M and a minimum m, which start each block at 0. After a choice
from that set they are updated first, and the delta rule then takes each outcome as rescaled:
  M ← M + range_rate × (max(M, the outcomes shown) − M)
  m ← m + range_rate × (min(m, the outcomes shown) − m)
  o ← (o − m) / (1 + M − m)
"""

model = Model(
    "range",
    "bandit",
    [
        LEARNING_RATE,
        delta.UNCHOSEN_RATE,
        Parameter("range_rate", 0.5, (0, 1), LogitNormal(0, 1.5)),
        replace(INVERSE_TEMPERATURE, reward_power=0),  # its values are shares of a range
        INITIAL_SHARE,
    ],
    start,
    policy,
    learn,
    description="The delta rule on outcomes scaled to the range of their pair",
    equations=EQUATIONS,
    hidden={"value": "option"},
    reveal=values,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    returns_error=True,
    learning_terms=[ASYMMETRY, CONFIRMATION, FORGETTING, START],
)
