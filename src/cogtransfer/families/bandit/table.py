"""The bandit's table, one row a trial: read into episodes, and written from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.family import Dataset, Person
from cogtransfer.core.people import (
    codes,
    count_returners,
    identify,
    refuse_two_spellings,
    split_people,
)
from cogtransfer.core.table import Table, within_limit
from cogtransfer.families.bandit.design import BanditDesign
from cogtransfer.families.bandit.missing import place_trials
from cogtransfer.families.bandit.options import Options, read_options
from cogtransfer.families.bandit.order import in_order
from cogtransfer.families.bandit.rewards import reward_unit
from cogtransfer.families.bandit.task import (
    LARGEST_REWARD,
    MOST_STAGES,
    NOT_SHOWN,
    Episode,
    blank_episode,
    number_wholes,
)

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
    template = blank_episode()._replace(
        n_actions=n_options, n_features=len(options.labels), n_stages=len(stages)
    )
    session, people = frame["session"].rle_id().cast(pl.Int64).to_numpy(), []
    for name, condition, rows in split_people(table, frame):
        answered = columns["choice"][rows] >= 0
        own = {field: values[rows][answered] for field, values in columns.items()}
        episode = _episode(template, own, session[rows][answered])
        people.append(
            Person(name, condition, episode, answered, columns["block"][rows], stage[rows])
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
    return Dataset("bandit", table, frame, people, stages, labels, unit, notes)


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


def _episode(template: Episode, answered: dict[str, Any], session: Integers) -> Episode:
    wholes, n_wholes = number_wholes(answered["features"])
    ends = np.flatnonzero(np.diff(session, append=-1)) + 1
    return template._replace(**answered, wholes=wholes, n_wholes=n_wholes, session_ends=ends)


def tabulate(
    design: BanditDesign, names: Sequence[str], condition: str, played: Sequence[Episode]
) -> pl.DataFrame:
    def joined(field: str) -> Any:
        return np.concatenate([getattr(episode, field) for episode in played])

    person = np.repeat(np.arange(len(played)), [len(episode.block) for episode in played])
    features, choice, block = joined("features"), joined("choice"), joined("block")
    expected, outcomes = joined("expected"), joined("outcomes")
    row = np.arange(len(person))
    starts_block = (joined("position") == 0) & (joined("stage") == 0)
    # NOT_SHOWN is −1, which unsigned is huge, and so picks the null at the end.
    labels = pl.Series([*(label for each in design.dimensions.values() for label in each), None])
    places = features.transpose(1, 2, 0).astype(np.uint32, order="C")
    places = np.minimum(places, len(labels) - 1)
    return pl.DataFrame(
        {
            "participant": pl.Series(names, dtype=pl.String).gather(person),
            "condition": pl.repeat(condition or None, len(row), dtype=pl.String, eager=True),
            "block": block + 1,
            "stage": pl.Series(design.stage_names).gather(joined("stage")),
            "trial": row - np.maximum.accumulate(row * starts_block) + 1,
            **{
                f"option{option + 1}_{dimension}": labels.gather(places[option, index])
                for option in range(design.options)
                for index, dimension in enumerate(design.dimensions)
            },
            "choice": choice + 1,
            "reward": joined("reward"),
            "expected_reward": expected[row, choice],
            "chance_reward": expected @ np.ones(design.options) / design.options,
            **{f"outcome{option + 1}": outcomes[:, option] for option in range(design.options)},
        }
    )
