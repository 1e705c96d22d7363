"""A mapping: which of a lab's rows are trials, and where each of our columns comes from."""

import json
from collections import Counter
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from cogtransfer.engine.errors import InputError, require_distinct, unknown
from cogtransfer.engine.sections import Label, Section
from cogtransfer.engine.table import MISSING, Table
from cogtransfer.files.headers import column_name
from cogtransfer.files.importing.records import parse_json, spell
from cogtransfer.files.limits import MOST_COLUMNS, check_shape
from cogtransfer.files.settings import read_toml, validate

MOST_NAMED = 10

Value = Annotated[
    str, BeforeValidator(lambda each: json.dumps(each) if isinstance(each, int | float) else each)
]
Values = Annotated[
    list[Value], BeforeValidator(lambda each: each if isinstance(each, list) else [each])
]


class Column(Section):
    """One source, and then the steps that change it, in the order in which they are listed."""

    field: str | None = Field(default=None, alias="from")
    value: Value | None = None
    file: Literal["name", "folder"] | None = None
    count: bool = False

    split: str | None = None
    item: Annotated[int, Field(ge=1, le=1_000_000)] | str | None = None
    pattern: str | None = Field(default=None, max_length=1000)
    recode: dict[str, Value] = {}
    others: Literal["refuse", "keep"] = "refuse"
    add: int = Field(default=0, ge=-(10**9), le=10**9)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: object) -> object:
        if not isinstance(given, str | dict):
            raise InputError("Give a field's name in quotes, or a constant like { value = 1 }.")
        return {"from": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [self.field, self.value, self.file, self.count or None].count(None) != 3:
            raise InputError("Give exactly one of from, value, file and count.")
        if self.split is not None and not isinstance(self.item, int):
            raise InputError("With split, say which item to take, counting from 1.")
        if self.pattern is not None:
            try:
                pl.Series([""]).str.contains(self.pattern)
            except pl.exceptions.PolarsError:
                raise InputError(f"{self.pattern!r} is not a regular expression.") from None
        return self


class Mapping(Section):
    columns: dict[Label, Column] = Field(min_length=1, max_length=MOST_COLUMNS)
    keep: dict[str, Values] = {}
    drop: dict[str, Values] = {}
    missed: dict[str, Values] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct("column", map(column_name, self.columns))
        if not all(map(column_name, self.columns)):
            raise InputError("A column's name needs a letter or a digit.")
        return self

    def apply(self, table: Table, tally: Counter[str]) -> Table:
        """One file's trials under our column names. `tally` gets the rows dropped, by reason."""
        for field, values in self.keep.items():
            table = _keep(table, field, values, tally)
        for field, values in self.drop.items():
            for value in values:
                reason = f"{field} is {_shown(value)}"
                table = drop_rows(table, _among(table, field, [value]), reason, tally)
        check_shape(table.source, len(table.frame), len(self.columns))
        if table.frame.is_empty():
            return table
        missed = pl.Series(np.zeros(len(table.frame), np.bool_))
        for field, values in self.missed.items():
            missed |= _among(table, field, values)
        made: dict[str, pl.Series] = {}
        # Counts come last, since they run within the participant and block.
        for title, column in sorted(self.columns.items(), key=lambda each: each[1].count):
            name = column_name(title)
            cells = _count(table, made, name) if column.count else _source(table, column)
            if name in ("choice", "reward"):
                cells = cells.set(missed, None)
            made[name] = _changed(table, column, cells.alias(name))
        return replace(
            table,
            frame=pl.DataFrame([made[column_name(each)] for each in self.columns]),
            twice=frozenset(),
        )


def read_mapping(path: Path) -> Mapping:
    fields, text = read_toml(path)
    return validate(Mapping, fields, str(path), text)


def drop_rows(table: Table, dropped: pl.Series, reason: str, tally: Counter[str]) -> Table:
    tally[reason] += int(dropped.sum())
    return table.take(np.flatnonzero(~dropped.to_numpy()))


def find_field(table: Table, field: str) -> str | None:
    """The column with exactly this title, or else with the same name in our spelling."""
    exact = (name for name, title in table.titles.items() if title == field)
    return next(exact, column_name(field) if column_name(field) in table else None)


def field_cells(table: Table, field: str) -> pl.Series:
    name = find_field(table, field)
    if name is None:
        raise InputError(
            f"{table.source}: {unknown('field', field, [*table.titles.values()][:60])}"
        )
    if [*table.titles.values()].count(field) == 1:
        table = replace(table, twice=frozenset())  # "Action" is not "action"
    return table.text(name)


def _comparable(cells: pl.Series) -> pl.Series:
    """2 is 2.0, True is true, and null is empty, as different programs write them."""
    cells = cells.fill_null("").str.strip_chars().str.replace(r"^(-?\d+)\.0+$", "${1}")
    words = dict.fromkeys([*MISSING, "null", "undefined"], "")
    return cells.replace(
        words | {case(word): word for word in ("true", "false") for case in (str.title, str.upper)}
    )


def _among(table: Table, field: str, values: list[str]) -> pl.Series:
    if table.frame.is_empty():
        return pl.Series([], dtype=pl.Boolean)
    wanted = _comparable(pl.Series(values, dtype=pl.String)).to_list()
    return _comparable(field_cells(table, field)).is_in(wanted)


def _keep(table: Table, field: str, values: list[str], tally: Counter[str]) -> Table:
    """The values that were dropped are named, so that a mistyped one shows."""
    if not find_field(table, field) and not get_close_matches(field, table.titles.values(), 1, 0.8):
        # Someone who left early may have no record with this field.
        dropped = pl.repeat("" not in values, len(table.frame), eager=True)
        return (
            drop_rows(table, dropped, f"there is no field {field}", tally)
            if dropped.any()
            else table
        )
    dropped = ~_among(table, field, values)
    found = _comparable(field_cells(table, field).filter(dropped)).alias("value").value_counts()
    if len(found) > MOST_NAMED:
        return drop_rows(table, dropped, f"{field} is none of the values to keep", tally)
    tally.update({f"{field} is {_shown(value)}": count for value, count in sorted(found.rows())})
    return table.take(np.flatnonzero(~dropped.to_numpy()))


def _shown(value: str) -> str:
    return repr(value[:60]) if value else "empty"


def _source(table: Table, column: Column) -> pl.Series:
    if column.field is not None:
        return field_cells(table, column.field)
    path = Path(table.source).absolute()
    constant = {"name": path.stem, "folder": path.parent.name, None: column.value}[column.file]
    return pl.repeat(spell(constant), len(table.frame), dtype=pl.String, eager=True)


def _count(table: Table, made: dict[str, pl.Series], name: str) -> pl.Series:
    outer = ["participant", "block", "trial"] if name == "press" else ["participant", "block"]
    within = [each for each in outer if each in made]
    rows = pl.DataFrame([pl.Series("row", table.lines), *(made[each] for each in within)])
    number = pl.col("row").cum_count()
    return rows.select(number.over(within) if within else number).to_series().cast(pl.String)


def _changed(table: Table, column: Column, cells: pl.Series) -> pl.Series:
    def holding(cells: pl.Series) -> Table:
        return replace(table, frame=cells.to_frame(), twice=frozenset())

    name = cells.name
    if column.item is not None:
        cells = cells.set(_comparable(cells) == "", None)
        whole = cells.drop_nulls().unique().to_list()
        items = {each: _item(each, column.split, column.item) for each in whole}
        lacking = [each for each, item in items.items() if item is None]
        problem = f"this cell has no item {column.item!r}. Check item and split in the mapping."
        holding(cells).refuse(cells.is_in(lacking), problem, name)
        cells = cells.replace(items).replace("", None)
    if column.pattern is not None:
        problem = f"the pattern {column.pattern!r} does not match this."
        holding(cells).refuse(~cells.str.contains(column.pattern), problem, name)
        cells = cells.str.extract(column.pattern, 1).fill_null(cells.str.extract(column.pattern, 0))
    if column.recode:
        old = _comparable(pl.Series(list(column.recode)))
        codes, keys = dict(zip(old, column.recode.values(), strict=True)), _comparable(cells)
        listed = keys.is_in(list(codes))
        if column.others == "refuse":
            problem = 'recode does not list this value. Add it, or add others = "keep".'
            holding(cells).refuse(~listed & (keys != ""), problem, name)
        cells = keys.replace(codes).replace("", None).zip_with(listed | (keys == ""), cells)
    if column.add:
        cells = (holding(cells).integers(name) + column.add).cast(pl.String)
    return cells


def _item(cell: str, split: str | None, item: int | str) -> str | None:
    """None if there is no such item, and "" if it is empty."""
    try:
        if split is None:
            [parts] = parse_json("", cell)
        else:
            parts = cell.split(split) if split else list(cell)
        found: Any = (
            parts[item - 1]
            if isinstance(parts, list) and isinstance(item, int)
            else parts[str(item)]
        )
    except (ValueError, LookupError, TypeError):
        return None
    return (spell(found) or "").strip()
