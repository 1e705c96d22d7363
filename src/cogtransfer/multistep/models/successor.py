"""The successor representation: cached visits to states, times their rewards (Dayan, 1993)."""

from typing import NamedTuple

import numpy as np

from cogtransfer.multistep.models.choice import FEEDBACK, beliefs, choose, reveal_values
from cogtransfer.multistep.models.state_rewards import (
    REMEMBER_FEATURES,
    REWARD_EQUATIONS,
    StateRewards,
    learn_rewards,
    start_rewards,
)
from cogtransfer.multistep.task import Outcome, Step, Task, priced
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


class Successors(NamedTuple):
    visits: Floats  # [state, action, later state]
    rewards: StateRewards
    last: Integers  # the state and action of the step before
    value: Floats  # [action], at this choice


def start(parameters: Values, task: Task) -> Successors:
    visits = np.zeros((task.n_states, task.n_actions, task.n_states))
    return Successors(visits, start_rewards(task), np.zeros(2, np.int64), np.zeros(task.n_actions))


def policy(known: Successors, parameters: Values, step: Step, probabilities: Floats) -> None:
    known.value.fill(0.0)
    for later in range(step.state + 1, len(known.visits)):
        reward = priced(known.rewards.features[later], step.prices)
        for action in range(step.n_actions):
            known.value[action] += known.visits[step.state, action, later] * reward
    choose(known, parameters, step, probabilities)


def update_visits(visits: Floats, reached: int, onward: Floats, rate: float) -> None:
    """M(s, a) ← M(s, a) + rate × (1 at s′ + M(s′, a′) − M(s, a))."""
    for later in range(len(visits)):
        visits[later] += rate * ((later == reached) + onward[later] - visits[later])


def learn(
    known: Successors, parameters: Values, step: Step, action: int, outcome: Outcome
) -> float:
    visits, rate = known.visits[step.state, action], parameters.successor_rate
    if step.number > 0:  # the step before had to wait for this action
        update_visits(known.visits[known.last[0], known.last[1]], step.state, visits, rate)
    if outcome.is_end:  # whose own visits stay 0
        update_visits(visits, outcome.next_state, known.visits[outcome.next_state, 0], rate)
    known.last[0], known.last[1] = step.state, action
    return learn_rewards(known.rewards, parameters, step, outcome)


EQUATIONS = f"""
Successor representation (Dayan, 1993; Momennejad et al., 2017): each action in each state has
expected visits M to each later state, which start at 0 and serve all prices. Once the next action
a′ has been chosen, or the trial has reached an end state, where M(s′, a′, ·) is 0:
  M(s, a, x) ← M(s, a, x) + successor_rate × ([x = s′] + M(s′, a′, x) − M(s, a, x))
  V(a) = Σ M(s, a, x) × R(x)
{REWARD_EQUATIONS}{SOFTMAX}"""

model = Model(
    "successor",
    "multistep",
    [
        LEARNING_RATE,
        Parameter("successor_rate", 0.3, (0, 1), LogitNormal(-1, 1)),
        INVERSE_TEMPERATURE,
        REMEMBER_FEATURES,
    ],
    start,
    policy,
    learn,
    description="Expected future visits to states, and their rewards",
    equations=EQUATIONS,
    hidden={"value": "action"},
    reveal=reveal_values,
    fast=True,
    outcomes_shown=FEEDBACK,
    returns_error=True,
    learning_ignores=["inverse_temperature"],
    beliefs=beliefs,
    choose=choose,
)
