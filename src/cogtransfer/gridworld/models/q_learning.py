"""Q-learning of each context's goals (Eq. 8). Nothing generalizes."""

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
    q: Floats  # [context, goal]
    mappings: MappingCounts
    plan: Plan


def start(parameters: Values, task: Task) -> State:
    q = np.full((task.n_contexts, task.n_goals), 1.0 / task.n_goals)
    return State(q, start_mappings(task), start_plan(task))


def expect_goals(state: State, parameters: Values, context: int) -> None:
    """p = softmax(β q)."""
    for goal in range(len(state.plan.p_goal)):
        state.plan.p_goal[goal] = state.q[context, goal]
    softmax(state.plan.p_goal, parameters.inverse_temperature)


def policy(state: State, parameters: Values, press: Press, probabilities: Floats) -> None:
    if press.starts_trial:
        expect_goals(state, parameters, press.context)
    recall_mapping(state.mappings, state.plan, press)
    act(state.plan, parameters, press, probabilities)


def learn(state: State, parameters: Values, press: Press, key: int, outcome: Outcome) -> None:
    learn_mapping(state.mappings, state.plan, press, key, outcome)
    if outcome.goal != NO_GOAL:
        error = outcome.reward - state.q[press.context, outcome.goal]
        state.q[press.context, outcome.goal] += parameters.learning_rate * error


def reveal(state: State, parameters: Values, press: Press, out: Floats) -> None:
    expect_goals(state, parameters, press.context)
    reveal_goals(state.plan, out)


EQUATIONS = f"""{mappings.EQUATIONS}{planning.EQUATIONS}
Q-learning (Franklin & Frank, Eq. 8): each context is a cluster by itself, and has a value q
for each goal, which starts at 1 / G.
  p = softmax over goals of (inverse_temperature × q)
  q ← q + learning_rate × (r − q), for the goal that was reached
"""

model = Model(
    "q-learning",
    "gridworld",
    [*ACTING, unit_parameter("learning_rate")],
    start,
    policy,
    learn,
    description="Learns each context's goal values from prediction errors",
    equations=EQUATIONS,
    hidden={"p_goal": "goal"},
    reveal=reveal,
    fast=True,
)
