"""Which models suit which trials, and what each of them is given."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.family import Dataset
from cogtransfer.core.fingerprints import Fingerprints, plain
from cogtransfer.core.model import OUTCOMES_SHOWN, Model
from cogtransfer.core.record import Record
from cogtransfer.core.stepping import Place, Rule
from cogtransfer.families.bandit import task
from cogtransfer.families.bandit.models import FEATURE_MODELS, delta, frl, random, range_, task_sets
from cogtransfer.families.bandit.task import CUES, PAIRS, Episode

REMEDIES = {
    "all": "Let learn read trial.outcomes, or ignore them",
    "none": "Make learn skip its update when the reward is NaN",
}
OUTCOME_COLUMNS = r"reward|outcome_?\d+|(expected|chance)_reward|choice|correct(_choice)?"


def usual_models(traits: frozenset[str]) -> Sequence[Model]:
    """No model is included that is blind to the cues, or that only adds to one of the others."""
    if CUES in traits:
        return random.model, delta.model, task_sets.model
    by_pair = [range_.model] if PAIRS in traits else []
    if traits & REMEDIES.keys():
        return random.model, frl.model, delta.model, *by_pair
    return random.model, *FEATURE_MODELS, delta.model, *by_pair


def adapt(model: Model, traits: frozenset[str]) -> Model:
    """Refuse a model that is not written for these trials, and hold a rate that they never use."""
    require_known(f"Model '{model.name}'", "outcomes_shown", model.outcomes_shown, OUTCOMES_SHOWN)
    if unsaid := [kind for kind in REMEDIES if kind in traits and kind not in model.outcomes_shown]:
        kinds = [kind for kind in OUTCOMES_SHOWN if kind in (*model.outcomes_shown, *unsaid)]
        raise InputError(
            f"Model '{model.name}' does not say how it treats trials with outcomes_shown "
            f"{' or '.join(unsaid)}. {'. '.join(REMEDIES[kind] for kind in unsaid)}. Then add "
            f"outcomes_shown={kinds} to its Model."
        )
    if "all" not in traits and delta.UNCHOSEN_RATE in model.parameters:
        return model.fix(unchosen_rate=delta.UNCHOSEN_RATE.default)
    return model


def add_inputs(data: Dataset, model: Model) -> Dataset:
    names = [name.lower() for name in model.inputs]
    if barred := [name for name in names if re.fullmatch(OUTCOME_COLUMNS, name)]:
        raise InputError(
            f"Model '{model.name}' cannot have {barred[0]} among its inputs, which it sees before "
            "the choice. learn is given the choice, the reward and trial.outcomes."
        )
    data.table.require(names)
    columns = pl.DataFrame(map(data.table.numbers, names)).filter(data.frame["choice"] > 0)
    edges = np.cumsum([len(person.episode.choice) for person in data.people])[:-1]
    people = [
        person._replace(episode=person.episode._replace(inputs=np.array(own, order="C")))
        for person, own in zip(data.people, np.split(columns.to_numpy(), edges), strict=True)
    ]
    return replace(data, people=people)


# A model that reads no later field is given these shorter tuples, which it may build or unpack.
class Task(NamedTuple):
    """The sizes that a model's `start` needs.

    A model may also read `n_cue_dimensions`, `n_cues`, `n_cue_wholes` and `n_choice_sets`.
    """

    n_trials: int
    n_options: int
    n_dimensions: int
    n_features: int
    n_wholes: int
    n_stages: int


class Trial(NamedTuple):
    """What the participant sees.

    A model may also read `cues`, `cue_whole`, `available`, `outcomes`, `inputs` and `choice_set`.
    """

    features: Integers
    wholes: Integers
    stage: int
    ends_stage: bool
    ends_block: bool


def _describe(episode: Episode, record: Record) -> Task:
    whole = task.describe(episode, record)
    return Task(whole[0], whole[1], whole[2], whole[3], whole[4], whole[5])


def _shorten(whole: task.Trial) -> Trial:
    return Trial(whole[0], whole[1], whole[2], whole[3], whole[4])


def _observe(episode: Episode, place: Place) -> Trial:
    return _shorten(task.observe(episode, place))


def _show(episode: Episode, place: Place, after: Place, trial: Any, paid: float) -> Any:
    whole, reward = task.show(episode, place, after, trial, paid)
    return _shorten(whole), reward


SHORT_RULE = task.RULE._replace(describe=_describe, observe=_observe, show=_show)
LATER_FIELDS = {*task.Task._fields, *task.Trial._fields} - {*Task._fields, *Trial._fields}


def rule_for(model: Model) -> Rule:
    code = Fingerprints()
    for function in (model.start, model.policy, model.learn, model.reveal):
        code.of(plain(function))
    return task.RULE if LATER_FIELDS & code.attributes() else SHORT_RULE
