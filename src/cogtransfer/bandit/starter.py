"""A bandit model to start from: each feature tracks the reward that it brings.

Numba compiles the three functions, so keep to numbers, NumPy arrays, named tuples and loops.
Helper functions need no decorator. Test the file with `cogtransfer check --model FILE:model`.
"""

import numpy as np

from cogtransfer import LogitNormal, LogNormal, Model, Normal, Parameter, softmax
from cogtransfer.bandit import NOT_SHOWN


def start(parameters, task):
    """Return the state: an array, or a named tuple of arrays."""
    return np.full(task.n_features, parameters.initial_value)


def policy(values, parameters, trial, probabilities):
    """Fill in the probability of each option."""
    for option, features in enumerate(trial.features):
        if trial.available[option]:
            probabilities[option] = values[features[features != NOT_SHOWN]].mean()
    softmax(probabilities, parameters.inverse_temperature, available=trial.available)


def learn(values, parameters, trial, choice, reward):
    """Change the state in place. `choice` counts from 0."""
    for feature in trial.features[choice]:
        if feature != NOT_SHOWN:
            values[feature] += parameters.learning_rate * (reward - values[feature])
    if trial.ends_block:
        values[:] = parameters.initial_value


model = Model(
    name="starter",
    family="bandit",
    parameters=[
        Parameter("learning_rate", default=0.3, bounds=(0, 1), prior=LogitNormal(-1, 1)),
        # These two follow the rewards, so that points or cents give the same fit.
        Parameter("inverse_temperature", 2, (0, np.inf), LogNormal(0.5, 1), reward_power=-1),
        Parameter("initial_value", 0, prior=Normal(0, 2), drawn=False, reward_level=True),
    ],
    start=start,
    policy=policy,
    learn=learn,
)
