"""Find a table's header among the rows above it, and give its columns our spelling."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.engine.arrays import Integers
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.table import Table

FIRST_ROWS = 100  # the header is among these
INDEX_TITLE = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__")

Rows = Sequence[Sequence[str | None]]


def column_name(title: str) -> str:
    """ "Option 1 Color" is option1_color. Only a goal's label keeps its case."""
    name = "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", title)))
    if goal := re.fullmatch(r"goal_(.+)_([xy])", name, re.IGNORECASE):
        return f"goal_{goal[1]}_{goal[2].lower()}"
    return re.sub(r"^option_?0*(?=\d)", "option", name.lower())


def named_header(rows: Rows) -> int | None:
    """The row that names our first column, if one does."""
    for index, row in enumerate(rows):
        named = (cell.strip().lower() == "participant" for cell in row if cell)
        if any(named) and 2 * _filled(row) > max(map(_filled, rows)):
            return index
    return None


def find_header(source: object, rows: Rows, lines: Sequence[int]) -> int:
    """Titles and remarks above a header fill few of its columns."""
    fullest = max(map(_filled, rows), default=0)
    if not fullest:
        raise InputError(f"{source} is empty.")
    full = [index for index, row in enumerate(rows) if 2 * _filled(row) > fullest]
    header = named_header(rows) or full[0]
    for index in full[: full.index(header)]:
        if any(cell.strip().isdigit() for cell in rows[index] if cell):
            raise InputError(
                f"{source}, row {lines[index]}: there seem to be data above the header, which is "
                f"row {lines[header]}. Move the header to the top."
            )
    return header


def name_columns(
    source: object, titles: Sequence[str | None], columns: Sequence[pl.Series], lines: Integers
) -> Table:
    """A table without its empty rows, its unnamed empty columns, or a saved index."""
    spelled = [(title or "").strip() for title in titles]
    named: dict[str, pl.Series] = {}
    known: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for place, (title, cells) in enumerate(zip(spelled, columns, strict=True)):
        # R calls an unnamed column X, which must not pass for a grid's x.
        unnamed = INDEX_TITLE.fullmatch(title) or (title == "X" and "x" in spelled)
        if unnamed and (_blank(cells.alias("")).all() or _is_index(cells.alias(""))):
            continue
        name = column_name(title) or f"column_{place + 1}"
        counts[name.lower()] += 1
        if counts[name.lower()] > 1:
            name = f"{name}~{counts[name.lower()]}"
        named[name], known[name] = cells.alias(name), title or name
    if not named:
        raise InputError(f"{source} is empty.")
    twice = frozenset(name for name in named if counts[name.lower()] > 1)
    table = Table(str(source), pl.DataFrame(named), lines, known, twice)
    blank = np.arange(len(lines))
    for cells in named.values():
        if len(blank):
            blank = blank[_blank(cells if len(blank) == len(cells) else cells[blank]).to_numpy()]
    return table.take(np.delete(np.arange(len(lines)), blank)) if len(blank) else table


def _filled(row: Sequence[str | None]) -> int:
    return sum(bool(cell and cell.strip()) for cell in row)


def _blank(cells: pl.Series) -> pl.Series:
    return (cells.cast(pl.String).str.strip_chars() == "").fill_null(True)


def _is_index(cells: pl.Series) -> bool:
    numbers = cells.drop_nulls().cast(pl.String).str.strip_chars().cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and numbers.n_unique() == len(numbers)
