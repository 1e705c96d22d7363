"""Check a bandit table, and turn each participant's rows into a session."""

from typing import Any

import numpy as np
import polars as pl

from cogtransfer.bandit.missing import place_trials
from cogtransfer.bandit.options import Options, read_options
from cogtransfer.bandit.order import in_order
from cogtransfer.bandit.rewards import reward_unit
from cogtransfer.bandit.task import (
    LARGEST_REWARD,
    MOST_STAGES,
    NOT_SHOWN,
    Session,
    blank_session,
    number_wholes,
)
from cogtransfer.engine.arrays import Integers
from cogtransfer.engine.family import Dataset, Person, find_family
from cogtransfer.engine.people import (
    codes,
    count_returners,
    identify,
    refuse_two_spellings,
    split_people,
)
from cogtransfer.engine.table import Table, within_limit

COLUMNS = ("participant", "block", "trial", "choice", "reward")
OPTIONAL = ("condition", "session", "stage", "n_options")


def read(table: Table) -> Dataset:
    table.require(COLUMNS)
    table, block = in_order(table)
    frame = identify(table).with_columns(
        table.labels("session"),
        table.integers("block"),
        table.integers("trial"),
        table.integers("choice"),
        table.numbers("reward"),
        gain=table.numbers("expected_reward") - table.numbers("chance_reward"),
        block_index=pl.Series(block, dtype=pl.Int32),
    )
    _check_choices(table, frame)
    options = read_options(table, frame["choice"])
    n_options = options.features.shape[1]
    table.refuse(frame["choice"] > n_options, f"there are only {n_options} options.", "choice")
    stage, stages = _stages(table, frame, options)
    frame = frame.with_columns(stage=pl.Series(stages).gather(stage), stage_index=stage)
    placed = place_trials(frame)
    columns = {
        "features": options.features,
        "block": frame["block_index"].to_numpy(),
        "stage": stage,
        "position": placed["position"].to_numpy(),
        "length": placed["length"].to_numpy(),
        "choice": frame["choice"].fill_null(0).cast(pl.Int32).to_numpy() - 1,
        "reward": frame["reward"].to_numpy(),
    }
    template = blank_session()._replace(
        n_actions=n_options, n_features=len(options.labels), n_stages=len(stages)
    )
    sitting, people = frame["session"].rle_id().cast(pl.Int64).to_numpy(), []
    for name, condition, rows in split_people(table, frame):
        answered = columns["choice"][rows] >= 0
        own = {field: values[rows][answered] for field, values in columns.items()}
        session = _session(template, own, sitting[rows][answered])
        people.append(
            Person(name, condition, session, answered, columns["block"][rows], stage[rows])
        )
    labels = {
        "option": [str(option + 1) for option in range(n_options)],
        "dimension": options.dimensions,
        "feature": [f"{dimension}_{label}" for dimension, label in options.labels],
    }
    unit, doubts = reward_unit(table, columns["reward"])
    notes = [*table.misspellings(OPTIONAL), *options.notes, *doubts]
    if returners := count_returners(table):
        notes.append(f"{returners:,} participants have several sessions. Models start each afresh.")
    family = find_family("bandit")
    return Dataset(family, table, frame, people, stages, labels, n_options, unit, notes)


def _check_choices(table: Table, frame: pl.DataFrame) -> None:
    choice, reward = frame["choice"], frame["reward"]
    table.refuse(
        choice < 1,
        "choices count from 1. If yours count from 0, add 1 to each; if this marks a missed "
        "trial, leave the cell empty.",
        "choice",
    )
    table.refuse(
        choice.is_null() & reward.is_not_null(),
        "a reward with no choice. Fill in the choice, or empty the reward if the trial was missed.",
        "reward",
    )
    table.refuse(
        choice.is_not_null() & reward.is_null(),
        "a choice with no reward. Write 0 for no reward, or empty the choice of a missed trial.",
        "choice",
    )
    table.refuse(reward.abs() > LARGEST_REWARD, f"rewards stop at {LARGEST_REWARD:g}.", "reward")


def _stages(table: Table, frame: pl.DataFrame, options: Options) -> tuple[Integers, list[str]]:
    """Each row's stage, and the stages in order. Without a column, the dimensions shown tell."""
    labels = table.labels("stage")
    unnamed = labels.null_count() == len(labels)
    if unnamed:
        bits = 2 ** np.arange(len(options.dimensions))
        shown = frame.with_columns(shown=(options.features != NOT_SHOWN).any(axis=1) @ bits)
        # A missed trial may have been saved without its options.
        known = pl.col("shown").replace(0, None)
        if (shown["shown"] == 0).any():
            known = known.forward_fill().backward_fill().over("participant", "block_index")
        labels = shown.select(known.forward_fill().backward_fill().fill_null(0)).to_series()
        labels = labels.cast(pl.String)
    table.refuse(labels.is_null(), "stage is empty here but not elsewhere. Fill it in.")
    names = labels.unique(maintain_order=True)
    within_limit(table.source, "stages", len(names), MOST_STAGES)
    refuse_two_spellings(table, "stage", [labels])
    numbers = names.cast(pl.Float64, strict=False)
    if not unnamed and not numbers.has_nulls():
        names = names.gather(numbers.arg_sort())
    elif len(names) > 1:  # in the order that blocks usually take, whoever comes first
        places = frame.select(
            label=labels, place=pl.int_range(pl.len()).over("participant", "block_index")
        )
        names = places.group_by("label").agg(pl.mean("place")).sort("place", "label")["label"]
    stages = [str(index + 1) for index in range(len(names))] if unnamed else names.to_list()
    return codes(labels, names.to_list()), stages


def _session(template: Session, answered: dict[str, Any], sitting: Integers) -> Session:
    wholes, n_wholes = number_wholes(answered["features"])
    sittings = np.append(np.flatnonzero(np.diff(sitting, prepend=-1)), len(sitting))
    return template._replace(**answered, wholes=wholes, n_wholes=n_wholes, sittings=sittings)
