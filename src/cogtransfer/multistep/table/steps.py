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
ALWAYS = 0.95  # of an action's choices, so that one mistyped label changes nothing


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
    rows, notes = _split_ends(table, rows)
    states = _ordered_states(table, rows)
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


def _split_ends(table: Table, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Models learn what states pay. So if all of a state's actions end alike, each gets its own."""
    is_end = ~NEXT.is_in(rows["state"].drop_nulls().unique().to_list())
    place, action = ("condition", "state"), ("condition", "state", "choice")
    is_usual = pl.len().over(*action, "next_state") >= ALWAYS * pl.len().over(action)
    rows = rows.with_columns(usual_choice=pl.when(is_usual).then(CHOICE))
    alike = pl.col("usual_choice").drop_nulls().n_unique().over(*place, "next_state")
    merges = (alike > 1) & (alike == CHOICE.drop_nulls().n_unique().over(place))
    table.refuse(
        rows.select(merges & ~is_end & (table.numbers("reward").fill_null(0) != 0)).to_series(),
        "every action of this state leads to one next state, but models learn what arriving at a "
        "state pays. Give each action a next_state of its own.",
        "next_state",
    )
    rows = rows.with_columns(is_split=merges & is_end)
    if (split := rows.filter("is_split")).is_empty():
        return rows, []
    state, choice, end = split["state", "choice", "next_state"].row(0)
    note = Detail(
        f"Every action in {state} leads to {end}, so each was given an end state of its own, such "
        f"as {state}-{choice}."
    )
    renamed = pl.when("is_split").then(pl.format("{}-{}", STATE, CHOICE)).otherwise(NEXT)
    return rows.with_columns(next_state=renamed), [note]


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
    stated, place = pl.col("n_options"), ("condition", "state")
    wrong = ~stated.is_between(CHOICE.fill_null(1), MOST_ACTIONS)
    wrong |= stated != stated.drop_nulls().mode().max().over(place)
    table.refuse(
        rows.select(wrong & STATE.ge(0)).to_series(),
        f"n_options must be the state's number of actions: at most {MOST_ACTIONS}, no lower than "
        "the choice, and the same throughout a condition.",
        "n_options",
    )
    count = pl.coalesce(stated.max().over(place), CHOICE.max().over("state"), 1)
    found = rows.filter(STATE.ge(0)).select(*place, count).unique().to_numpy()
    n_options = np.zeros((rows["condition"].n_unique(), n_states), np.int64)
    n_options[found[:, 0], found[:, 1]] = found[:, 2]
    return n_options
