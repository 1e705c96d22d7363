"""Read what each trial of a bandit table allowed, and which outcomes it showed."""

import numpy as np
import polars as pl

from cogtransfer.bandit.task import ALL, LARGEST_REWARD, NONE
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.table import Table

FLAG_WORDS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
SAME_OUTCOME = 1e-6  # two columns may have been rounded differently


def read_flags(table: Table, column: str) -> pl.Series:
    cells = table.labels(column).str.to_lowercase()
    flags = cells.replace_strict(FLAG_WORDS, default=None, return_dtype=pl.Boolean)
    table.refuse(cells.is_not_null() & flags.is_null(), f"{column} must be 1, 0 or empty.", column)
    return flags


def offered(table: Table) -> pl.Series:
    """Each row's available options, from 1, or null if all are."""
    cells = table.labels("available")
    # A spreadsheet may have made 1.3 of 1,3.
    is_list = cells.str.contains(r"^[\[(]?\s*\d{1,3}([\s,;.|]+\d{1,3})*\s*[\])]?$")
    table.refuse(~is_list, "list the available options' numbers, as in 1 3.", "available")
    return cells.str.extract_all(r"\d+").cast(pl.List(pl.Int64))


def read_available(table: Table, n_options: int) -> Flags:
    """[row, option]"""
    if "available" not in table:
        return np.ones((len(table.frame), n_options), np.bool_)
    listed = offered(table)
    table.refuse(
        (listed.list.min() < 1) | (listed.list.max() > n_options),
        f"options count from 1 to {n_options}. List the available ones with spaces, as in 1 3.",
        "available",
    )
    columns = [listed.list.contains(option + 1).fill_null(True) for option in range(n_options)]
    return np.column_stack(columns)


def read_outcomes(table: Table, n_options: int, prefix: str = "outcome") -> Floats:
    """[row, option], with NaN where the table does not say."""
    names = [f"{prefix}{option + 1}" for option in range(n_options)]
    names = [name if name in table else name.replace(prefix, f"{prefix}_") for name in names]
    return np.column_stack([table.numbers(name) for name in names])


def read_seen(table: Table, frame: pl.DataFrame, shown: Integers, available: Flags) -> Floats:
    """[row, option]: the outcomes that the person saw, and NaN for the rest."""
    choice, reward = frame["choice"].fill_null(0).to_numpy() - 1, frame["reward"].to_numpy()
    rows, answered = np.arange(len(choice)), choice >= 0
    table.refuse(answered & ~available[rows, choice], "this option was not available.", "choice")
    table.refuse(
        answered & np.isnan(reward) & (shown != NONE),
        "a choice with no reward. Write 0 for no reward, none in a column outcomes_shown if the "
        "person saw no outcome, or empty the choice of a missed trial.",
        "choice",
    )
    seen = np.full(available.shape, np.nan)
    if (saw_all := answered & (shown == ALL)).any():
        wanted = saw_all[:, None] & available
        seen[wanted] = read_outcomes(table, available.shape[1])[wanted]
        chosen_outcome = seen[rows, choice]
        table.refuse(
            np.abs(chosen_outcome - reward) > SAME_OUTCOME * np.abs(reward),
            "the reward differs from the chosen option's outcome. Columns outcome1, outcome2… go "
            "by the options' numbers, in the unit of reward.",
            "reward",
        )
        wanted[rows, choice] = False
        table.refuse(
            (wanted & np.isnan(seen)).any(axis=1),
            "outcomes_shown is all, but an option's outcome is missing. Give each in the columns "
            "outcome1, outcome2…",
        )
    saw_reward = answered & (shown != NONE)
    seen[rows[saw_reward], choice[saw_reward]] = reward[saw_reward]
    table.refuse(
        (np.abs(seen) > LARGEST_REWARD).any(axis=1), f"rewards stop at {LARGEST_REWARD:g}."
    )
    return seen
