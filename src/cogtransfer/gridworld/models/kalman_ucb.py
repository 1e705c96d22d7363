"""A Kalman filter on each context's goals, with a bonus for uncertainty (Eqs. 9 to 12)."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import Model, Values
from cogtransfer.gridworld.parts import mappings, planning
from cogtransfer.gridworld.parts.alone import learn_mapping, recall_mapping
from cogtransfer.gridworld.parts.mappings import MappingCounts, start_mappings
from cogtransfer.gridworld.parts.parameters import ACTING, unit_parameter
from cogtransfer.gridworld.parts.planning import Plan, act, reveal_goals, start_plan
from cogtransfer.gridworld.task import NO_GOAL, Outcome, Press, Task


class State(NamedTuple):
    mean: Floats  # μ[context, goal]
    variance: Floats  # v[context, goal]
    mappings: MappingCounts
    plan: Plan


def start(parameters: Values, task: Task) -> State:
    shape = task.n_contexts, task.n_goals
    mean = np.full(shape, 1.0 / task.n_goals)
    return State(mean, np.ones(shape), start_mappings(task), start_plan(task))


def expect_goals(state: State, parameters: Values, context: int) -> None:
    """p = softmax(β (μ + ω v))."""
    for goal in range(len(state.plan.p_goal)):
        bonus = parameters.exploration_bonus * state.variance[context, goal]
        state.plan.p_goal[goal] = state.mean[context, goal] + bonus
    softmax(state.plan.p_goal, parameters.inverse_temperature)


def filter_reward(state: State, parameters: Values, context: int, outcome: Outcome) -> None:
    """Every goal drifts, and the chosen one is measured. Eq. 12 misprints v as μ."""
    for goal in range(len(state.plan.p_goal)):
        state.variance[context, goal] += parameters.drift_variance
    uncertainty = state.variance[context, outcome.goal] + parameters.drift_variance
    gain = uncertainty / (uncertainty + parameters.noise_variance) if uncertainty > 0 else 0.0
    state.mean[context, outcome.goal] += gain * (outcome.reward - state.mean[context, outcome.goal])
    state.variance[context, outcome.goal] = (1.0 - gain) * uncertainty


def policy(state: State, parameters: Values, press: Press, probabilities: Floats) -> None:
    if press.starts_trial:
        expect_goals(state, parameters, press.context)
    recall_mapping(state.mappings, state.plan, press)
    act(state.plan, parameters, press, probabilities)


def learn(state: State, parameters: Values, press: Press, key: int, outcome: Outcome) -> None:
    learn_mapping(state.mappings, state.plan, press, key, outcome)
    if outcome.goal != NO_GOAL:
        filter_reward(state, parameters, press.context, outcome)


def reveal(state: State, parameters: Values, press: Press, out: Floats) -> None:
    expect_goals(state, parameters, press.context)
    reveal_goals(state.plan, out)


EQUATIONS = f"""{mappings.EQUATIONS}{planning.EQUATIONS}
Kalman filter (Franklin & Frank, Eqs. 9 to 12): each context is a cluster by itself, and has
for each goal a mean μ, which starts at 1 / G, and a variance v, which starts at 1.
  p = softmax over goals of (inverse_temperature × (μ + exploration_bonus × v))
When a goal is reached, drift_variance is added to every v of that context. Then, for that goal,
  u = v + drift_variance
  gain = u / (u + noise_variance)
  μ ← μ + gain × (r − μ)
  v ← (1 − gain) × u
"""

model = Model(
    "kalman-ucb",
    "gridworld",
    [*ACTING, *map(unit_parameter, ["drift_variance", "noise_variance", "exploration_bonus"])],
    start,
    policy,
    learn,
    description="Explores each context's goals by their uncertainty",
    equations=EQUATIONS,
    hidden={"p_goal": "goal"},
    reveal=reveal,
    fast=True,
)
