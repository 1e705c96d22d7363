"""Causal upper confidence bound: Malloy et al.'s Eq. 2 over features, with inferred transfer."""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models.feature_values import count_shown
from cogtransfer.bandit.models.outcome_history import (
    COUNT,
    TOTAL,
    History,
    excess,
    forget,
    remember,
    start_history,
)
from cogtransfer.bandit.models.parameters import INVERSE_TEMPERATURE, LAPSE, SOFTMAX_WITH_LAPSE
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogNormal


class State(NamedTuple):
    origin: History  # of the stage that introduced each dimension
    current: History  # of this stage
    log_time: Floats  # ln t, where t is the coming trial's number in the stage
    # To infer the carry, reward is regressed on the effect that an old feature had at its origin.
    effect_sum: Floats  # [dimension], in this stage
    covariance: Floats  # [stage, dimension]
    variance: Floats  # [stage, dimension]
    carry: Floats  # [stage, dimension]: 1 if kept, 0 if ignored, −1 if reversed


def start(parameters: Values, task: Task) -> State:
    shape = task.n_stages, task.n_dimensions
    return State(
        origin=start_history(task.n_dimensions, task.n_features),
        current=start_history(task.n_dimensions, task.n_features),
        log_time=np.zeros(1),
        effect_sum=np.zeros(task.n_dimensions),
        covariance=np.zeros(shape),
        variance=np.zeros(shape),
        carry=np.zeros(shape),
    )


def upper_bound(state: State, bonus: float, stage: int, dimension: int, feature: int) -> float:
    """Q + c √(ln t / N). An old feature starts with its earlier trials, signed by the carry."""
    # The 1 keeps the bound of an untried feature finite.
    count = state.current.times_chosen[dimension, feature] + 1.0
    total = excess(state.current, dimension, feature)
    carry = state.carry[stage, dimension]
    if carry != 0 and state.origin.introduced[dimension] != stage:
        count += state.origin.times_chosen[dimension, feature]
        total += carry * excess(state.origin, dimension, feature)
    return float((total + bonus * math.sqrt(state.log_time[0] * count)) / count)


def values(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    """The mean, over the dimensions shown, of the upper bounds of the option's features."""
    bonus = parameters.exploration_bonus
    for option in range(len(trial.features)):
        features, total = trial.features[option], 0.0
        for dimension in range(len(features)):
            if features[dimension] != NOT_SHOWN:
                total += upper_bound(state, bonus, trial.stage, dimension, features[dimension])
        out[option] = total / count_shown(features)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(state, parameters, trial, probabilities)
    softmax(probabilities, parameters.inverse_temperature, parameters.lapse, trial.available)


def add_to_regression(
    state: State, stage: int, dimension: int, feature: int, reward: float
) -> None:
    """Add a trial to the sums of squares about this stage's means (Welford's update)."""
    times_chosen = state.origin.times_chosen[dimension, feature]
    effect = excess(state.origin, dimension, feature) / (times_chosen + 1)
    n_earlier = state.current.overall[dimension, COUNT]
    if n_earlier > 0:
        effect_gap = effect - state.effect_sum[dimension] / n_earlier
        reward_gap = reward - state.current.overall[dimension, TOTAL] / n_earlier
        state.covariance[stage, dimension] += effect_gap * reward_gap * n_earlier / (n_earlier + 1)
        state.variance[stage, dimension] += effect_gap * effect_gap * n_earlier / (n_earlier + 1)
    state.effect_sum[dimension] += effect


def infer_carry(state: State, stage: int) -> None:
    """Of the slopes 1, 0 and −1, take the one with the least squared error."""
    for dimension in range(state.carry.shape[1]):
        covariance, variance = state.covariance[stage, dimension], state.variance[stage, dimension]
        # A slope above 1e9 is rounding error: the effect never varied.
        matters = 0.5 * variance < abs(covariance) < 1e9 * variance
        state.carry[stage, dimension] = math.copysign(1.0, covariance) if matters else 0.0


def record_outcome(state: State, stage: int, chosen: Integers, reward: float) -> None:
    """Add an outcome to both histories, and to the regressions of the old dimensions."""
    remember(state.origin, chosen, stage, reward)
    for dimension in range(len(chosen)):
        if chosen[dimension] != NOT_SHOWN and state.origin.introduced[dimension] != stage:
            add_to_regression(state, stage, dimension, chosen[dimension], reward)
    remember(state.current, chosen, stage, reward)


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    if not math.isnan(reward):
        record_outcome(state, trial.stage, trial.features[choice], reward)
    trials = 0.0
    for dimension in range(len(state.effect_sum)):
        trials = max(trials, state.current.overall[dimension, COUNT])
    state.log_time[0] = 0.0 if trial.ends_stage else math.log(trials + 1.0)
    if trial.ends_stage:
        infer_carry(state, trial.stage)
        forget(state.current)
        state.effect_sum.fill(0.0)
    if trial.ends_block:
        forget(state.origin)


def reveal(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    values(state, parameters, trial, out)
    for dimension in range(state.carry.shape[1]):
        out[len(trial.features) + dimension] = state.carry[trial.stage, dimension]


EXPLORATION_BONUS = Parameter(
    "exploration_bonus", 0.5, (0, 1e100), LogNormal(-0.7, 1), search=(0, 50), reward_power=1
)

EQUATIONS = f"""
Upper confidence bounds (a reading of Malloy et al., Eq. 2): only trials with an outcome count. For
a feature, n is how often it has been chosen in this stage of this block. Its excess e is the sum of
those outcomes, less n × the mean outcome of the stage's choices that showed its dimension. n0 and
e0 are the same, over the stage of this block in which its dimension was first chosen. A dimension
is old if that was another stage. t is 1 + the most outcomes that any dimension has had in this
stage of this block. With c as the carry of the feature's dimension in this stage,
  N = 1 + n + n0 and E = e + c × e0, if the dimension is old and c is not 0
  N = 1 + n and E = e, otherwise
  V = the mean over the option's features of E / N + exploration_bonus × √(ln t / N)

Carry: c starts at 0 for each stage and dimension, and lasts across blocks. After each outcome, each
old dimension's chosen feature gives x = e0 / (n0 + 1). Sxx and Sxr are the sums of squares of x and
of products of x and r, about their means in that block's stage, added up over all blocks so far.
Whenever the stage ends,
  c = sign(Sxr) if 0.5 × Sxx < |Sxr| < 1e9 × Sxx, and otherwise 0
{SOFTMAX_WITH_LAPSE}"""

model = Model(
    "cucb",
    "bandit",
    [EXPLORATION_BONUS, INVERSE_TEMPERATURE, LAPSE],
    start,
    policy,
    learn,
    description="Upper confidence bounds on features, with inferred transfer",
    equations=EQUATIONS,
    hidden={"value": "option", "carry": "dimension"},
    reveal=reveal,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
)
