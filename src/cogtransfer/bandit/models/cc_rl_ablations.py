"""CC-RL without each of its three mechanisms (Malloy et al., Figure 11)."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.bandit.models import cc_rl
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.model import Values

learn_cc_rl = cc_rl.model.learn


class State(NamedTuple):
    learner: cc_rl.State
    objects: Integers  # [option, stage]: the features that the learner is shown


def start(parameters: Values, task: Task) -> State:
    """CC-RL in a world where each stage has one dimension, whose features are whole options."""
    n_stages, n_wholes = task.n_stages, task.n_wholes
    task_of_objects = Task(task.n_trials, task.n_options, n_stages, n_wholes, n_wholes, *task[5:])
    return State(
        cc_rl.start(parameters, task_of_objects), np.empty((task.n_options, n_stages), np.int32)
    )


def as_objects(state: State, trial: Trial) -> Trial:
    """The trial, with each whole option as the one feature of this stage's dimension."""
    for option in range(len(trial.wholes)):
        for stage in range(state.objects.shape[1]):
            state.objects[option, stage] = (
                trial.wholes[option] if stage == trial.stage else NOT_SHOWN
            )
    return Trial(state.objects, *trial[1:])


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    cc_rl.policy(state.learner, parameters, as_objects(state, trial), probabilities)


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> Any:
    return learn_cc_rl(state.learner, parameters, as_objects(state, trial), choice, reward)


def reveal(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    cc_rl.values(state.learner, parameters, as_objects(state, trial), out)


no_composition = replace(
    cc_rl.model,
    name="cc-rl-no-composition",
    description="CC-RL where each whole option is a new object",
    equations=f"""{cc_rl.model.equations}
No composition: in all of this, an option's only feature is the whole option, and each stage counts
as one dimension.
""",
    start=start,
    policy=policy,
    learn=learn,
    hidden={"value": "option"},
    reveal=reveal,
)
no_causality = cc_rl.model.ablate(
    "cc-rl-no-causality", "CC-RL whose causal links stay at 1", causal_rate=0
)
no_forgetting = cc_rl.model.ablate(
    "cc-rl-no-forgetting", "CC-RL whose unchosen features do not decay", decay=0
)
