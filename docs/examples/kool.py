from typing import NamedTuple

import numpy as np

from cogtransfer import LogitNormal, LogNormal, Model, Normal, Parameter, softmax

FIRST, A, B = 0, 1, 2  # states are numbered by their step, and then by name


class State(NamedTuple):
    q: np.ndarray  # [state, action]
    counts: np.ndarray  # [first action, a or b]
    last: np.ndarray  # the last first action, and where it stood


def start(parameters, task):
    return State(np.zeros((3, 2)), np.zeros((2, 2)), np.full(2, -1))


def policy(state, parameters, step, probabilities):
    probabilities[:] = state.q[step.state]
    if step.state == FIRST:
        lead = state.counts[0, 0] + state.counts[1, 1] - state.counts[0, 1] - state.counts[1, 0]
        for action in range(2):
            to_a = 0.5 + 0.2 * np.sign(lead) * (1 if action == 0 else -1)
            planned = to_a * state.q[A].max() + (1 - to_a) * state.q[B].max()
            probabilities[action] += (
                parameters.model_based_weight * (planned - state.q[FIRST, action])
                + parameters.stickiness * (action == state.last[0])
                + parameters.side_stickiness * (step.positions[action] == state.last[1])
            )
    softmax(probabilities, parameters.inverse_temperature)


def learn(state, parameters, step, action, outcome):
    if step.state == FIRST:
        state.counts[action, outcome.next_state - A] += 1
        state.last[0], state.last[1] = action, step.positions[action]
        return
    rate, first = parameters.learning_rate, state.last[0]
    state.q[FIRST, first] += rate * (state.q[step.state, action] - state.q[FIRST, first])
    error = outcome.reward - state.q[step.state, action]
    state.q[step.state, action] += rate * error
    state.q[FIRST, first] += rate * parameters.eligibility * error


parameters = [
    Parameter("inverse_temperature", 4, (0, 100), LogNormal(1.2, 0.8)),
    Parameter("learning_rate", 0.5, (0, 1), LogitNormal(0, 1.5)),
    Parameter("eligibility", 0.5, (0, 1), LogitNormal(0, 1.5)),
    Parameter("model_based_weight", 0.5, (0, 1), LogitNormal(0, 1.5)),
    Parameter("stickiness", 0, (-20, 20), Normal(0.15, 0.5)),
    Parameter("side_stickiness", 0, (-20, 20), Normal(0, 0.5)),
]
model = Model("kool", "multistep", parameters, start, policy, learn)
