"""Causal-compositional IBL: C-IBL with its dimensions weighted by CC-RL's links Φ."""

from typing import NamedTuple

from cogtransfer.core.arrays import Floats
from cogtransfer.core.choosing import softmax
from cogtransfer.core.model import Model, Values
from cogtransfer.families.bandit.models import c_ibl, causal, memory
from cogtransfer.families.bandit.models.parameters import CAUSAL_RATE, KEEP_REVERSED_LINKS
from cogtransfer.families.bandit.task import Task, Trial


class State(NamedTuple):
    memories: memory.Memory
    links: causal.Links


def start(parameters: Values, task: Task) -> State:
    links = causal.start_links(task.n_stages, task.n_dimensions, task.n_features)
    return State(memory.start_memory(parameters, task, 1), links)


def values(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    c_ibl.weighted_values(state.memories, state.links.weight[trial.stage], parameters, trial, out)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    values(state, parameters, trial, probabilities)
    softmax(probabilities, parameters.inverse_temperature, parameters.lapse)


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    chosen, centred = trial.features[choice], causal.centre(state.links, reward)
    causal.update_links(state.links, parameters, chosen, trial.stage, reward, centred)
    causal.end_trial(state.links, parameters, trial)
    c_ibl.store_by_dimension(state.memories, parameters, trial, choice, reward)


def reveal(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    values(state, parameters, trial, out)
    causal.reveal_links(state.links, trial.stage, out[len(trial.features) :])


model = Model(
    "cc-ibl",
    "bandit",
    [*memory.PARAMETERS, CAUSAL_RATE, KEEP_REVERSED_LINKS],
    start,
    policy,
    learn,
    description="C-IBL weighted by CC-RL's causal links",
    hidden={"value": "option", "link": "dimension"},
    reveal=reveal,
    fast=True,
)
