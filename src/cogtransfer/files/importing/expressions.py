"""Derive a field from others, by one of Polars' SQL expressions."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import polars as pl
from pydantic import AfterValidator, StringConstraints

from cogtransfer.core.errors import InputError
from cogtransfer.core.table import Table

# SQL reaches a table or a file only through these words. Polars may open the file as it parses,
# so they are looked for first, and inside quotes too, which leaves no quoting to get wrong.
READS_A_TABLE = re.compile(r"(?<!_)(from|join)\b", re.IGNORECASE)
FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


def _checked(text: str) -> str:
    """The expression, unless it is not SQL, reads a file, or gives other than one value."""
    if found := READS_A_TABLE.search(text):
        raise InputError(
            "An expression works on fields, and cannot read a table or a file, so it may not have "
            f"the word {found[1].upper()}."
        )
    try:
        parsed = pl.sql_expr(text).meta
    except FAILURES as error:
        raise InputError(f"This is not an SQL expression: {_cause(error)}.") from None
    if parsed.has_multiple_outputs():
        raise InputError("An expression must give one value for each row.")
    if parsed.ne(parsed.undo_aliases()):  # SQL reads "gain loss" as gain, named loss
        raise InputError(
            f"The last word, {parsed.output_name()!r}, would be ignored. Put an operator before "
            "it, or double quotes around a field's name that has a space."
        )
    return text


Expression = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_checked)]


def inputs(expression: str) -> list[str]:
    """The fields that an expression reads."""
    return list(dict.fromkeys(pl.sql_expr(expression).meta.root_names()))


def evaluate(table: Table, expression: str, cells: Mapping[str, pl.Series]) -> pl.Series:
    """An expression's value in each row, as text. `cells` has the fields that it reads."""
    typed, why_text = dict(cells), []
    for field, column in cells.items():
        try:
            typed[field] = _typed(replace(table, frame=column.to_frame(field), twice=frozenset()))
        except InputError as error:
            why_text.append(str(error))
    rows = pl.DataFrame({" line": table.lines} | typed)
    try:
        values = rows.with_columns(pl.sql_expr(expression).alias(" value"))[" value"]
        if values.dtype.is_float():
            values = values.round_sig_figs(12)
        text = (values.cast(pl.Int8) if values.dtype == pl.Boolean else values).cast(pl.String)
    except FAILURES as error:
        problem = f"{table.source}: {expression!r} failed: {_cause(error)}."
        raise InputError("\n".join([*why_text, problem])) from None
    # So that 2 is spelled alike in files with and without fractions, in a label too.
    return text.str.replace_all(r"(\d)\.0(\D|$)", "${1}${2}")


def _typed(table: Table) -> pl.Series:
    """A table's one column as numbers, unless that would lose digits, as of the id 007."""
    cells = table.frame.to_series()
    if cells.str.contains(r"^0\d|^\d{16}").any():
        return cells
    numbers = table.numbers(cells.name)
    if not numbers.count():
        return pl.Series([None] * len(cells))  # which suits both text and numbers
    is_whole = ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()
    return numbers.cast(pl.Int64) if is_whole else numbers


def _cause(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200]
