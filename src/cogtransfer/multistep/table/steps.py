"""Read the states and choices of a table, and check that they make walks."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.multistep.states import LoopError, order_states
from cogtransfer.multistep.task import MOST_ACTIONS
from cogtransfer.plugin import (
    Detail,
    InputError,
    Integers,
    Table,
    codes,
    refuse_two_spellings,
    trial_starts,
)

STATE, CHOICE, NEXT = pl.col("state"), pl.col("choice"), pl.col("next_state")
STARTS = pl.col("starts_trial")
PLACE, ACTION = ("condition", "state"), ("condition", "state", "choice")
# Shares that count as all, so that one mistyped label changes nothing.
ALL_CHOICES, ALL_ENDINGS = 0.95, 0.99
ENOUGH = 100  # choices in a state, to judge its actions by


class Steps(NamedTuple):
    # A row for each of the table's: participant, session, choice, starts_trial, the trial's index,
    # and the numbers of its condition, state and next_state.
    rows: pl.DataFrame
    states: list[str]
    n_options: Integers  # [condition, state]
    notes: list[str]


def read_steps(table: Table) -> Steps:
    rows = pl.DataFrame(
        [table.text("participant"), *map(table.labels, ("session", "state", "next_state"))]
    ).with_columns(
        table.integers("choice"),
        table.integers("n_options"),
        condition=table.labels("condition").fill_null("").rank("dense").cast(pl.Int64) - 1,
        starts_trial=trial_starts(table),
    )
    _check_walks(table, rows)
    rows, notes = _split_ends(table, _mark_merges(rows))
    states = _ordered_states(table, rows)
    _check_choices_matter(table, rows)
    rows = rows.with_columns(
        state=codes(rows["state"], states),
        next_state=codes(rows["next_state"], states),
        trial=STARTS.cum_sum() - 1,
    )
    return Steps(rows, states, _count_actions(table, rows, len(states)), notes)


def _check_walks(table: Table, rows: pl.DataFrame) -> None:
    def refuse(wrong: pl.Expr, problem: str, column: str) -> None:
        table.refuse(rows.select(wrong).to_series(), problem, column)

    is_answered, came_from = CHOICE.is_not_null(), NEXT.shift()
    refuse(
        ~CHOICE.is_between(1, MOST_ACTIONS),
        f"choices count from 1, and a state has at most {MOST_ACTIONS}. If yours count from 0, add "
        "1 to each; if this marks a miss, leave the cell empty.",
        "choice",
    )
    refuse(is_answered & STATE.is_null(), "state is empty. Name where it was chosen.", "state")
    refuse(
        is_answered & NEXT.is_null(),
        "next_state is empty. Name where the choice led, or write end if the trial was over.",
        "next_state",
    )
    refuse(
        ~is_answered & NEXT.is_not_null(),
        "a next_state with no choice. Fill in the choice, or empty the row if it was missed.",
        "next_state",
    )
    refuse(
        is_answered & ~STARTS & ~is_answered.shift(),
        "the step before this was missed, which ends a trial. Fill in that choice, or remove this.",
        "step",
    )
    refuse_two_spellings(table, "state", [rows["state"], rows["next_state"]])
    refuse(
        ~STARTS & came_from.ne(STATE),
        "this step does not start where the one before it ended. Make its state that row's "
        "next_state, add any row that is lacking, or give it a trial of its own.",
        "state",
    )
    numbers = pl.struct(*map(table.labels, ("participant", "session", "block", "trial")))
    refuse(
        STARTS & (numbers.rle_id().diff() == 0) & came_from.eq(STATE),
        "stage changes within this trial. A stage is a part of the session, such as training. If "
        "yours counts the steps, remove or rename it.",
        "stage",
    )
    refuse(
        STARTS.all() & came_from.eq(STATE) & (table.integers("step").diff() == 1),
        "every row has a trial of its own, but this goes on from the row before. Give all the "
        "steps of a trial the same number.",
        "trial",
    )


def _mark_merges(rows: pl.DataFrame) -> pl.DataFrame:
    """Add is_end, and `merges`: the state has several actions, and all lead to this next state."""
    is_usual = pl.len().over(*ACTION, "next_state") >= ALL_CHOICES * pl.len().over(ACTION)
    alike = pl.col("usual_choice").drop_nulls().n_unique().over(*PLACE, "next_state")
    return rows.with_columns(usual_choice=pl.when(is_usual).then(CHOICE)).with_columns(
        is_end=~NEXT.is_in(rows["state"].drop_nulls().unique().to_list()),
        merges=(alike > 1) & (alike == CHOICE.drop_nulls().n_unique().over(PLACE)),
    )


def _split_ends(table: Table, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Models learn what states pay. So where an end only says "over", each action gets its own.

    That is so if all of a state's actions lead there, or if all trials do and its pay varies.
    """
    features = [name for name in table.frame.columns if name.startswith("feature_")]
    pay = pl.DataFrame([*map(table.numbers, features or ["reward"])]).to_struct()
    end = "condition", "next_state"
    is_only_end = pl.len().over(end) >= ALL_ENDINGS * pl.sum("is_end").over("condition")
    is_shared = pl.struct(STATE, CHOICE).n_unique().over(end) > 1
    varies = pl.n_unique("pay").over("participant", "session", "stage", *end) > 1
    rows = rows.with_columns(pay=pay, stage=table.labels("stage")).with_columns(varies=varies)
    is_marker = is_only_end & is_shared & pl.col("varies").any().over(end)
    is_split = pl.col("is_end") & (pl.col("merges") | is_marker)
    rows = rows.with_columns(is_split=is_split)
    if (split := rows.filter("is_split").sort(STATE, CHOICE)).is_empty():
        return rows, []
    state, choice, name = split["state", "choice", "next_state"].row(0)
    note = Detail(
        f"Models learn what states pay, so each action that leads to {name} was given an end "
        f"state of its own, such as {state}-{choice}."
    )
    renamed = pl.when("is_split").then(pl.format("{}-{}", STATE, CHOICE)).otherwise(NEXT)
    return rows.with_columns(next_state=renamed), [note]


