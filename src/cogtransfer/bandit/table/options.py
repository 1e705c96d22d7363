"""Read the `option<k>_<dimension>` and `cue_<dimension>` columns of a bandit table."""

import re
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.bandit.table.feedback import offered
from cogtransfer.bandit.task import MOST_DIMENSIONS, MOST_FEATURES, MOST_OPTIONS, NOT_SHOWN
from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.people import codes, natural_order, refuse_two_spellings
from cogtransfer.core.table import MISSING_UNLESS_LABEL, Table, within_limit

OPTION_COLUMN = re.compile(r"option_?(\d{1,6})_(.+)")
MOST_NUMBERED_CUES = 100  # a column of more numbers than this, such as cue_onset, is a measure
MOST_FEATURE_CELLS = 250_000_000  # rows × options × dimensions


class Features(NamedTuple):
    features: Integers  # [row, option, dimension]
    dimensions: list[str]
    labels: list[tuple[str, str]]  # the dimension and label of each feature
    notes: list[str]


def read_options(table: Table, choice: pl.Series) -> Features:
    """The features of each row's options. `choice` tells how many arms there are, if need be."""
    matches = filter(None, map(OPTION_COLUMN.fullmatch, table.frame.columns))
    columns = {(int(match[1]), match[2]): match[0] for match in matches}
    unread = [name for name in table.frame.columns if re.fullmatch(r"option_?\d[^_]*", name)]
    if unread and not columns:
        raise InputError(
            f"{table.source}: column '{unread[0]}' names no dimension. Call it something like "
            "'option1_color', or something else if it holds no feature."
        )
    if not columns:
        return _arms(table, choice)
    n_options = max(option for option, _ in columns)
    dimensions = sorted({dimension for _, dimension in columns})
    within_limit(table.source, "options", n_options, MOST_OPTIONS)
    within_limit(table.source, "dimensions", len(dimensions), MOST_DIMENSIONS)
    if min(option for option, _ in columns) != 1 or n_options < 2:
        raise InputError(
            f"{table.source}: number the option columns option1_…, option2_… and so on."
        )
    names = [
        [columns.get((k, dimension), f"option{k}_{dimension}") for k in range(1, n_options + 1)]
        for dimension in dimensions
    ]
    table.require([name for of_dimension in names for name in of_dimension])
    features = np.empty((len(table.frame), n_options, len(dimensions)), np.int32)
    labels: list[tuple[str, str]] = []
    notes = [f"Column '{name}' names no dimension, and was not read." for name in unread[:1]]
    for index, dimension in enumerate(dimensions):
        cells = [table.labels(name) for name in names[index]]
        distinct = pl.concat([column.unique() for column in cells]).drop_nulls().unique()
        within_limit(table.source, "features", len(labels) + len(distinct), MOST_FEATURES)
        refuse_two_spellings(table, f"{dimension} feature", cells)
        known = natural_order(distinct)
        for option, column in enumerate(cells):
            places = codes(column, known)
            features[:, option, index] = np.where(places < 0, NOT_SHOWN, places + len(labels))
        labels += [(dimension, label) for label in known]
        notes += _doubtful_blanks(table, dimension, known, cells)
    notes += _rare_feature_notes(table, features, labels)
    return Features(features, dimensions, labels, notes)


