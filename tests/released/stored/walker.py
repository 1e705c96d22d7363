"""A user's grid-world agent: it generalizes goals, and slips on one press in ten."""

from collections import namedtuple

from cogtransfer import Model
from cogtransfer.gridworld.parts.alone import learn_mapping, recall_mapping
from cogtransfer.gridworld.parts.beliefs import attend, observe_reward, start_beliefs
from cogtransfer.gridworld.parts.mappings import start_mappings
from cogtransfer.gridworld.parts.parameters import ACTING, CLUSTERING
from cogtransfer.gridworld.parts.planning import act, start_plan

State = namedtuple("State", ["beliefs", "mappings", "plan"])


def start(parameters, task):
    plan = start_plan(task)
    return State(start_beliefs(parameters, task, plan, False, True), start_mappings(task), plan)


def policy(state, parameters, press, probabilities):
    attend(state.beliefs, press)
    recall_mapping(state.mappings, state.plan, press)
    act(state.plan, parameters, press, probabilities)
    probabilities[:] = 0.9 * probabilities + 0.1 / len(probabilities)


def learn(state, parameters, press, key, outcome):
    learn_mapping(state.mappings, state.plan, press, key, outcome)
    observe_reward(state.beliefs, press, outcome)


model = Model("walker", "gridworld", [*ACTING, *CLUSTERING], start, policy, learn)