def _check_choices_matter(table: Table, rows: pl.DataFrame) -> None:
    """In a small table, the actions may have led alike by chance."""
    is_clear = (pl.len().over(PLACE) >= ENOUGH) | (table.numbers("reward").fill_null(0) != 0)
    table.refuse(
        rows.select(pl.col("merges") & ~pl.col("is_end") & is_clear).to_series(),
        "every action of this state leads to one next state, so no model could tell them apart. "
        "If that name stands for several states, give each its own. If any key would do, make "
        "every choice here 1.",
        "next_state",
    )


def _ordered_states(table: Table, rows: pl.DataFrame) -> list[str]:
    steps = rows.select(STATE, NEXT).drop_nulls().unique().rows()
    if not steps:
        raise InputError(f"{table.source}: every trial was missed. Check the column of choices.")
    try:
        states = order_states(table.source, steps)
    except LoopError as error:
        # The loop's rarest step is the likeliest slip.
        pairs = zip(error.loop, error.loop[1:], strict=False)
        found = [(rows["state"] == one) & (rows["next_state"] == two) for one, two in pairs]
        table.refuse(min(found, key=pl.Series.sum), str(error), "next_state")
        raise
    return states + sorted(set(rows["state"].drop_nulls()) - set(states))  # only ever missed


def _count_actions(table: Table, rows: pl.DataFrame, n_states: int) -> Integers:
    """[condition, state]: as stated, or else the highest choice that anyone made there."""
    stated = pl.col("n_options")
    wrong = ~stated.is_between(CHOICE.fill_null(1), MOST_ACTIONS)
    wrong |= stated != stated.drop_nulls().mode().max().over(PLACE)
    table.refuse(
        rows.select(wrong & STATE.ge(0)).to_series(),
        f"n_options must be the state's number of actions: at most {MOST_ACTIONS}, no lower than "
        "the choice, and the same throughout a condition.",
        "n_options",
    )
    count = pl.coalesce(stated.max().over(PLACE), CHOICE.max().over("state"), 1)
    found = rows.filter(STATE.ge(0)).select(*PLACE, count).unique().to_numpy()
    n_options = np.zeros((rows["condition"].n_unique(), n_states), np.int64)
    n_options[found[:, 0], found[:, 1]] = found[:, 2]
    return n_options
