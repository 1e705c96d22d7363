"""A user's bandit model: it learns features, and tends to repeat its last choice."""

from collections import namedtuple

import numpy as np

from cogtransfer import LogitNormal, LogNormal, Model, Normal, Parameter, Uniform, softmax
from cogtransfer.bandit import NOT_SHOWN

State = namedtuple("State", ["weights", "last"])


def start(parameters, task):
    return State(np.zeros(task.n_features), np.zeros(task.n_options))


def value(state, features):
    return state.weights[features[features != NOT_SHOWN]].sum()


def policy(state, parameters, trial, probabilities):
    reveal(state, parameters, trial, probabilities)
    probabilities += parameters.stickiness * state.last
    softmax(probabilities, parameters.inverse_temperature, parameters.lapse)


def learn(state, parameters, trial, choice, reward):
    error = reward - value(state, trial.features[choice])
    for feature in trial.features[choice]:
        if feature != NOT_SHOWN:
            state.weights[feature] += parameters.learning_rate * error
    state.last[:] = 0
    state.last[choice] = not trial.ends_stage
    if trial.ends_block:
        state.weights[:] = 0


def reveal(state, parameters, trial, out):
    for option in range(len(trial.wholes)):
        out[option] = value(state, trial.features[option])


PARAMETERS = [
    Parameter("learning_rate", 0.3, (0, 1), LogitNormal(-1, 1)),
    Parameter("inverse_temperature", 0.5, (0, 50), LogNormal(-1, 0.5), reward_power=-1),
    Parameter("stickiness", 0.5, (-5, 5), Normal(0, 1), search=(-3, 3)),
    Parameter("lapse", 0.05, (0, 1), Uniform(0, 0.2), fixed=True),
]
model = Model(
    "sticky", "bandit", PARAMETERS, start, policy, learn, hidden={"value": "option"}, reveal=reveal
)
