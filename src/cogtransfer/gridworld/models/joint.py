"""Joint clustering: contexts that share a mapping also share a goal."""

from typing import Protocol

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model, Values
from cogtransfer.gridworld.parts import goals, mappings, partitions, planning
from cogtransfer.gridworld.parts.beliefs import (
    Beliefs,
    attend,
    observe_move,
    observe_reward,
    reveal_best,
    start_beliefs,
)
from cogtransfer.gridworld.parts.parameters import ACTING, CLUSTERING
from cogtransfer.gridworld.parts.planning import (
    Plan,
    act,
    choose_key,
    reveal_goals,
    start_plan,
)
from cogtransfer.gridworld.task import Outcome, Press, Task


class HasPlan(Protocol):
    @property
    def plan(self) -> Plan: ...


def start(parameters: Values, task: Task) -> Beliefs:
    return start_beliefs(parameters, task, start_plan(task), by_mapping=True, by_goal=True)


def policy(beliefs: Beliefs, parameters: Values, press: Press, probabilities: Floats) -> None:
    attend(beliefs, press)
    act(beliefs.plan, parameters, press, probabilities)


def choose(state: HasPlan, parameters: Values, press: Press, probabilities: Floats) -> None:
    """The last step of `policy`. It stands apart so that a fit can reuse the plan."""
    choose_key(state.plan, parameters, probabilities)


def plan_arrays(state: HasPlan) -> tuple[Floats, Floats]:
    """All that `choose` reads."""
    return state.plan.value, state.plan.p_key.ravel()


def learn(beliefs: Beliefs, parameters: Values, press: Press, key: int, outcome: Outcome) -> None:
    observe_move(beliefs, press, key, outcome)
    observe_reward(beliefs, press, outcome)


def reveal(beliefs: Beliefs, parameters: Values, press: Press, out: Floats) -> None:
    reveal_goals(beliefs.plan, out)
    reveal_best(beliefs, out[len(beliefs.plan.p_goal) :])


CLUSTERS = goals.EQUATIONS + mappings.EQUATIONS + partitions.EQUATIONS + planning.EQUATIONS
EQUATIONS = f"""{CLUSTERS}
Joint clustering: one set of partitions is scored by the log likelihoods of both the goals and the
mapping, and gives both p and P(key | move).
"""

model = Model(
    "joint",
    "gridworld",
    [*ACTING, *CLUSTERING],
    start,
    policy,
    learn,
    description="Clusters contexts by goal and mapping together",
    equations=EQUATIONS,
    hidden={"p_goal": "goal", "partition": "partition"},
    reveal=reveal,
    fast=True,
    learning_ignores=[parameter.name for parameter in ACTING],
    beliefs=plan_arrays,
    choose=choose,
)
