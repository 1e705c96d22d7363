"""Instance-based learning: one memory of whole options, matched feature by feature."""

from cogtransfer.bandit.models import memory
from cogtransfer.bandit.models.memory import Memory
from cogtransfer.bandit.models.parameters import INITIAL_VALUE, SOFTMAX_WITH_LAPSE
from cogtransfer.bandit.task import Task, Trial
from cogtransfer.core.arrays import Floats
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values


def start(parameters: Values, task: Task) -> Memory:
    return memory.start_memory(parameters, task, task.n_dimensions)


def values(state: Memory, parameters: Values, trial: Trial, out: Floats) -> None:
    """Each option's blended value."""
    memory.recall(state, parameters, 0)
    for option in range(len(trial.features)):
        out[option] = memory.blend(state, parameters, 0, trial.features[option])


def policy(state: Memory, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(state, parameters, trial, state.value)
    choose(state, parameters, trial, probabilities)


def choose(state: Memory, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    """A softmax of the values. It stands apart so that a fit can reuse them."""
    for option in range(len(probabilities)):
        probabilities[option] = state.value[option]
    softmax(probabilities, parameters.inverse_temperature, parameters.lapse, trial.available)


def learn(state: Memory, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    memory.store_outcome(state, 0, trial.features[choice], reward)
    memory.end_trial(state, parameters, trial)


EQUATIONS = f"""{memory.EQUATIONS}
Whole options: there is one memory, which stores r, and V = B.
{SOFTMAX_WITH_LAPSE}"""

model = Model(
    "ibl",
    "bandit",
    [*memory.PARAMETERS, INITIAL_VALUE],
    start,
    policy,
    learn,
    description="Instance-based learning",
    equations=EQUATIONS,
    hidden={"value": "option"},
    reveal=values,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    learning_ignores=["inverse_temperature", "lapse"],
    beliefs=lambda state: (state.value,),
    choose=choose,
)
