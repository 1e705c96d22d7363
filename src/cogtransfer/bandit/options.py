"""Read the `option<k>_<dimension>` columns of a bandit table."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.bandit.task import MOST_DIMENSIONS, MOST_FEATURES, MOST_OPTIONS, NOT_SHOWN
from cogtransfer.engine.arrays import Flags, Integers
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.people import codes, natural_order, refuse_two_spellings
from cogtransfer.engine.table import Table

OPTION_COLUMN = re.compile(r"option_?(\d{1,6})_(.+)")


class Options(NamedTuple):
    features: Integers  # [row, option, dimension]
    dimensions: list[str]
    labels: list[tuple[str, str]]  # the dimension and label of each feature


def read_options(table: Table, choice: pl.Series) -> Options:
    matches = filter(None, map(OPTION_COLUMN.fullmatch, table.frame.columns))
    columns = {(int(match[1]), match[2]): match[0] for match in matches}
    if not columns:
        return _arms(table, choice)
    n_options = max(option for option, _ in columns)
    dimensions = sorted({dimension for _, dimension in columns})
    _within_limit(table, "options", n_options, MOST_OPTIONS)
    _within_limit(table, "dimensions", len(dimensions), MOST_DIMENSIONS)
    if min(option for option, _ in columns) != 1 or n_options < 2:
        raise InputError(
            f"{table.source}: number the option columns option1_…, option2_… and so on."
        )
    features = np.empty((len(table.frame), n_options, len(dimensions)), np.int32)
    labels: list[tuple[str, str]] = []
    for index, dimension in enumerate(dimensions):
        names = [
            columns.get((k, dimension), f"option{k}_{dimension}") for k in range(1, n_options + 1)
        ]
        table.require(names)
        cells = [table.labels(name) for name in names]
        distinct = pl.concat([column.unique() for column in cells]).drop_nulls().unique()
        _within_limit(table, "features", len(labels) + len(distinct), MOST_FEATURES)
        refuse_two_spellings(table, f"{dimension} feature", cells)
        known = natural_order(distinct)
        for option, column in enumerate(cells):
            places = codes(column, known)
            features[:, option, index] = np.where(places < 0, NOT_SHOWN, places + len(labels))
        labels += [(dimension, label) for label in known]
    _refuse_blank_options(table, features, choice.is_not_null().to_numpy())
    return Options(features, dimensions, labels)


def _arms(table: Table, choice: pl.Series) -> Options:
    """With no option columns, each position is one arm."""
    if lookalikes := [name for name in table.frame.columns if re.match(r"option_?\d", name)]:
        raise InputError(
            f"{table.source}: column '{lookalikes[0]}' names no dimension. Call it "
            f"'{lookalikes[0]}_<dimension>', or something else if it holds no feature."
        )
    stated = table.integers("n_options").drop_nulls().unique()
    if len(stated) > 1:
        raise InputError(f"{table.source}: n_options must be the same in every row.")
    table.refuse(choice > MOST_OPTIONS, f"there can be at most {MOST_OPTIONS} options.", "choice")
    n_options = max([2, *(stated if len(stated) else choice.drop_nulls().unique())])
    _within_limit(table, "options", n_options, MOST_OPTIONS)
    features = np.tile(np.arange(n_options, dtype=np.int32)[:, None], (len(choice), 1, 1))
    return Options(features, ["arm"], [("arm", str(arm + 1)) for arm in range(n_options)])


def _refuse_blank_options(table: Table, features: Integers, answered: Flags) -> None:
    blank = (features == NOT_SHOWN).all(axis=2).any(axis=1)
    table.refuse(
        blank & answered,
        "an option has no features at all. Every trial must offer the same number of options.",
    )


def _within_limit(table: Table, kind: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"{table.source} has {count:,} {kind}, and the limit is {limit:,}.")
