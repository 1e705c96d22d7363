"""Feature reinforcement learning with decay (Niv et al., 2015; Malloy et al., Eq. 1)."""

import math

from cogtransfer.bandit.models.feature_values import (
    FeatureValues,
    count_shown,
    restart,
    start_from,
    start_values,
    update_and_decay,
)
from cogtransfer.bandit.models.learning_terms import (
    ASYMMETRY,
    CONFIRMATION,
    FORGETTING,
    rate_for,
    start_term,
)
from cogtransfer.bandit.models.parameters import (
    DECAY,
    INITIAL_ABOVE_NEUTRAL,
    INVERSE_TEMPERATURE,
    LAPSE,
    LEARNING_RATE,
    NEUTRAL_REWARD,
    SOFTMAX_WITH_LAPSE,
    START_AT_FIRST_OUTCOME,
)
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.priors import Normal

# The rule diverges once learning_rate × dimensions passes 2. This keeps it finite.
LARGEST_ERROR = 1e150
START = start_term(INITIAL_ABOVE_NEUTRAL, Normal(0, 0.25))


def start(parameters: Values, task: Task) -> FeatureValues:
    return start_values(task.n_features, task.n_dimensions, parameters.initial_value)


def value_of(weights: FeatureValues, features: Integers) -> float:
    """V(X) = Σ W(f) over the option's features."""
    value = 0.0
    for dimension in range(len(features)):
        if features[dimension] != NOT_SHOWN:
            value += weights.value[features[dimension]]
    return value


def values(weights: FeatureValues, parameters: Values, trial: Trial, out: Floats) -> None:
    for option in range(len(trial.features)):
        out[option] = value_of(weights, trial.features[option])


def policy(weights: FeatureValues, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(weights, parameters, trial, probabilities)
    softmax(probabilities, parameters.inverse_temperature, parameters.lapse, trial.available)


def update(weights: FeatureValues, parameters: Values, chosen: Integers, reward: float) -> float:
    """W(f) ← W(f) + α (reward − V(chosen)) for each chosen feature."""
    if parameters.start_at_first_outcome:
        start_from(weights, reward / count_shown(chosen))
    error = min(max(reward - value_of(weights, chosen), -LARGEST_ERROR), LARGEST_ERROR)
    rate = rate_for(parameters, parameters.learning_rate, error, True)
    for dimension in range(len(chosen)):
        if chosen[dimension] != NOT_SHOWN:
            old = weights.value[chosen[dimension]]
            weights.updated[dimension] = old + rate * error
    update_and_decay(weights, chosen, parameters.decay)
    return error


def learn(
    weights: FeatureValues, parameters: Values, trial: Trial, choice: int, reward: float
) -> float:
    error = math.nan
    if not math.isnan(reward):
        error = update(
            weights, parameters, trial.features[choice], reward - parameters.neutral_reward
        )
    if trial.ends_block:
        restart(weights, parameters.initial_value)
    return error


EQUATIONS = f"""
Feature learning (Niv et al., 2015; Malloy et al., Eq. 1): each feature has a weight W, which starts
each block at initial_value. An option's value V is the sum of its features' weights. After each
outcome, with δ kept within ±{LARGEST_ERROR:g}:
  δ = r − neutral_reward − V(chosen)
  W ← W + learning_rate × δ, for each feature of the chosen option
  W ← (1 − decay) × W, for every other feature, shown or not

With start_at_first_outcome = 1, every W is set to (r − neutral_reward) / (the number of the chosen
option's features) just before the block's first update.
{SOFTMAX_WITH_LAPSE}"""

model = Model(
    "frl",
    "bandit",
    [
        LEARNING_RATE,
        DECAY,
        INVERSE_TEMPERATURE,
        LAPSE,
        INITIAL_ABOVE_NEUTRAL,
        START_AT_FIRST_OUTCOME,
        NEUTRAL_REWARD,
    ],
    start,
    policy,
    learn,
    description="Feature reinforcement learning with decay",
    equations=EQUATIONS,
    hidden={"value": "option"},
    reveal=values,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    returns_error=True,
    learning_terms=[ASYMMETRY, CONFIRMATION, FORGETTING, START],
)
