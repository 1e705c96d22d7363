"""One column of a mapping: its source, and the steps that change its cells."""

import ast
import json
import warnings
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from cogtransfer.core.designs.sections import Section
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import Table
from cogtransfer.files.importing.fields import SPACE_BAR, among, comparable
from cogtransfer.files.importing.formats.records import as_cell, parse_json

LONGEST_LITERAL = 10_000  # characters; Python's parser is not made for large data
NOT_PARSED = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)

Value = Annotated[
    str,
    BeforeValidator(lambda value: json.dumps(value) if isinstance(value, int | float) else value),
]


class Column(Section):
    """One source, and then the steps that change it, in the order in which they are listed."""

    field: Value | None = Field(default=None, alias="from")
    value: Value | None = None
    file: Literal["name", "folder", "part"] | None = None
    count: bool = False

    split: str | None = None
    item: Annotated[int, Field(ge=1, le=1_000_000)] | str | None = None
    pattern: str | None = Field(default=None, max_length=1000)
    recode: dict[str, Value] = {}
    others: Literal["refuse", "keep"] = "refuse"
    add: int = Field(default=0, ge=-(10**9), le=10**9)
    times: float = 1
    again: Literal["refuse", "new", "same"] = "refuse"  # a block that comes back after another

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: object) -> object:
        if not isinstance(given, str | dict):
            raise InputError("Give a field's name in quotes, or a constant like { value = 1 }.")
        return {"from": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        sources = [self.field, self.value, self.file, self.count or None]
        if sum(source is not None for source in sources) != 1:
            raise InputError("Give exactly one of from, value, file and count.")
        if self.split is not None and not isinstance(self.item, int):
            raise InputError("With split, say which item to take, counting from 1.")
        if self.pattern is not None:
            try:
                pl.Series([""]).str.contains(self.pattern)
            except pl.exceptions.PolarsError:
                raise InputError(f"{self.pattern!r} is not a regular expression.") from None
        return self

    def change(self, table: Table, cells: pl.Series) -> pl.Series:
        """Apply the steps to `cells`. `table` has their rows, so that an error can name one."""

        def as_table(cells: pl.Series) -> Table:  # whose messages name the file's rows
            return replace(table, frame=cells.to_frame(), twice=frozenset())

        name = cells.name
        if self.item is not None:
            empty = ["", "None", "[]"] if self.split is None else [""]
            cells = cells.set(among(cells, empty), None)
            distinct = cells.drop_nulls().unique().to_list()
            items = {cell: find_item(cell, self.split, self.item) for cell in distinct}
            lacking = [cell for cell, item in items.items() if item is None]
            problem = f"this cell has no item {self.item!r}. Check item and split in the mapping."
            as_table(cells).refuse(cells.is_in(lacking), problem, name)
            cells = cells.replace(items).replace("", None)
        if self.pattern is not None:
            problem = f"the pattern {self.pattern!r} does not match this."
            as_table(cells).refuse(~cells.str.contains(self.pattern), problem, name)
            cells = cells.str.extract(self.pattern, 1).fill_null(cells.str.extract(self.pattern, 0))
        if self.recode:
            old = comparable(pl.Series(list(self.recode)))
            codes, keys = dict(zip(old, self.recode.values(), strict=True)), comparable(cells)
            listed = keys.is_in(list(codes))
            if self.others == "refuse":
                problem = (
                    'recode does not list this value. Add it, or add others = "keep". If it marks '
                    "a miss, list it under [missed]."
                )
                as_table(cells).refuse(~listed & (keys != ""), problem, name)
            cells = keys.replace(codes).replace("", None).zip_with(listed | (keys == ""), cells)
        if self.add:
            cells = (as_table(cells).integers(name) + self.add).cast(pl.String)
        if self.times != 1:
            cells = (as_table(cells).numbers(name) * self.times).round_sig_figs(12).cast(pl.String)
        return cells


def find_item(cell: str, split: str | None, item: int | str) -> str | None:
    """An item of a cell as text: None if there is no such item, and "" if it is empty."""
    try:
        parts = parse_cell(cell) if split is None else _pieces(cell, split)
        is_list = isinstance(parts, list | tuple) and isinstance(item, int)
        found = as_cell(parts[int(item) - 1] if is_list else parts[str(item)]) or ""
    except (LookupError, *NOT_PARSED):
        return None
    return SPACE_BAR if found == " " and split is None else found.strip()


def _pieces(cell: str, split: str) -> Any:
    return cell.split(split) if split else list(cell)


def parse_cell(cell: str) -> Any:
    """JSON, or a list as Python prints it, which is how PsychoPy saves keys."""
    try:
        [value] = parse_json("", cell)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # of a backslash in a file's name
            return ast.literal_eval(cell[:LONGEST_LITERAL])
    return value
