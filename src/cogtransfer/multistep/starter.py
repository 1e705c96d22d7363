"""A multi-step model to start from: Q-learning, which looks one step ahead.

Numba compiles the three functions, so keep to numbers, NumPy arrays, named tuples and loops.
Helper functions need no decorator. Test the file with `cogtransfer check --model FILE:model`.
"""

import numpy as np

from cogtransfer import LogitNormal, LogNormal, Model, Parameter, softmax


def start(parameters, task):
    """Return the state: an array, or a named tuple of arrays."""
    return np.zeros((task.n_price_sets, task.n_states, task.n_actions))


def policy(q, parameters, step, probabilities):
    """Fill in the probability of each of this state's actions."""
    values = probabilities[: step.n_actions]
    values[:] = q[step.price_set, step.state, : step.n_actions]
    softmax(values, parameters.inverse_temperature)


def learn(q, parameters, step, action, outcome):
    """Change the state in place. `action` counts from 0, and a hidden reward is NaN."""
    if not np.isnan(outcome.reward):
        values = q[step.price_set]
        error = outcome.reward + values[outcome.next_state].max() - values[step.state, action]
        values[step.state, action] += parameters.learning_rate * error


model = Model(
    name="starter",
    family="multistep",
    parameters=[
        Parameter("learning_rate", default=0.3, bounds=(0, 1), prior=LogitNormal(-1, 1)),
        # This follows the rewards, so that points or cents give the same fit.
        Parameter("inverse_temperature", 2, (0, np.inf), LogNormal(1, 1), reward_power=-1),
    ],
    start=start,
    policy=policy,
    learn=learn,
    outcomes_shown=["chosen", "none"],
)
