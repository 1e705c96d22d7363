"""A weighted mean of model-based and model-free values (Daw et al., 2011)."""

from typing import NamedTuple

import numpy as np

from cogtransfer.multistep.models import model_based, model_free
from cogtransfer.multistep.models.choice import FEEDBACK, choose, reveal_values
from cogtransfer.multistep.models.state_rewards import REMEMBER_FEATURES
from cogtransfer.multistep.task import Outcome, Step, Task
from cogtransfer.plugin import (
    INVERSE_TEMPERATURE,
    LEARNING_RATE,
    SOFTMAX,
    Floats,
    LogitNormal,
    Model,
    Parameter,
    Values,
)


class Both(NamedTuple):
    cache: model_free.Cache
    world: model_based.World
    value: Floats  # [action], at this choice


def start(parameters: Values, task: Task) -> Both:
    cache, world = model_free.start(parameters, task), model_based.start(parameters, task)
    return Both(cache, world, np.zeros(task.n_actions))


def mix_and_choose(both: Both, parameters: Values, step: Step, probabilities: Floats) -> None:
    weight = parameters.model_based_weight
    for action in range(step.n_actions):
        planned, cached = both.world.value[action], both.cache.value[action]
        both.value[action] = weight * planned + (1 - weight) * cached
    choose(both, parameters, step, probabilities)


def policy(both: Both, parameters: Values, step: Step, probabilities: Floats) -> None:
    model_free.look_up(both.cache, step)
    model_based.plan(both.world, step)
    mix_and_choose(both, parameters, step, probabilities)


def learn(both: Both, parameters: Values, step: Step, action: int, outcome: Outcome) -> float:
    model_based.learn(both.world, parameters, step, action, outcome)
    return model_free.learn(both.cache, parameters, step, action, outcome)


def reveal(both: Both, parameters: Values, step: Step, out: Floats) -> None:
    n_actions = len(both.value)
    reveal_values(both, parameters, step, out)
    reveal_values(both.cache, parameters, step, out[n_actions:])
    reveal_values(both.world, parameters, step, out[2 * n_actions :])


def beliefs(both: Both) -> tuple[Floats, Floats]:
    return both.cache.value, both.world.value


EQUATIONS = f"""{model_free.SARSA_EQUATIONS}{model_based.PLANNING_EQUATIONS}
Mixing (Daw et al., 2011): at every step,
  V = model_based_weight × Q_MB + (1 − model_based_weight) × Q
{SOFTMAX}"""

model = Model(
    "hybrid",
    "multistep",
    [
        LEARNING_RATE,
        model_free.ELIGIBILITY,
        model_based.TRANSITION_DECAY,
        Parameter("model_based_weight", 0.5, (0, 1), LogitNormal(0, 1.25)),
        INVERSE_TEMPERATURE,
        REMEMBER_FEATURES,
    ],
    start,
    policy,
    learn,
    description="A weighted mean of model-based and model-free values",
    equations=EQUATIONS,
    hidden=dict.fromkeys(["value", "model_free_value", "model_based_value"], "action"),
    reveal=reveal,
    fast=True,
    outcomes_shown=FEEDBACK,
    returns_error=True,
    learning_ignores=["model_based_weight", "inverse_temperature"],
    beliefs=beliefs,
    choose=mix_and_choose,
)
