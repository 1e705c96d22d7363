"""The delta rule, with a value for each option under each combination of cues."""

import math

import numpy as np

from cogtransfer.bandit.models.learning_terms import (
    ASYMMETRY,
    CONFIRMATION,
    FORGETTING,
    rate_for,
    start_term,
)
from cogtransfer.bandit.models.parameters import (
    INITIAL_VALUE,
    INVERSE_TEMPERATURE,
    LEARNING_RATE,
    SOFTMAX,
)
from cogtransfer.bandit.task import Task, Trial
from cogtransfer.core.arrays import Floats
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogitNormal, Normal

UNCHOSEN_RATE = Parameter("unchosen_rate", 0.3, (0, 1), LogitNormal(-1, 1))
START = start_term(INITIAL_VALUE, Normal(0.5, 0.5))
MOST_VALUES = 20_000_000  # 160 MB, for each likelihood


def start(parameters: Values, task: Task) -> Floats:
    """Q[combination of cues, option]"""
    if task.n_cue_wholes * task.n_wholes > MOST_VALUES:
        raise ValueError("there are too many combinations of cues and options")
    return np.full((task.n_cue_wholes, task.n_wholes), parameters.initial_value)


def values(value: Floats, parameters: Values, trial: Trial, out: Floats) -> None:
    for option in range(len(trial.wholes)):
        out[option] = value[trial.cue_whole, trial.wholes[option]]


def policy(value: Floats, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(value, parameters, trial, probabilities)
    softmax(probabilities, parameters.inverse_temperature, 0.0, trial.available)


def forget(value: Floats, parameters: Values, trial: Trial) -> None:
    """Q ← Q + decay × (initial value − Q) for each value that this trial does not update."""
    for whole in range(value.shape[1]):
        is_shown = False
        for option in range(len(trial.wholes)):
            is_shown |= trial.wholes[option] == whole and not math.isnan(trial.outcomes[option])
        for cues in range(value.shape[0]):
            if not (is_shown and cues == trial.cue_whole):
                gap = parameters.initial_value - value[cues, whole]
                value[cues, whole] += parameters.decay * gap


def update(
    value: Floats, parameters: Values, trial: Trial, choice: int, low: float, scale: float
) -> float:
    """Q ← Q + α (r − Q) for each option whose outcome was shown.

    r is (outcome − low) / scale, by which the range model rescales outcomes. The chosen option's
    error is returned.
    """
    chosen_error = math.nan
    if not math.isnan(parameters.decay):
        forget(value, parameters, trial)
    for option in range(len(trial.wholes)):
        if not math.isnan(trial.outcomes[option]):
            is_chosen, outcome = option == choice, (trial.outcomes[option] - low) / scale
            error = outcome - value[trial.cue_whole, trial.wholes[option]]
            usual_rate = parameters.learning_rate if is_chosen else parameters.unchosen_rate
            rate = rate_for(parameters, usual_rate, error, is_chosen)
            value[trial.cue_whole, trial.wholes[option]] += rate * error
            chosen_error = error if is_chosen else chosen_error
    if trial.ends_block:
        value.fill(parameters.initial_value)
    return chosen_error


def learn(value: Floats, parameters: Values, trial: Trial, choice: int, reward: float) -> float:
    return update(value, parameters, trial, choice, 0.0, 1.0)


EQUATIONS = f"""
Delta rule (Rescorla & Wagner, 1972): each option has a value Q under each combination of cues,
which starts each block at initial_value. Its V is its Q under the trial's cues. After the choice,
each option whose outcome o was shown is updated under those cues, in order of position. The rate is
learning_rate for the chosen option, and unchosen_rate for any other:
  δ = o − Q
  Q ← Q + rate × δ
{SOFTMAX}"""

model = Model(
    "delta",
    "bandit",
    [LEARNING_RATE, UNCHOSEN_RATE, INVERSE_TEMPERATURE, INITIAL_VALUE],
    start,
    policy,
    learn,
    description="A value for each option under each combination of cues",
    equations=EQUATIONS,
    hidden={"value": "option"},
    reveal=values,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    returns_error=True,
    learning_terms=[ASYMMETRY, CONFIRMATION, FORGETTING, START],
)
