"""Model-free learning: cached action values, by SARSA(λ) (Daw et al., 2011)."""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.multistep.models.choice import FEEDBACK, choose, reveal_values
from cogtransfer.multistep.task import Outcome, Step, Task
from cogtransfer.plugin import (
    INVERSE_TEMPERATURE,
    LEARNING_RATE,
    SOFTMAX,
    Floats,
    Integers,
    LogitNormal,
    Model,
    Parameter,
    Values,
)

ELIGIBILITY = Parameter("eligibility", 0.6, (0, 1), LogitNormal(0.5, 1))


class Cache(NamedTuple):
    q: Floats  # [price set, state, action]
    states: Integers  # these three go by step of this trial
    actions: Integers
    rewards: Floats
    value: Floats  # [action], at this choice


def start(parameters: Values, task: Task) -> Cache:
    q = np.zeros((task.n_price_sets, task.n_states, task.n_actions))
    states, actions = np.zeros(task.n_states, np.int64), np.zeros(task.n_states, np.int64)
    return Cache(q, states, actions, np.zeros(task.n_states), np.zeros(task.n_actions))


def look_up(cache: Cache, step: Step) -> None:
    for action in range(step.n_actions):
        cache.value[action] = cache.q[step.price_set, step.state, action]


def policy(cache: Cache, parameters: Values, step: Step, probabilities: Floats) -> None:
    look_up(cache, step)
    choose(cache, parameters, step, probabilities)


def back_up(cache: Cache, parameters: Values, q: Floats, last: int, following: float) -> float:
    """The error of step `last` moves its value, and those of earlier steps by λ, λ², …"""
    error = cache.rewards[last] + following - q[cache.states[last], cache.actions[last]]
    change = parameters.learning_rate * error
    for earlier in range(last, -1, -1):
        q[cache.states[earlier], cache.actions[earlier]] += change
        change *= parameters.eligibility
    return float(error)


def learn(cache: Cache, parameters: Values, step: Step, action: int, outcome: Outcome) -> float:
    if math.isnan(outcome.reward):
        return math.nan
    q, now = cache.q[step.price_set], step.number
    cache.states[now], cache.actions[now], cache.rewards[now] = step.state, action, outcome.reward
    if now > 0:  # SARSA had to wait for this action
        back_up(cache, parameters, q, now - 1, q[step.state, action])
    return back_up(cache, parameters, q, now, 0.0) if outcome.is_end else math.nan


SARSA_EQUATIONS = """
Cached values (SARSA(λ); Daw et al., 2011): each action in each state has a value Q under each set
of prices, which starts at 0. Once the next action a′ has been chosen, or the trial has reached an
end state, where Q(s′, a′) is 0:
  δ = r + Q(s′, a′) − Q(s, a)
  Q ← Q + learning_rate × eligibility^k × δ, for this step (k = 0) and the trial's k-th before it
"""

model = Model(
    "model-free",
    "multistep",
    [LEARNING_RATE, ELIGIBILITY, INVERSE_TEMPERATURE],
    start,
    policy,
    learn,
    description="Cached action values, by SARSA(λ)",
    equations=f"{SARSA_EQUATIONS}\nAn action's value V is its Q at today's prices.\n{SOFTMAX}",
    hidden={"value": "action"},
    reveal=reveal_values,
    fast=True,
    outcomes_shown=FEEDBACK,
    returns_error=True,
)
