"""Model-based learning: learn transitions and rewards, and plan at each choice."""

import math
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

TRANSITION_DECAY = Parameter("transition_decay", 0.1, (0, 1), LogitNormal(-2, 1))


class World(NamedTuple):
    transitions: Floats  # [state, action, next state]: all 0 until the action is tried
    tries: Floats  # [state, action]: how often, with older ones counting less
    n_actions: Integers  # [state]: 0 until a choice is made there
    lowest: Integers  # [state]: the range of those that have followed it, which spares time
    highest: Integers
    rewards: StateRewards
    worth: Floats  # [state]: of arriving there, at today's prices
    value: Floats  # [action], at this choice


def start(parameters: Values, task: Task) -> World:
    return World(
        np.zeros((task.n_states, task.n_actions, task.n_states)),
        np.zeros((task.n_states, task.n_actions)),
        np.zeros(task.n_states, np.int64),
        np.full(task.n_states, task.n_states),
        np.zeros(task.n_states, np.int64),
        start_rewards(task),
        np.zeros(task.n_states),
        np.zeros(task.n_actions),
    )


def action_value(world: World, state: int, action: int) -> float:
    """Σ T(s′ | s, a) × the worth of s′."""
    value = 0.0
    for following in range(world.lowest[state], world.highest[state] + 1):
        value += world.transitions[state, action, following] * world.worth[following]
    return value


def plan(world: World, step: Step) -> None:
    """Steps lead only to higher states, so one pass back from the last solves the task."""
    for state in range(len(world.worth) - 1, world.lowest[step.state] - 1, -1):
        best = -math.inf if world.n_actions[state] else 0.0
        for action in range(world.n_actions[state]):
            best = max(best, action_value(world, state, action))
        world.worth[state] = priced(world.rewards.features[state], step.prices) + best
    for action in range(step.n_actions):
        world.value[action] = action_value(world, step.state, action)


def policy(world: World, parameters: Values, step: Step, probabilities: Floats) -> None:
    plan(world, step)
    choose(world, parameters, step, probabilities)


def learn(world: World, parameters: Values, step: Step, action: int, outcome: Outcome) -> float:
    state, reached = step.state, outcome.next_state
    world.n_actions[state] = step.n_actions
    world.lowest[state] = min(world.lowest[state], reached)
    world.highest[state] = max(world.highest[state], reached)
    world.tries[state, action] = (1 - parameters.transition_decay) * world.tries[state, action] + 1
    chances, rate = world.transitions[state, action], 1 / world.tries[state, action]
    for following in range(world.lowest[state], world.highest[state] + 1):
        chances[following] += rate * ((following == reached) - chances[following])
    return learn_rewards(world.rewards, parameters, step, outcome)


PLANNING_EQUATIONS = f"""
Transitions: each action keeps a count N of each next state, which starts at 0. When it is taken,
its counts are multiplied by 1 − transition_decay, and that of the state reached gains 1. The
believed chances T are the counts' shares, and are all 0 for an action that was never tried.
{REWARD_EQUATIONS}
Planning: before each choice, with a maximum of 0 in a state where no action has been taken,
  Q_MB(s, a) = Σ T(s′ | s, a) × (R(s′) + max Q_MB(s′, ·))
"""

model = Model(
    "model-based",
    "multistep",
    [LEARNING_RATE, TRANSITION_DECAY, INVERSE_TEMPERATURE, REMEMBER_FEATURES],
    start,
    policy,
    learn,
    description="Learns transitions and rewards, and plans",
    equations=f"{PLANNING_EQUATIONS}\nAn action's value V is its Q_MB.\n{SOFTMAX}",
    hidden={"value": "action"},
    reveal=reveal_values,
    fast=True,
    outcomes_shown=FEEDBACK,
    returns_error=True,
    learning_ignores=["inverse_temperature"],
    beliefs=beliefs,
    choose=choose,
)
