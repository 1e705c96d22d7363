import numpy as np

from cogtransfer import LogNormal, Model, Parameter, softmax


def start(parameters, task):
    return np.full(task.n_wholes, 27.5)


def policy(value, parameters, trial, probabilities):
    for option, whole in enumerate(trial.wholes):
        probabilities[option] = value[whole]
    softmax(probabilities, parameters.inverse_temperature)


def learn(value, parameters, trial, choice, reward):
    for option, whole in enumerate(trial.wholes):
        error = trial.outcomes[option] - value[whole]
        if not np.isnan(error):  # this option's outcome was shown
            value[whole] += error * (parameters.gain_rate if error >= 0 else parameters.loss_rate)
    if trial.ends_block:
        value.fill(value.mean())


model = Model(
    "fontanesi",
    "bandit",
    [
        Parameter("gain_rate", 0.06, (0, 1)),
        Parameter("loss_rate", 0.24, (0, 1)),
        Parameter("inverse_temperature", 0.34, (0, 50), LogNormal(-1, 1)),
    ],
    start,
    policy,
    learn,
    outcomes_shown=["chosen", "all", "none"],
)
