"""A user's table, with the checks that name the file, the rows and the remedy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.errors import InputError

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"]
MISSING_UNLESS_LABEL = ["none", "null", "undefined", "na", "nan", "."]  # in lower case
INTENDED = "intended"  # the column that says a doubtful table is meant as it is
ROWS_LISTED = 5  # in one message
DECIMAL_COMMA = r"^[+-]?\d*,\d+([eE][+-]?\d+)?$"
THOUSANDS = r"^[+-]?[1-9]\d{0,2}([.,]\d{3})+$"


@dataclass(frozen=True)
class Table:
    """Cells as they were read. The methods give a column its meaning, or refuse it."""

    source: str  # how messages name it
    frame: pl.DataFrame
    lines: Integers  # where each row stands in the file, from 1
    titles: Mapping[str, str] = field(default_factory=dict)  # the user's name for each column
    twice: frozenset[str] = frozenset()  # names that several columns answer to
    continental: bool = False  # the file shows signs that a dot may group thousands
    notes: Sequence[str] = ()  # what had to be assumed

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    def require(self, columns: Sequence[str]) -> None:
        """Refuse a table that lacks any of these columns."""
        missing = [column for column in columns if column not in self]
        if missing:
            others = [name for name in self.frame.columns if name not in columns]
            nearest = get_close_matches(missing[0], others, n=1, cutoff=0.7)
            hint = f" Did you mean '{nearest[0]}' to be '{missing[0]}'?" if nearest else ""
            raise InputError(
                f"{self.source}: missing column {', '.join(map(repr, missing))}.{hint} It has "
                f"{', '.join(name[:40] for name in self.frame.columns[:40])}. Rename a column, "
                "or use `cogtransfer import`."
            )

    def misspellings(self, optional: Sequence[str]) -> list[str]:
        """Notes on columns that were not read, but look meant as one of the `optional` ones."""
        others = [name for name in self.frame.columns if name not in optional]
        return [
            f"Column '{near}' was not read. Did you mean '{name}'?"
            for name in optional
            if name not in self
            for near in get_close_matches(name, others, n=1, cutoff=0.87)
        ]

    def place(self, lines: Integers) -> str:
        return f"{self.source}, {list_rows(lines)}"

    def refuse(self, wrong: pl.Series | Flags, problem: str, column: str | None = None) -> None:
        """Raise if any row is `wrong`, quoting its cell in `column`."""
        flags = wrong.fill_null(False).to_numpy() if isinstance(wrong, pl.Series) else wrong
        rows = np.flatnonzero(flags)
        if not len(rows):
            return
        rows = rows[np.argsort(self.lines[rows])]
        cell = self.frame[column][int(rows[0])] if column and column in self else None
        found = f" ({column} is {str(cell)[:60]!r})" if cell not in ("", None) else ""
        raise InputError(f"{self.place(self.lines[rows])}{found}: {problem}")

    def text(self, column: str, required: bool = False) -> pl.Series:
        """A column as trimmed text, with null for a missing cell; all null if it is absent."""
        return self._cleaned(column, required, _trim)

    def labels(self, column: str, required: bool = False) -> pl.Series:
        """Text in which a whole number written as 2.0 is 2."""
        whole = r"^(-?\d+)(\.0+|,00?)$"
        return self._cleaned(
            column, required, lambda cells: _trim(cells).str.replace(whole, "${1}")
        )

    def numbers(self, column: str, required: bool = False) -> pl.Series:
        """Finite numbers, with null for a missing cell, which `required` refuses."""
        cells = self._cells(column)
        if cells.dtype != pl.Float64 and not cells.dtype.is_integer():
            cells = cells.cast(pl.String)
        numbers = cells.cast(pl.Float64, strict=False)
        plain = numbers.null_count() == cells.null_count() and numbers.is_finite().all()
        grouped = cells.dtype == pl.String and self._dots_may_group(cells, numbers)
        if not plain or grouped:
            numbers = self._typed_numbers(column, grouped)
        if required:
            self._refuse_empty(numbers)
        return numbers

    def integers(self, column: str, required: bool = False) -> pl.Series:
        """Whole numbers, with null for a missing cell, which `required` refuses."""
        numbers = self.numbers(column, required)
        wrong = (numbers != numbers.floor()) | (numbers.abs() > 2**53)
        self.refuse(wrong, f"{column} must be a whole number.", column)
        return numbers.cast(pl.Int64)

    def take(self, rows: Integers) -> "Table":
        if len(rows) == len(self.frame) and (np.diff(rows) == 1).all():
            return self
        return replace(self, frame=self.frame[rows], lines=self.lines[rows])

    def _cells(self, column: str) -> pl.Series:
        if column in self.twice:
            raise InputError(f"{self.source} has two columns named '{column}'. Rename one.")
        if column in self:
            return self.frame[column]
        return pl.repeat(None, len(self.frame), dtype=pl.String, eager=True).alias(column)

    def _cleaned(
        self, column: str, required: bool, clean: Callable[[pl.Series], pl.Series]
    ) -> pl.Series:
        """Each distinct cell is cleaned once, and most columns then need no change."""
        cells = self._cells(column)
        distinct = cells.unique().drop_nulls().cast(pl.String)
        cells, cleaned = cells.cast(pl.String), clean(distinct)
        if not cleaned.equals(distinct):
            cells = cells.replace(distinct, cleaned)
        if (errors := cleaned.str.contains(r"^#(REF!|VALUE!|DIV/0!|NUM!|NAME\?|##+)$")).any():
            broken = cells.is_in(cleaned.filter(errors).to_list())
            self.refuse(broken, "this is a spreadsheet's error. Put the value back.", column)
        if required:
            self._refuse_empty(cells)
        return cells

    def _refuse_empty(self, cells: pl.Series) -> None:
        if cells.has_nulls():
            problem = f"{cells.name} is empty. Fill it in, or remove the row."
            self.refuse(cells.is_null(), problem, cells.name)

    def _dots_may_group(self, cells: pl.Series, numbers: pl.Series) -> bool:
        """Beside 500, or in a file with decimal commas, 1.250 may be over a thousand."""
        dots = cells.str.contains(".", literal=True)
        return dots.any() and (self.continental or (~dots & (numbers.abs() >= 100)).any())

    def _typed_numbers(self, column: str, grouped: bool) -> pl.Series:
        """Numbers as people and other programs write them."""
        words = dict.fromkeys(MISSING_UNLESS_LABEL) | {"true": "1", "false": "0"}
        cells = self.text(column).str.to_lowercase().str.replace("−", "-").replace(words)
        commas, dots = cells.str.contains(DECIMAL_COMMA), cells.str.contains(".", literal=True)
        if commas.any() and dots.any():
            self.refuse(
                min(commas, dots, key=pl.Series.sum),
                f"{column} has both commas and dots. Use one decimal mark, and nothing between "
                "thousands.",
                column,
            )
        marked = commas if commas.any() or not grouped else dots
        if cells.filter(marked).str.contains(THOUSANDS).all():
            self.refuse(
                marked,
                "this mark could start the decimals or group thousands. Write thousands with no "
                "mark (1234), or decimals with a fourth digit (1.2340).",
                column,
            )
        numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        wrong = cells.is_not_null() & ~numbers.is_finite().fill_null(False)
        self.refuse(wrong, f"{column} must be a finite number, written like -1234.5.", column)
        return numbers


def without_missed_choices(
    table: pl.DataFrame, is_answered: pl.Series, choice_columns: Sequence[str]
) -> pl.DataFrame:
    """A miss has its choice emptied, or has no row if the family's table cannot say so."""
    if not choice_columns:
        return table.filter(is_answered)
    return table.with_columns(pl.when(is_answered).then(name) for name in choice_columns)


def within_limit(source: object, kind: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"{source} has {count:,} {kind}, and the limit is {limit:,}.")


def list_rows(lines: Integers, unit: str = "row") -> str:
    listed = ", ".join(map(str, lines[:ROWS_LISTED]))
    if len(lines) > ROWS_LISTED:
        listed += f" and {len(lines) - ROWS_LISTED:,} more"
    return f"{unit}s {listed}" if len(lines) > 1 else f"{unit} {listed}"


def _trim(cells: pl.Series) -> pl.Series:
    # NFC, since macOS stores an accent apart from its letter.
    cells = cells.str.normalize("NFC").str.replace_all(
        r"^[\s\x00\u200b\ufeff]+|[\s\x00\u200b]+$", ""
    )
    return cells.set(cells.is_in(MISSING), None)