def read_cues(table: Table) -> Features:
    """The cues of each row, as the features of one option."""
    columns, dimensions, notes = [np.empty((len(table.frame), 0), np.int32)], [], []
    labels: list[tuple[str, str]] = []
    for name in sorted(name for name in table.frame.columns if re.fullmatch("cue_.+", name)):
        cells, dimension = table.labels(name), name.removeprefix("cue_")
        distinct = cells.drop_nulls().unique()
        is_numeric = not distinct.cast(pl.Float64, strict=False).has_nulls()
        if len(distinct) > (MOST_NUMBERED_CUES if is_numeric else MOST_FEATURES):
            notes.append(
                f"Column '{name}' has {len(distinct):,} values, and was not read as a cue."
            )
        elif len(distinct):
            refuse_two_spellings(table, f"{dimension} cue", [cells])
            known = natural_order(distinct)
            places = codes(cells, known)
            columns.append(np.where(places < 0, NOT_SHOWN, places + len(labels))[:, None])
            dimensions.append(dimension)
            labels += [(dimension, label) for label in known]
    within_limit(table.source, "dimensions of cues", len(dimensions), MOST_DIMENSIONS)
    cues = np.hstack(columns)[:, None]
    if "cue" in table:
        notes.append("Column 'cue' names no dimension, and was not read. Try 'cue_stimulus'.")
    notes += _rare_feature_notes(table, cues, labels) if labels else []
    return Features(cues, dimensions, labels, notes)


def _arms(table: Table, choice: pl.Series) -> Features:
    """With no option columns, each position is one arm."""
    stated = table.integers("n_options").drop_nulls().unique()
    if len(stated) > 1:
        raise InputError(f"{table.source}: n_options must be the same in every row.")
    table.refuse(choice > MOST_OPTIONS, f"there can be at most {MOST_OPTIONS} options.", "choice")
    chosen = {*choice.drop_nulls().unique(), *stated_arms(table)}
    n_options, notes = max([2, *(stated if len(stated) else chosen)]), []
    within_limit(table.source, "options", n_options, MOST_OPTIONS)
    within_limit(table.source, "rows × options", len(choice) * n_options, MOST_FEATURE_CELLS)
    if not len(stated):
        notes.append(f"There are no option columns, so the {n_options} positions are the arms.")
    features = np.tile(np.arange(n_options, dtype=np.int32)[:, None], (len(choice), 1, 1))
    return Features(features, ["arm"], [("arm", str(arm + 1)) for arm in range(n_options)], notes)


def stated_arms(table: Table) -> set[int]:
    """The arms that have an outcome column, or that are listed as available."""
    paid = takewhile(lambda arm: f"outcome{arm}" in table, count(1))
    return {*paid, *offered(table).explode().drop_nulls().unique()}


def _doubtful_blanks(
    table: Table, dimension: str, known: list[str], cells: list[pl.Series]
) -> list[str]:
    """Notes on a word that may be meant as an empty cell, or the other way round."""
    notes = [
        f"'{label}' was read as a feature of {dimension}. If it means not shown, empty its cells."
        for label in known
        if label.lower() in MISSING_UNLESS_LABEL
    ]
    blank = np.array([column.is_null().to_numpy() for column in cells])
    partly = blank.any(axis=0) & ~blank.all(axis=0) & table.text("available").is_null().to_numpy()
    if partly.any():
        notes.append(
            f"{table.place(np.sort(table.lines[partly]))}: only some options have a {dimension}. "
            "An empty cell, or NA, was read as not shown."
        )
    return notes


def _rare_feature_notes(
    table: Table, features: Integers, labels: list[tuple[str, str]]
) -> list[str]:
    """A note on a feature that is shown once, where most are shown often."""
    counts = pl.Series(features.reshape(-1)).value_counts()
    counts = counts.filter(counts.to_series() != NOT_SHOWN)
    once = counts.filter(pl.col("count") == 1).to_series().sort()
    if once.is_empty() or np.median(counts["count"].to_numpy()) < 10:
        return []
    dimension, label = labels[once[0]]
    place = table.place(table.lines[(features == once[0]).any(axis=(1, 2))])
    return [f"{place}: the {dimension} feature {label[:60]!r} is shown only here. Is it mistyped?"]


def refuse_blank_options(table: Table, features: Integers, on_offer: Flags) -> None:
    table.refuse(
        ((features == NOT_SHOWN).all(axis=2) & on_offer).any(axis=1),
        "an option has no features at all. If it was not on offer, list the others in a column "
        "'available'.",
    )
