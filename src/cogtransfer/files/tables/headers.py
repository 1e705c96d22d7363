"""Find a table's header among the rows above it, and give its columns our spelling."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from pydantic import Field

from cogtransfer.core.arrays import Integers
from cogtransfer.core.designs.sections import Section
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import all_families
from cogtransfer.core.table import MISSING, MISSING_UNLESS_LABEL, Table

FIRST_ROWS = 100  # the header is among these
# What pandas and R call the row numbers that they save.
INDEX_TITLE = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
LONGEST_NUMBER = 40  # characters; the pattern is slow on a long run of digits
NOTHING = {word.lower() for word in MISSING + MISSING_UNLESS_LABEL}
HEADER_REMEDY = (
    "A mapping for `import` can give the header's row under [file], or header = 0 for none."
)

Cells = Sequence[str | None]
Rows = Sequence[Cells]


class EmptyFileError(InputError):
    """A file holds no table. An import of many files leaves it out."""


class Layout(Section):
    """What a mapping says under [file], so that it need not be guessed."""

    separator: str | None = Field(default=None, pattern=r"^[\t !#-/:-@|~^]$")
    header: int | None = Field(default=None, ge=0, le=FIRST_ROWS)  # its line, or 0 for none
    table: str | None = None  # a sheet, a database's table or a MATLAB variable


def column_name(title: str) -> str:
    """Our spelling of a title: "Trial Type" is trial_type, unless a family spells it otherwise."""
    name = "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", title)))
    spellings = (family.spell_column(name) for family in all_families())
    return next(filter(None, spellings), name.lower())


def named_header(rows: Rows) -> int | None:
    """The index of the row that has "participant" as a title, and not as a value."""
    for place, index in enumerate(_full(rows)):
        row = rows[index]
        if "participant" in map(str.lower, _texts(row)) and (
            place == 0 or (not _numbers(row) and _heads_numbers(row, rows[index + 1 :]))
        ):
            return index
    return None


def find_header(
    source: object, rows: Rows, lines: Sequence[int], stated: int | None, notes: list[str]
) -> tuple[list[str | None], int]:
    """The titles, and the index of the row after them. A doubt is added to `notes`."""
    full = _full(rows)
    if not full:
        raise EmptyFileError(f"{source} is empty.")
    untitled: list[str | None] = [f"column_{index + 1}" for index in range(max(map(len, rows)))]
    if stated == 0:
        return untitled, 0
    if stated is not None:
        if stated not in lines[: len(rows)] or not _texts(rows[lines.index(stated)]):
            raise InputError(f"{source}, row {stated}: no header is here. Check [file].")
        return list(rows[lines.index(stated)]), lines.index(stated) + 1
    header = named_header(rows) or full[0]
    # An export that was abandoned early has a narrow header, which must not pass for a title.
    is_header = like_header(rows[header])
    header = next((index for index in range(header) if is_header(rows[index])), header)
    row, above = rows[header], [index for index in full if index < header]
    for index in above:
        if any(cell.isdigit() for cell in _texts(rows[index])):
            raise InputError(
                f"{source}, row {lines[index]}: there seem to be data above the header, which is "
                f"row {lines[header]}. Move the header to the top."
            )
    numbers = _numbers(row)
    like_data = bool(numbers) and not _heads_numbers(row, rows[header + 1 :])
    # Columns are sometimes titled 0, 1, 2 or 1, 2, 3.
    counting = [[str(start + step) for step in range(max(3, len(numbers)))] for start in (0, 1)]
    place = f"{source}, row {lines[header]}"
    if like_data and numbers not in counting:
        notes.append(f"{place} looks like data, so fields are column_1, column_2… {HEADER_REMEDY}")
        return untitled, header
    if like_data or above or sum(bool(_numbers(earlier)) for earlier in rows[:header]) > 2:
        notes.append(f"{place} was taken as the header, which may be wrong. {HEADER_REMEDY}")
    return list(row), header + 1


def like_header(titles: Cells) -> Callable[[Cells], bool]:
    """A test for the header of another export in the same file, whatever its columns' order."""
    known = {title.lower() for title in _texts(titles)}

    def test(row: Cells) -> bool:
        shared = known.intersection([cell.strip().lower() for cell in row if cell])
        if len(shared) < 2:
            return False
        texts = _texts(row)
        has_gaps = not all(row[1 : len(texts)])
        is_words = known.issuperset(_numbers(row))
        return is_words and not has_gaps and 2 * len(shared) > min(len(texts), len(known))

    return test


def name_columns(
    source: object, titles: Sequence[str | None], columns: Sequence[pl.Series], lines: Integers
) -> Table:
    """A table without its empty rows, its unnamed empty columns, or a saved index."""
    spelled = [(title or "").strip() for title in titles]
    named: dict[str, pl.Series] = {}
    known: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for place, (title, cells) in enumerate(zip(spelled, columns, strict=True)):
        # R calls an unnamed column X, which must not pass for the column x.
        unnamed = INDEX_TITLE.fullmatch(title) or (title == "X" and "x" in spelled)
        if unnamed and (_blank(cells.alias("")).all() or _is_index(cells.alias(""))):
            continue
        name = column_name(title) or f"column_{place + 1}"
        counts[name.lower()] += 1
        if counts[name.lower()] > 1:
            name = f"{name}~{counts[name.lower()]}"
        named[name], known[name] = cells.alias(name), title or name
    if not named:
        raise EmptyFileError(f"{source} is empty.")
    twice = frozenset(name for name in named if counts[name.lower()] > 1)
    table = Table(str(source), pl.DataFrame(named), lines, known, twice)
    blank = np.arange(len(lines))  # the rows that are blank in every column so far
    for cells in named.values():
        if len(blank):
            blank = blank[_blank(cells if len(blank) == len(cells) else cells[blank]).to_numpy()]
    return table.take(np.delete(np.arange(len(lines)), blank)) if len(blank) else table


def _texts(row: Cells) -> list[str]:
    return [cell.strip() for cell in row if cell and cell.strip()]


def _numbers(row: Cells) -> list[str]:
    return [cell for cell in _texts(row) if len(cell) < LONGEST_NUMBER and NUMBER.fullmatch(cell)]


def _full(rows: Rows) -> list[int]:
    """The rows that are over half as full as the fullest, unlike titles and remarks."""
    filled = [len(_texts(row)) for row in rows]
    return [index for index, count in enumerate(filled) if 2 * count > max(filled)]


def _heads_numbers(row: Cells, below: Rows) -> bool:
    """Whether a word in this row stands above a column of numbers, as a title does."""
    for place, cell in enumerate(row):
        if (cell or "").strip().lower() not in NOTHING and not _numbers([cell]):
            column = _texts([cells[place] for cells in below if len(cells) > place])
            if 2 * len(_numbers(column)) > sum(text.lower() not in NOTHING for text in column):
                return True
    return False


def _blank(cells: pl.Series) -> pl.Series:
    return (cells.cast(pl.String).str.strip_chars() == "").fill_null(True)


def _is_index(cells: pl.Series) -> bool:
    numbers = cells.drop_nulls().cast(pl.String).str.strip_chars().cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and numbers.n_unique() == len(numbers)
