"""The bandit's table, one row a trial, read into episodes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.bandit.table.feedback import read_available, read_flags, read_seen
from cogtransfer.bandit.table.options import Features, read_cues, read_options, refuse_blank_options
from cogtransfer.bandit.task import (
    CUES,
    FREE,
    NOT_SHOWN,
    ONE_DIMENSION,
    PAIRS,
    SEVERAL_CUES,
    Episode,
    has_fixed_pairs,
    new_episode,
)
from cogtransfer.core.arrays import Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.model import OUTCOMES_SHOWN
from cogtransfer.core.people import codes, identify
from cogtransfer.core.table import Table
from cogtransfer.study.feedback import read_shown
from cogtransfer.study.missed_trials import place_trials
from cogtransfer.study.reading import make_people, read_stages, usual_order
from cogtransfer.study.rewards import reward_range, reward_scale
from cogtransfer.study.row_order import in_order

COLUMNS = ("participant", "block", "trial", "choice", "reward")
OPTIONAL = ("condition", "session", "stage", "n_options", "outcomes_shown", "available", "forced")
OTHER_COLUMNS = (
    r"option\d+_\w+|cue_\w+|n_options|outcome\d+|outcomes_shown|available|forced|notice|correct"
)


def read(table: Table) -> Dataset[Episode]:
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
    options, cues = read_options(table, frame["choice"]), read_cues(table)
    n_options = options.features.shape[1]
    table.refuse(frame["choice"] > n_options, f"there are only {n_options} options.", "choice")
    stage, stages = _stages(table, frame, options)
    frame = frame.with_columns(stage=pl.Series(stages).gather(stage), stage_index=stage)
    columns = _columns(table, frame, options) | {"cues": cues.features[:, 0]}
    sizes: dict[str, Any] = {
        "n_features": len(options.labels),
        "n_stages": len(stages),
        "n_cues": len(cues.labels),
    }

    def episode_of(rows: Integers) -> Episode:
        return new_episode(**{field: values[rows] for field, values in columns.items()}, **sizes)

    people, notes = make_people(table, frame, stage, np.ones(len(frame), np.bool_), episode_of)
    labels = {
        "option": [str(option + 1) for option in range(n_options)],
        "dimension": options.dimensions,
        "feature": [f"{dimension}_{label}" for dimension, label in options.labels],
        "cue_dimension": cues.dimensions,
        "cue": [f"{dimension}_{label}" for dimension, label in cues.labels],
    }
    # A reward that was not shown must not reach a model, even by way of its priors. Nor does
    # that of someone who left after one trial, which no choice followed.
    shown = columns["seen"][np.arange(len(frame)), columns["choice"]]
    stayed = frame.select(pl.count("choice").over("participant") > 1).to_series()
    shown = np.where(stayed, shown, np.nan)
    scale, doubts = reward_scale(table, shown)
    notes += [*table.misspellings(OPTIONAL), *options.notes, *cues.notes, *doubts]
    traits = _traits(columns, people)
    data = Dataset("bandit", table, frame, people, stages, labels, scale.unit, notes, traits)
    return replace(
        data,
        reward_zero=scale.zero,
        has_two_rewards=scale.is_binary,
        reward_range=reward_range(shown),
    )


def _columns(table: Table, frame: pl.DataFrame, options: Features) -> dict[str, Any]:
    """The fields of an episode, for every row."""
    placed, shown = place_trials(frame), read_shown(table)
    choice = frame["choice"].fill_null(0).cast(pl.Int32).to_numpy() - 1
    available = read_available(table, options.features.shape[1])
    refuse_blank_options(table, options.features, available & (choice >= 0)[:, None])
    stage = announced = frame["stage_index"]
    if "notice" in table:
        known = pl.when(read_flags(table, "notice").fill_null(True)).then("stage_index")
        last = pl.col("known").forward_fill().fill_null(pl.first("stage_index"))
        last = last.over("participant", "block_index")
        announced = frame.with_columns(known=known).select(last).to_series()
    return {
        "features": options.features,
        "block": frame["block_index"].to_numpy(),
        "stage": stage.to_numpy(),
        "announced_stage": announced.to_numpy(),
        "position": placed["position"].to_numpy(),
        "length": placed["length"].to_numpy(),
        "available": available,
        "forced": np.where(read_flags(table, "forced").fill_null(False), choice, FREE),
        "shown": shown,
        "choice": choice,
        "reward": frame["reward"].to_numpy(),
        "seen": read_seen(table, frame, shown, available),
    }


def _traits(columns: dict[str, Any], people: Sequence[Person[Episode]]) -> frozenset[str]:
    kinds = np.flatnonzero(np.bincount(columns["shown"][columns["choice"] >= 0]))
    has = {CUES: columns["cues"].size > 0, PAIRS: _mostly_pairs(people)}
    has[SEVERAL_CUES] = columns["cues"].shape[1] > 1
    has[ONE_DIMENSION] = columns["features"].shape[2] == 1
    return frozenset([OUTCOMES_SHOWN[kind] for kind in kinds] + [name for name in has if has[name]])


def _mostly_pairs(people: Sequence[Person[Episode]]) -> bool:
    """People count by their trials after the first, since a dropout's few show no pattern."""
    episodes = [person.episode for person in people]
    weights = np.array([max(len(episode.choice) - 1, 0) for episode in episodes])
    has_pairs = [episode.n_choice_sets > 1 and has_fixed_pairs(episode) for episode in episodes]
    return bool(2 * weights[has_pairs].sum() > weights.sum())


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


def _stages(table: Table, frame: pl.DataFrame, options: Features) -> tuple[Integers, list[str]]:
    """Each row's stage, and the stages in order. Without a column, the dimensions shown tell."""
    if table.labels("stage").count():
        return read_stages(table, frame)
    bits = 2 ** np.arange(len(options.dimensions))
    shown = frame.with_columns(shown=(options.features != NOT_SHOWN).any(axis=1) @ bits)
    # A missed trial may have been saved without its options.
    known = pl.col("shown").replace(0, None)
    if (shown["shown"] == 0).any():
        known = known.forward_fill().backward_fill().over("participant", "block_index")
    labels = shown.select(known.forward_fill().backward_fill().fill_null(0).cast(pl.String))[:, 0]
    names = usual_order(table, frame, labels)
    return codes(labels, names), [str(index + 1) for index in range(len(names))]
