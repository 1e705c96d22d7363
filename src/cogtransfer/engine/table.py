"""A user's table, with the checks that name the file, the rows and the remedy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cogtransfer.engine.arrays import Flags, Integers
from cogtransfer.engine.errors import InputError


@dataclass(frozen=True)
class Table:
    """Cells as they were read, with null for a missing one."""

    source: str  # how messages name it
    frame: pl.DataFrame
    lines: Integers  # where each row stands in the file, from 1

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    def require(self, columns: Sequence[str]) -> None:
        missing = [column for column in columns if column not in self]
        if missing:
            raise InputError(
                f"{self.source}: missing column {', '.join(map(repr, missing))}. It has "
                f"{', '.join(self.frame.columns[:40])}. Rename a column, or use "
                "`cogtransfer import`."
            )

    def refuse(self, wrong: pl.Series | Flags, problem: str, column: str | None = None) -> None:
        """Raise if any row is `wrong`, quoting its cell in `column`."""
        flags = wrong.fill_null(False).to_numpy() if isinstance(wrong, pl.Series) else wrong
        rows = np.flatnonzero(flags)
        if not len(rows):
            return
        rows = rows[np.argsort(self.lines[rows])]
        where = ", ".join(str(line) for line in self.lines[rows[:5]])
        where += f" and {len(rows) - 5} more" if len(rows) > 5 else ""
        cell = "" if column is None else self.frame[column][int(rows[0])]
        found = f" ({column} is '{str(cell)[:60]}')" if cell not in ("", None) else ""
        raise InputError(f"{self.source}, row{'s' * (len(rows) > 1)} {where}{found}: {problem}")

    def text(self, column: str, required: bool = False) -> pl.Series:
        """A column as trimmed text; all null if it is absent."""
        if column not in self:
            return pl.repeat(None, len(self.frame), dtype=pl.String, eager=True).alias(column)
        cells = self.frame[column].cast(pl.String).str.strip_chars().replace("", None)
        if required:
            self.refuse(cells.is_null(), f"{column} is empty. Fill it in, or remove the row.")
        return cells

    def labels(self, column: str, required: bool = False) -> pl.Series:
        """Text in which a whole number written as 2.0 is 2."""
        return self.text(column, required).str.replace(r"^(-?\d+)\.0+$", "${1}")

    def numbers(self, column: str, required: bool = False) -> pl.Series:
        cells = self.text(column, required)
        numbers = cells.cast(pl.Float64, strict=False)
        wrong = cells.is_not_null() & ~numbers.is_finite().fill_null(False)
        self.refuse(wrong, f"{column} must be a finite number.", column)
        return numbers

    def integers(self, column: str, required: bool = False) -> pl.Series:
        numbers = self.numbers(column, required)
        wrong = (numbers != numbers.floor()) | (numbers.abs() > 2**53)
        self.refuse(wrong, f"{column} must be a whole number.", column)
        return numbers.cast(pl.Int64)

    def take(self, rows: Integers) -> "Table":
        if len(rows) == len(self.frame) and (np.diff(rows) == 1).all():
            return self
        return replace(self, frame=self.frame[rows], lines=self.lines[rows])
