"""A grid-world agent to start from: it generalizes goals, but learns each mapping afresh.

Numba compiles the three functions, so keep to numbers, NumPy arrays, named tuples and loops.
Helper functions need no decorator. Test the file with `cogtransfer check --model FILE:model`.
"""

from collections import namedtuple

from cogtransfer import Model
from cogtransfer.gridworld.parts.alone import learn_mapping, recall_mapping
from cogtransfer.gridworld.parts.beliefs import attend, observe_reward, start_beliefs
from cogtransfer.gridworld.parts.mappings import start_mappings
from cogtransfer.gridworld.parts.parameters import ACTING, CLUSTERING
from cogtransfer.gridworld.parts.planning import act, start_plan

State = namedtuple("State", ["goals", "mappings", "plan"])


def start(parameters, task):
    """Return the state. The plan holds the goal probabilities and the mapping to act on."""
    plan = start_plan(task)
    goals = start_beliefs(parameters, task, plan, by_mapping=False, by_goal=True)
    return State(goals, start_mappings(task), plan)


def policy(state, parameters, press, probabilities):
    """Bring the plan up to date, and fill in the probability of each key."""
    attend(state.goals, press)
    recall_mapping(state.mappings, state.plan, press)
    act(state.plan, parameters, press, probabilities)


def learn(state, parameters, press, key, outcome):
    """Change the state in place. The outcome has the move, and any goal and reward."""
    learn_mapping(state.mappings, state.plan, press, key, outcome)
    observe_reward(state.goals, press, outcome)


model = Model(
    name="starter",
    family="gridworld",
    parameters=[*ACTING, *CLUSTERING],
    start=start,
    policy=policy,
    learn=learn,
)
