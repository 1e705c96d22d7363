"""Give a model its `inputs` on a design's trials: the columns that `simulate` writes of them."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.choice_rules import guesser
from cogtransfer.core.designs.design import Design
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import playing
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.inputs import check_inputs, far_centres, input_columns, read_inputs
from cogtransfer.core.model import Model
from cogtransfer.core.people import trial_starts
from cogtransfer.core.rule import count_trials
from cogtransfer.core.table import Table

PEOPLE_TRIED = 10  # of each condition, to see which levels a design has


def with_inputs(design: Design, condition: str, episodes: Sequence[Any], model: Model) -> list[Any]:
    """The episodes as the model sees them. What it plays shows in the originals too."""
    if not (model.inputs and episodes):
        return list(episodes)
    table = _trials(design, condition, episodes)
    _require_columns(design, table, model)
    ends = np.cumsum([*map(count_trials, episodes)])[:-1]
    by_person = np.split(read_inputs(table, model), ends)
    return [
        episode._replace(inputs=inputs.copy())
        for episode, inputs in zip(episodes, by_person, strict=True)
    ]


def check_design_inputs(design: Design, model: Model) -> list[str]:
    """Refuse inputs that the design cannot give, such as a stage it lacks. Returns warnings."""
    if not model.inputs:
        return []
    parts = [
        _trials(design, name, [design.draw(name, seed) for seed in range(PEOPLE_TRIED)]).frame
        for name in design.condition_names
    ]
    table = _table(design, pl.concat(parts, how="diagonal_relaxed"))
    _require_columns(design, table, model)
    check_inputs(table, model, find_family(design.family).own_columns(table))
    return far_centres(table, [model])


def _require_columns(design: Design, table: Table, model: Model) -> None:
    for column in input_columns(model):
        if column not in table:
            raise InputError(
                f"Model '{model.name}' reads the column {column}, which design '{design.name}' "
                "does not have. A bandit's design can declare it under [inputs]. Or let the model "
                "play people's own trials, with `simulate TABLE --parameters FILE`."
            )
        if column == "trial" and design.skips_trials:
            raise InputError(
                f"Model '{model.name}' reads the column trial, which in design '{design.name}' "
                "depends on when a criterion is met. Use stage or block, or remove the criterion."
            )


def _trials(design: Design, condition: str, episodes: Sequence[Any]) -> Table:
    """The family's table of these episodes, with a row for each trial."""
    family, names = find_family(design.family), [*map(str, range(len(episodes)))]
    family.require(getattr(family.blank_episode, "inputs", None), "a model's inputs")
    if not family.rule.has_steps:
        return _table(design, family.tabulate(design, names, condition, episodes))
    # A trial of several actions has no rows until someone has played it.
    player, played = guesser(family.name), copy.deepcopy(episodes)
    for episode in played:
        run(player, player.defaults(), episode, playing(0))
    finished = [*map(family.episodes.finish, played)]
    table = _table(design, family.tabulate(design, names, condition, finished))
    return table.take(np.flatnonzero(trial_starts(table)))


def _table(design: Design, frame: pl.DataFrame) -> Table:
    return Table(f"Design '{design.name}'", frame, np.arange(len(frame)) + 1)
