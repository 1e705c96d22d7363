"""Independent clustering: each context is clustered twice, by its goal and by its mapping."""

from typing import NamedTuple

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model, Values
from cogtransfer.gridworld.models import joint
from cogtransfer.gridworld.parts.beliefs import (
    Beliefs,
    attend,
    observe_move,
    observe_reward,
    reveal_best,
    start_beliefs,
)
from cogtransfer.gridworld.parts.parameters import ACTING, CLUSTERING
from cogtransfer.gridworld.parts.planning import Plan, act, reveal_goals, start_plan
from cogtransfer.gridworld.task import Outcome, Press, Task


class State(NamedTuple):
    goals: Beliefs
    mappings: Beliefs
    plan: Plan


def start(parameters: Values, task: Task) -> State:
    plan = start_plan(task)
    goals = start_beliefs(parameters, task, plan, by_mapping=False, by_goal=True)
    mappings = start_beliefs(parameters, task, plan, by_mapping=True, by_goal=False)
    return State(goals, mappings, plan)


def policy(state: State, parameters: Values, press: Press, probabilities: Floats) -> None:
    attend(state.goals, press)
    attend(state.mappings, press)
    act(state.plan, parameters, press, probabilities)


def learn(state: State, parameters: Values, press: Press, key: int, outcome: Outcome) -> None:
    observe_move(state.mappings, press, key, outcome)
    observe_reward(state.goals, press, outcome)


def reveal(state: State, parameters: Values, press: Press, out: Floats) -> None:
    n_goals, n_contexts = len(state.plan.p_goal), state.goals.partitions.clusters.shape[1]
    reveal_goals(state.plan, out)
    reveal_best(state.goals, out[n_goals:])
    reveal_best(state.mappings, out[n_goals + n_contexts :])


EQUATIONS = f"""{joint.CLUSTERS}
Independent clustering: one set of partitions is scored by the goals' log likelihood alone, and
gives p. Another is scored by the mapping's alone, and gives P(key | move).
"""

model = Model(
    "independent",
    "gridworld",
    [*ACTING, *CLUSTERING],
    start,
    policy,
    learn,
    description="Clusters contexts by goal and by mapping separately",
    equations=EQUATIONS,
    hidden={"p_goal": "goal", "goal_partition": "partition", "mapping_partition": "partition"},
    reveal=reveal,
    fast=True,
    learning_ignores=joint.model.learning_ignores,
    beliefs=joint.plan_arrays,
    choose=joint.choose,
)
