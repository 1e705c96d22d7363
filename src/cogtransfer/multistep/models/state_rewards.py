"""Learn what arriving at each state brings. The model-based and successor models share this."""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.multistep.task import Outcome, Step, Task, priced
from cogtransfer.plugin import Flags, Floats, Parameter, Values

REMEMBER_FEATURES = Parameter("remember_features", 1, (0, 1), fixed=True, whole=True)


class StateRewards(NamedTuple):
    features: Floats  # [state, feature]. In a task without features, the one is the reward
    is_unseen: Flags  # [state]: it has features, which have not been shown yet


def start_rewards(task: Task) -> StateRewards:
    features = np.zeros((task.n_states, task.n_features))
    return StateRewards(features, np.full(task.n_states, task.has_features))


def learn_rewards(rewards: StateRewards, parameters: Values, step: Step, outcome: Outcome) -> float:
    """φ(s′) ← φ(s′) + α (found − φ(s′)). It returns the error in the reward."""
    if math.isnan(outcome.reward):
        return math.nan
    expected, rate = rewards.features[outcome.next_state], parameters.learning_rate
    error = outcome.reward - priced(expected, step.prices)
    if parameters.remember_features and rewards.is_unseen[outcome.next_state]:
        rewards.is_unseen[outcome.next_state], rate = False, 1.0
    for feature in range(len(expected)):
        expected[feature] += rate * (outcome.features[feature] - expected[feature])
    return error


REWARD_EQUATIONS = """
Rewards of states: each state has expected features φ, which start at 0, and its reward at today's
prices is R = w · φ. On arriving at s′ and finding the features f:
  φ(s′) ← φ(s′) + learning_rate × (f − φ(s′))

With remember_features = 1, in a task with features, the first that are shown of a state replace
its φ.
"""
