"""A softmax over the `value` of each action, which a model's state holds."""

from typing import Any

from cogtransfer.multistep.task import Step
from cogtransfer.plugin import Floats, Values, softmax

FEEDBACK = "chosen", "none"  # the kinds of outcomes_shown that the models are written for


def choose(state: Any, parameters: Values, step: Step, probabilities: Floats) -> None:
    for action in range(step.n_actions):
        probabilities[action] = state.value[action]
    softmax(probabilities[: step.n_actions], parameters.inverse_temperature)


def beliefs(state: Any) -> tuple[Floats]:
    return (state.value,)


def reveal_values(state: Any, parameters: Values, step: Step, out: Floats) -> None:
    """The values that the choice was made by. An action that the state lacks has 0."""
    for action in range(len(state.value)):
        out[action] = state.value[action] if action < step.n_actions else 0.0
