"""The flat agent: each context is a cluster of its own, so nothing generalizes."""

from typing import NamedTuple

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model, Values
from cogtransfer.gridworld.parts import goals, mappings, planning
from cogtransfer.gridworld.parts.alone import learn_mapping, recall_mapping
from cogtransfer.gridworld.parts.clusters import alone
from cogtransfer.gridworld.parts.mappings import MappingCounts, start_mappings
from cogtransfer.gridworld.parts.parameters import ACTING
from cogtransfer.gridworld.parts.planning import Plan, act, reveal_goals, start_plan
from cogtransfer.gridworld.task import NO_GOAL, Outcome, Press, Task


class State(NamedTuple):
    goals: goals.GoalCounts
    mappings: MappingCounts
    plan: Plan


def start(parameters: Values, task: Task) -> State:
    return State(goals.start_goals(task), start_mappings(task), start_plan(task))


def expect_goals(state: State, context: int) -> None:
    """p is each goal's share of this context's own counts."""
    state.plan.p_goal.fill(0.0)
    goals.add_goal_probabilities(state.goals, alone(context), 1.0, state.plan.p_goal)


def policy(state: State, parameters: Values, press: Press, probabilities: Floats) -> None:
    if press.starts_trial:
        expect_goals(state, press.context)
    recall_mapping(state.mappings, state.plan, press)
    act(state.plan, parameters, press, probabilities)


def learn(state: State, parameters: Values, press: Press, key: int, outcome: Outcome) -> None:
    learn_mapping(state.mappings, state.plan, press, key, outcome)
    if outcome.goal != NO_GOAL:
        goals.count_outcome(state.goals, press.context, outcome.goal, outcome.reward > 0)


def reveal(state: State, parameters: Values, press: Press, out: Floats) -> None:
    expect_goals(state, press.context)
    reveal_goals(state.plan, out)


EQUATIONS = f"""{goals.EQUATIONS}{mappings.EQUATIONS}{planning.EQUATIONS}
No generalization: each context is a cluster by itself.
"""

model = Model(
    "flat",
    "gridworld",
    ACTING,
    start,
    policy,
    learn,
    description="Learns each context by itself",
    equations=EQUATIONS,
    hidden={"p_goal": "goal"},
    reveal=reveal,
    fast=True,
)
