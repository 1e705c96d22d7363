"""Successor features with generalised policy improvement (Barreto et al., 2017)."""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.multistep.models.choice import FEEDBACK, beliefs, choose, reveal_values
from cogtransfer.multistep.task import Outcome, Step, Task, priced
from cogtransfer.plugin import (
    INVERSE_TEMPERATURE,
    LEARNING_RATE,
    SOFTMAX,
    Flags,
    Floats,
    Integers,
    Model,
    Values,
)

TIED = 1e-9  # relatively. Rounding must not decide between two equally good actions


class Policies(NamedTuple):
    """One policy for each set of prices that has been met: the greedy one at those prices."""

    features: Floats  # [price set, state, action, feature]: ψ
    prices: Floats  # [price set, feature]
    is_met: Flags  # [price set]
    latest: Integers  # one entry: the price set of the last outcome
    n_actions: Integers  # [state]: 0 until a choice is made there
    onward: Floats  # [feature]: room to work in
    value: Floats  # [action], at this choice


def start(parameters: Values, task: Task) -> Policies:
    return Policies(
        np.zeros((task.n_price_sets, task.n_states, task.n_actions, task.n_features)),
        np.zeros((task.n_price_sets, task.n_features)),
        np.zeros(task.n_price_sets, np.bool_),
        np.zeros(1, np.int64),
        np.zeros(task.n_states, np.int64),
        np.zeros(task.n_features),
        np.zeros(task.n_actions),
    )


def policy(known: Policies, parameters: Values, step: Step, probabilities: Floats) -> None:
    """Each action is worth what the best of the policies would make of it, at today's prices."""
    for action in range(step.n_actions):
        best = -math.inf
        for old in range(len(known.is_met)):
            if known.is_met[old]:
                best = max(best, priced(known.features[old, step.state, action], step.prices))
        known.value[action] = best if best > -math.inf else 0.0
    choose(known, parameters, step, probabilities)


def look_ahead(known: Policies, old: int, state: int) -> None:
    """Write the features that a policy expects from a state on. Tied actions are averaged."""
    features, prices = known.features[old, state], known.prices[old]
    best, ties = -math.inf, 0
    known.onward.fill(0.0)
    for action in range(known.n_actions[state]):
        best = max(best, priced(features[action], prices))
    for action in range(known.n_actions[state]):
        if priced(features[action], prices) >= best - TIED * abs(best):
            ties += 1
            for feature in range(len(prices)):
                known.onward[feature] += (features[action, feature] - known.onward[feature]) / ties


def add_policy(known: Policies, step: Step) -> None:
    """It starts as a copy. A blank one would promise 0 where all the others foresee a loss."""
    new, latest = known.features[step.price_set], known.features[known.latest[0]]
    for index in np.ndindex(new.shape):
        new[index] = latest[index]
    for feature in range(len(step.prices)):
        known.prices[step.price_set, feature] = step.prices[feature]
    known.is_met[step.price_set] = True


def learn(known: Policies, parameters: Values, step: Step, action: int, outcome: Outcome) -> None:
    if math.isnan(outcome.reward):
        return
    if not known.is_met[step.price_set]:
        add_policy(known, step)
    known.latest[0], known.n_actions[step.state] = step.price_set, step.n_actions
    for old in range(len(known.is_met)):
        if known.is_met[old]:
            look_ahead(known, old, outcome.next_state)
            expected = known.features[old, step.state, action]
            for feature in range(len(expected)):
                error = outcome.features[feature] + known.onward[feature] - expected[feature]
                expected[feature] += parameters.learning_rate * error


EQUATIONS = f"""
Successor features (Barreto et al., 2017; Tomov, Schulz & Gershman, 2021): each set of prices w_j
gets a policy at its first outcome. Its expected features ψ_j start as those of the last outcome's
prices, or at 0 in the first policy. After each step that finds the features f, every policy learns.
Here a* is its own best action in s′, by w_j · ψ_j, with ψ_j averaged over any ties, and ψ_j is 0 in
an end state:
  ψ_j(s, a) ← ψ_j(s, a) + learning_rate × (f + ψ_j(s′, a*) − ψ_j(s, a))

Generalised policy improvement: at today's prices w, and with V = 0 before there is any policy,
  V(a) = max over j of w · ψ_j(s, a)
{SOFTMAX}"""

model = Model(
    "successor-features",
    "multistep",
    [LEARNING_RATE, INVERSE_TEMPERATURE],
    start,
    policy,
    learn,
    description="The best of its earlier policies, at today's prices",
    equations=EQUATIONS,
    hidden={"value": "action"},
    reveal=reveal_values,
    fast=True,
    outcomes_shown=FEEDBACK,
    learning_ignores=["inverse_temperature"],
    beliefs=beliefs,
    choose=choose,
)
