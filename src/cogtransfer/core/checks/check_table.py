"""The one check of a table that has been read: can it come from a learning task?

A wrong column, or a code for a missed trial, gives a table that is well formed and whose fits mean
nothing. Each doubt counts repeats within a person, so someone with one trial never changes it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.family import Doubt
from cogtransfer.core.rule import count_trials
from cogtransfer.core.table import INTENDED

FEWEST_REPEATS = 10  # fewer could well be chance, or an example typed by hand
RISES_A_FALL = 4  # beyond this, a reward is taken for a running total
MOST_NAMED = 50  # people in one note

# By column: what is said of some people, and the refusal if it holds for everyone.
UNCHANGING = {
    "choice": (
        "always made the same choice, as if pressing one key. A model can fit that perfectly "
        "with no learning, so consider leaving them out",
        "nobody's choice ever changes. Check that the column holds each trial's response.",
    ),
    "reward": (
        "always got the same reward, so their choices say little about learning",
        "nobody's reward ever changes, so there is nothing to learn from. Check that the column "
        "holds each trial's outcome, and not a total or a bonus.",
    ),
}


def check_plausible(data: Dataset) -> list[str]:
    """Refuse a doubtful table, unless it is marked as intended. Return notes on odd people."""
    check = data.family.table_check
    responses = check.responses(data).with_columns(data.frame["participant"])
    doubts, notes = [*_too_few_trials(data), *check.doubts(data)], []
    suspect_columns = [*_running_total(responses)]
    for column in filter(responses.columns.__contains__, UNCHANGING):
        people = _repeats(responses, column)
        steady = people.filter(~pl.col("changes"), pl.col("repeats") >= FEWEST_REPEATS)
        if len(steady):
            notes.append(f"{_named(steady['participant'].to_list())} {UNCHANGING[column][0]}.")
        if not people["changes"].any() and people["repeats"].sum() >= FEWEST_REPEATS:
            rows = responses[column].is_not_null().to_numpy()
            suspect_columns.append(Doubt(rows, UNCHANGING[column][1], column))
    # A greedy agent can truly keep to one option, and be paid the same each time.
    if suspect_columns and not check.is_confirmed(data):
        doubts += suspect_columns
    _refuse(data, doubts)
    return notes


def _refuse(data: Dataset, doubts: Sequence[Doubt]) -> None:
    if not doubts:
        return
    is_intended = data.table.numbers(INTENDED).eq_missing(1).to_numpy()
    remedy = f"If the table is right as it is, add a column '{INTENDED}' with 1 in each row."
    for rows, problem, column in doubts:
        data.table.refuse(rows & ~is_intended, f"{problem} {remedy}", column)


def _too_few_trials(data: Dataset) -> Iterator[Doubt]:
    every_row = np.ones(len(data.frame), np.bool_)
    trials = [count_trials(person.episode) for person in data.people]
    sessions = sum(np.count_nonzero(person.episode.session_ends) for person in data.people)
    if not any(trials) and len(every_row) > FEWEST_REPEATS:
        yield Doubt(every_row, "every trial was missed. Check the column of choices.")
    elif sessions == sum(trials) > FEWEST_REPEATS:
        column = "participant" if max(trials) == 1 else "session"
        problem = (
            f"every {column} has one trial, so a model starts afresh before each choice. Check "
            f"that the column {column} does not number the trials."
        )
        yield Doubt(every_row, problem, column)


def _repeats(responses: pl.DataFrame, column: str) -> pl.DataFrame:
    """For each person, how many responses follow their first, and whether any differs from it."""
    people = responses.drop_nulls(column).group_by("participant", maintain_order=True)
    return people.agg(repeats=pl.len() - 1, changes=pl.n_unique(column) > 1)


def _running_total(responses: pl.DataFrame) -> Iterator[Doubt]:
    """A score falls only where it is reset. Real outcomes fall about as often as they rise."""
    if "reward" not in responses.columns:
        return
    step = pl.col("reward").drop_nulls().diff()
    people = responses.group_by("participant").agg(rises=(step > 0).sum(), falls=(step < 0).sum())
    rises, falls = people.filter(pl.col("rises") >= FEWEST_REPEATS).drop("participant").sum().row(0)
    if rises > RISES_A_FALL * falls:
        problem = (
            "the reward hardly ever falls from one trial to the next, like a running total. Give "
            "what each trial paid."
        )
        yield Doubt(responses["reward"].is_not_null().to_numpy(), problem, "reward")


def _named(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return f"Participant{'s' * (len(names) > 1)} {', '.join(names[:MOST_NAMED])}{more}"
