"""Chooses uniformly: the level of chance, to draw beside every other model."""

from cogtransfer.bandit.task import Task, Trial
from cogtransfer.engine.arrays import Floats
from cogtransfer.engine.model import Model, Values


def start(parameters: Values, task: Task) -> float:
    return 1.0 / task.n_options


def policy(chance: float, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    probabilities.fill(chance)


def learn(chance: float, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    pass


model = Model(
    "random", "bandit", [], start, policy, learn, description="Chooses uniformly", fast=True
)
