"""Check a bandit table, and turn each participant's rows into a session."""

import numpy as np
import polars as pl

from cogtransfer.bandit.options import Options, read_options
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
from cogtransfer.engine.people import codes, identify, refuse_two_spellings, sort_rows, split_people
from cogtransfer.engine.table import Table, within_limit

COLUMNS = ("participant", "block", "trial", "choice", "reward")
OPTIONAL = ("condition", "stage", "n_options")


def read(table: Table) -> Dataset:
    table.require(COLUMNS)
    table = _in_order(table)
    frame = identify(table).with_columns(
        table.integers("block"),
        table.integers("trial"),
        table.integers("choice"),
        table.numbers("reward"),
        gain=table.numbers("expected_reward") - table.numbers("chance_reward"),
    )
    _check_choices(table, frame)
    options = read_options(table, frame["choice"])
    n_options = options.features.shape[1]
    table.refuse(frame["choice"] > n_options, f"there are only {n_options} options.", "choice")
    stage, stages = _stages(table, frame, options)
    frame = frame.with_columns(stage=pl.Series(stages).gather(stage))
    choice = frame["choice"].fill_null(0).cast(pl.Int32).to_numpy() - 1
    block, trial, reward = _blocks(frame), frame["trial"].to_numpy(), frame["reward"].to_numpy()
    template = blank_session()._replace(
        n_actions=n_options, n_features=len(options.labels), n_stages=len(stages)
    )
    people = []
    for name, condition, rows in split_people(table, frame):
        answered = choice[rows] >= 0
        own_block = block[rows]
        columns = options.features[rows], own_block, stage[rows], trial[rows], choice[rows]
        session = _session(template, *columns)
        session = session._replace(reward=reward[rows][answered])
        people.append(Person(name, condition, session, answered, own_block, stage[rows]))
    labels = {
        "option": [str(option + 1) for option in range(n_options)],
        "dimension": options.dimensions,
        "feature": [f"{dimension}_{label}" for dimension, label in options.labels],
    }
    unit, notes = _reward_unit(frame), [*table.misspellings(OPTIONAL), *options.notes]
    if unit != 1:
        notes.append(f"Rewards are about {unit:g} in size, so priors were rescaled to suit.")
    family = find_family("bandit")
    return Dataset(family, table, frame, people, stages, labels, n_options, unit, notes)


def _in_order(table: Table) -> Table:
    block, trial = (table.integers(name, required=True) for name in ("block", "trial"))
    keys = [block, trial]
    stage = table.labels("stage").cast(pl.Float64, strict=False)
    if not stage.has_nulls():
        rows = pl.DataFrame([table.text("participant").cast(pl.Categorical), block, stage, trial])
        firsts = rows.group_by("participant", "block", "stage").agg(pl.min("trial"))
        if (firsts["trial"] <= 1).all():  # trials are numbered anew in each stage
            keys.insert(1, stage)
    return sort_rows(
        table,
        *(key.to_numpy() for key in keys),
        duplicate="duplicate trial: these rows have the same participant, block and trial. "
        "Remove the copies, or number the trials through each block.",
    )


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


def _blocks(frame: pl.DataFrame) -> Integers:
    """Each row's block from 0. If the table counts blocks, a missing one leaves its gap."""
    block = frame["block"].to_numpy()
    ranks = frame.select(pl.col("block").rank("dense").over("participant")).to_series().to_numpy()
    is_count = block.min() in (0, 1) and block.max() < 2 * ranks.max()
    return np.asarray(block - block.min() if is_count else ranks - 1, dtype=np.int32)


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
            known = known.forward_fill().backward_fill().over("participant", "block")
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
            label=labels, place=pl.int_range(pl.len()).over("participant", "block")
        )
        names = places.group_by("label").agg(pl.mean("place")).sort("place", "label")["label"]
    stages = [str(index + 1) for index in range(len(names))] if unnamed else names.to_list()
    return codes(labels, names.to_list()), stages


def _session(
    template: Session,
    features: Integers,
    block: Integers,
    stage: Integers,
    trial: Integers,
    choice: Integers,
) -> Session:
    starts = np.flatnonzero(np.diff(block * MOST_STAGES + stage, prepend=-1))
    rows = np.diff(starts, append=len(block))
    # A skipped number is a missed trial whose row was deleted, unless most numbers are skipped.
    position = trial - np.repeat(trial[starts], rows)
    if position[starts + rows - 1].sum() >= 2 * (len(block) - len(starts)):
        position = np.arange(len(block)) - np.repeat(starts, rows)
    lengths = position[starts + rows - 1] + 1
    answered = choice >= 0
    wholes, n_wholes = number_wholes(features := features[answered])
    return template._replace(
        features=features,
        wholes=wholes,
        n_wholes=n_wholes,
        block=block[answered],
        stage=stage[answered],
        position=position[answered].astype(np.int32),
        length=np.repeat(lengths, rows)[answered].astype(np.int32),
        choice=choice[answered],
    )


def _reward_unit(frame: pl.DataFrame) -> float:
    rewards = frame["reward"].drop_nulls().to_numpy()
    spread = float(rewards.std()) if len(rewards) else 0.0
    return 1.0 if spread < 1e-100 or 0.1 <= spread < 20 else 10.0 ** round(np.log10(spread))
