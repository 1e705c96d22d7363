"""Learn which cues to ignore (after Frank & Badre, 2012, and Cortese et al., 2021).

There is a delta-rule expert for each subset of the cue dimensions, which sees only those. Experts
that have lately predicted well count for more, and so carry over to new combinations of cues.
"""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models.delta import MOST_VALUES, UNCHOSEN_RATE
from cogtransfer.bandit.models.parameters import (
    INITIAL_VALUE,
    INVERSE_TEMPERATURE,
    LEARNING_RATE,
    SOFTMAX,
)
from cogtransfer.bandit.task import Task, Trial
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogitNormal, LogNormal, Normal

MOST_CUE_DIMENSIONS = 8  # 256 experts
UNSEEN = -1


class Experts(NamedTuple):
    """Expert e sees dimension d if bit d of e is set."""

    value: Floats  # [expert, state, option]: Q
    error: Floats  # [expert]: E, its recent squared prediction error
    weight: Floats  # [expert]: w
    size: Floats  # [expert]: how many dimensions it sees
    state: Integers  # [combination of cues, expert]: the first combination that looked the same
    cues: Integers  # [combination of cues, dimension], once it has been seen


def start(parameters: Values, task: Task) -> Experts:
    n_dimensions, n_combinations = task.n_cue_dimensions, task.n_cue_wholes
    if n_dimensions > MOST_CUE_DIMENSIONS:
        raise ValueError("it takes at most 8 cue dimensions")
    n_experts = 2**n_dimensions
    if n_experts * n_combinations * task.n_wholes > MOST_VALUES:
        raise ValueError("there are too many combinations of cues and options")
    size = np.zeros(n_experts)
    for expert in range(1, n_experts):
        size[expert] = size[expert // 2] + expert % 2
    return Experts(
        np.full((n_experts, n_combinations, task.n_wholes), parameters.initial_value),
        np.zeros(n_experts),
        np.zeros(n_experts),
        size,
        np.full((n_combinations, n_experts), UNSEEN),
        np.zeros((n_combinations, n_dimensions), np.int64),
    )


def meet_cues(experts: Experts, trial: Trial) -> None:
    """For a new combination of cues, find an earlier one that each expert cannot tell from it."""
    new = trial.cue_whole
    if experts.state[new, 0] != UNSEEN:
        return
    experts.state[new].fill(new)
    for dimension in range(len(trial.cues)):
        experts.cues[new, dimension] = trial.cues[dimension]
    for old in range(len(experts.state)):
        differing = 0  # a bit for each dimension
        for dimension in range(len(trial.cues)):
            differing |= int(experts.cues[old, dimension] != trial.cues[dimension]) << dimension
        for expert in range(len(experts.size)):
            if old != new and experts.state[old, 0] != UNSEEN and expert & differing == 0:
                experts.state[new, expert] = experts.state[old, expert]


def values(experts: Experts, parameters: Values, trial: Trial, out: Floats) -> None:
    """V = Σ w Q, where w = softmax(dimension_preference × size − selectivity × E)."""
    meet_cues(experts, trial)
    for expert in range(len(experts.weight)):
        preference = parameters.dimension_preference * experts.size[expert]
        experts.weight[expert] = preference - parameters.selectivity * experts.error[expert]
    softmax(experts.weight, 1.0)
    for option in range(len(trial.wholes)):
        out[option] = 0.0
        for expert in range(len(experts.weight)):
            state = experts.state[trial.cue_whole, expert]
            out[option] += (
                experts.weight[expert] * experts.value[expert, state, trial.wholes[option]]
            )


def policy(experts: Experts, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(experts, parameters, trial, probabilities)
    softmax(probabilities, parameters.inverse_temperature, 0.0, trial.available)


def learn(experts: Experts, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    """Each expert learns as `delta` does. For the chosen option, E ← E + error_rate (δ² − E)."""
    meet_cues(experts, trial)
    for expert in range(len(experts.error)):
        value = experts.value[expert, experts.state[trial.cue_whole, expert]]
        for option in range(len(trial.wholes)):
            if math.isnan(trial.outcomes[option]):
                continue
            error = trial.outcomes[option] - value[trial.wholes[option]]
            rate = parameters.learning_rate if option == choice else parameters.unchosen_rate
            value[trial.wholes[option]] += rate * error
            if option == choice:
                experts.error[expert] += parameters.error_rate * (error**2 - experts.error[expert])
    if trial.ends_block:
        experts.value.fill(parameters.initial_value)
        experts.error.fill(0.0)


EQUATIONS = f"""
Experts on cues (after Frank & Badre, 2012, and Cortese et al., 2021): there is an expert for each
subset of the cue dimensions, from none to all. It has a value Q for each option under each
combination of the cues in its subset, and a recent squared error E. Each block starts with
Q = initial_value and E = 0. With k as the size of an expert's subset,
  w = softmax over experts of (dimension_preference × k − selectivity × E)
  V = Σ over experts of w × Q
Each expert then learns from each option whose outcome o was shown. The rate is learning_rate for
the chosen option, and unchosen_rate for any other:
  δ = o − Q
  Q ← Q + rate × δ
  E ← E + error_rate × (δ² − E), for the chosen option only
{SOFTMAX}"""

model = Model(
    "abstraction",
    "bandit",
    [
        LEARNING_RATE,
        UNCHOSEN_RATE,
        Parameter("error_rate", 0.1, (0, 1), LogitNormal(-2.5, 1)),
        Parameter(
            "selectivity", 20, (0, 1e100), LogNormal(3, 1), search=(0, 2000), reward_power=-2
        ),
        Parameter("dimension_preference", 0, (-100, 100), Normal(0, 1.5)),
        INVERSE_TEMPERATURE,
        INITIAL_VALUE,
    ],
    start,
    policy,
    learn,
    description="Weighs an expert for each subset of the cues, and so learns which to ignore",
    equations=EQUATIONS,
    hidden={"value": "option"},
    reveal=values,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
)
