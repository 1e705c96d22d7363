import numpy as np

from cogtransfer import LogNormal, Model, Normal, Parameter, softmax
from cogtransfer.bandit import NOT_SHOWN


def start(parameters, task):
    return np.full(task.n_features, 0.5)


def policy(values, parameters, trial, probabilities):
    for option, features in enumerate(trial.features):
        probabilities[option] = parameters.beta * values[features[features != NOT_SHOWN]].mean()
    probabilities[1] -= parameters.bias
    softmax(probabilities, 1.0)


def learn(values, parameters, trial, choice, reward):
    chosen = trial.features[choice][trial.features[choice] != NOT_SHOWN]
    before = values[chosen]
    values -= (values - 0.5) * parameters.decay
    if reward > 0:
        values[chosen] = before + (1 - before) * parameters.alpha_rewarded / 3
    else:
        values[chosen] = before - before * parameters.alpha_unrewarded / 3


parameters = [
    Parameter("bias", 0, (-10, 10), Normal(0, 1)),
    Parameter("beta", 20, (0, 1000), LogNormal(3, 1)),
    Parameter("decay", 0.02, (0, 1)),
    Parameter("alpha_rewarded", 0.2, (0, 1)),
    Parameter("alpha_unrewarded", 0.1, (0, 1)),
]
model = Model("wang-soltani", "bandit", parameters, start, policy, learn)
