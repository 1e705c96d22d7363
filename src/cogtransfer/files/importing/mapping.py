"""A mapping: which of a lab's rows are trials, and where each of our columns comes from."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from cogtransfer.core.arrays import Integers
from cogtransfer.core.designs.sections import Label, Section
from cogtransfer.core.errors import InputError, require_distinct
from cogtransfer.core.family import likeliest_family
from cogtransfer.core.messages import first_few
from cogtransfer.core.table import Table
from cogtransfer.files.importing import expressions, fields
from cogtransfer.files.importing.columns import Column, Value
from cogtransfer.files.importing.formats.matlab import dotted
from cogtransfer.files.importing.formats.records import Records, Source, as_cell, listed
from cogtransfer.files.limits import MOST_COLUMNS, check_shape
from cogtransfer.files.tables.headers import column_name
from cogtransfer.files.toml_files import read_toml, validate

LINES_A_FILE = 2**32  # among many files, a row's line is file number × this + line in the file
MOST_NAMED = 10  # of the values that [keep] drops; more are counted together

Values = Annotated[list[Value], BeforeValidator(listed)]
# TOML reads the field key_resp.keys, without quotes, as a table within a table.
Matches = Annotated[dict[str, Values], BeforeValidator(dotted)]


class Rules(Section):
    """How files of one layout are read."""

    file: Source = Source()
    fill: Annotated[dict[str, Literal["down", "next"]], BeforeValidator(dotted)] = {}
    derive: Annotated[dict[Label, expressions.Expression], BeforeValidator(dotted)] = {}
    keep: Matches = {}
    drop: Matches = {}
    missed: Matches = {}
    columns: dict[Label, Column] = Field(default={}, max_length=MOST_COLUMNS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct("column", map(column_name, self.columns))
        if not all(map(column_name, self.columns)):
            raise InputError("A column's name needs a letter or a digit.")
        if any(column.again != "refuse" for name, column in self._named.items() if name != "block"):
            raise InputError("Only block takes the step again.")
        return self

    @property
    def _named(self) -> dict[str, Column]:
        """The columns, by their names in our spelling."""
        return {column_name(title): column for title, column in self.columns.items()}

    @property
    def used_fields(self) -> list[str]:
        """The fields that any section reads."""
        used = [column.field for column in self.columns.values() if column.field is not None]
        used = [*self.keep, *self.drop, *self.missed, *used]
        for field, expression in reversed(self.derive.items()):
            used = [name for name in used if name != field] + expressions.inputs(expression)
        return list(dict.fromkeys([*self.fill, *used]))

    @property
    def numbered(self) -> list[str]:
        """Of block and trial, those that are numbered by counting."""
        counted = [
            name for name, column in self._named.items() if column.count or column.again == "new"
        ]
        return [name for name in ("block", "trial") if name in counted]

    def apply(self, table: Records, tally: Counter[str]) -> Records:
        """One file's trials under our column names. `tally` gets the rows dropped, by reason."""
        table = self._filled(self._with_space_bars(table))
        # Rows are chosen first if they can be, so that an expression meets trials alone.
        derive_first = bool(self.derive.keys() & {*self.keep, *self.drop})
        table = self._derived(table) if derive_first else table
        for field, values in self.keep.items():
            table = _keep(table, field, values, tally)
        for field, values in self.drop.items():
            for value in values:
                dropped = fields.among(fields.field_cells(table, field), [value])
                table = fields.drop_rows(table, dropped, f"{field} is {_shown(value)}", tally)
        check_shape(table.source, len(table.frame), len(self.columns))
        if table.frame.is_empty():
            return table
        return self._make_columns(table if derive_first else self._derived(table))

    def check_numbering(self, table: Table, files: Integers) -> None:
        """Refuse a session in two files if blocks are numbered in each, as they would merge."""
        if "block" not in self.numbered or "participant" not in table:
            return
        rows = pl.DataFrame([*map(table.labels, ["participant", "session"]), pl.Series("n", files)])
        is_later = (pl.col("n") != pl.first("n")).over("participant", "session")
        table.refuse(
            rows.select(is_later).to_series(),
            "this person is in an earlier file too. Blocks are numbered anew in each file, and "
            'would be merged. Add session = { file = "name" } under [columns], or join the files '
            "in the order played.",
            "participant",
        )

    def check_blocks(self, table: Table, in_order: bool = False) -> None:
        """Refuse blocks that sorting would merge: one that comes back, or two with one number.

        A block that comes back shows only if the rows are known to be `in_order`, or if the trial
        numbers rise throughout.
        """
        if not {"block", "trial", "choice"} <= self._named.keys() or "participant" not in table:
            return
        if self._named["block"].again != "refuse":
            return
        rows = pl.DataFrame(
            map(table.labels, ["participant", "session", "stage", "block", "trial"])
        )
        block, trial = pl.col("block"), pl.col("trial").cast(pl.Float64, strict=False)
        resumed = (block != block.shift()) & ~block.is_first_distinct()
        wrong = resumed & ((trial.diff() > 0).all() | in_order)
        table.refuse(
            rows.select(wrong.over("participant", "session", "stage")).to_series(),
            "this block comes back after another, and the two would be merged. If they are "
            'separate visits, add session = "its field" under [columns]. Otherwise add again = '
            '"new" to block if it is a new problem, or again = "same" if learning carries on.',
            "block",
        )
        again = (trial.diff() < 0) & ~trial.is_first_distinct()
        rows = rows.with_columns(file=table.lines.astype(np.int64) // LINES_A_FILE)
        table.refuse(
            rows.select(again.over(rows.drop("trial").columns)).to_series(),
            "the trial numbers start again, which would give duplicate trials. If a new block "
            "starts here, write block = { count = true } under [columns]. If learning carries on, "
            "write trial = { count = true }. If the rows are copies, remove them.",
            "trial",
        )

    def _derived(self, table: Records) -> Records:
        """Apply [derive]. What [missed] lists is empty, so "timeout" may stand among numbers."""
        for field, expression in self.derive.items():
            cells = {}
            for name in expressions.inputs(expression):
                given = fields.field_cells(table, name)
                cells[name] = given.set(fields.among(given, self.missed.get(name, [])), None)
            table = fields.with_field(table, field, expressions.evaluate(table, expression, cells))
        return table

    def _with_space_bars(self, table: Records) -> Records:
        """A cell of one space is empty, unless the mapping names that value for its field."""
        listed = [*self.keep.items(), *self.drop.items(), *self.missed.items()]
        listed += [
            (column.field, [*column.recode]) for column in self.columns.values() if column.field
        ]
        for field, values in listed:
            if {" ", fields.SPACE_BAR} & set(values) and (name := fields.find_field(table, field)):
                cells = table.frame[name].cast(pl.String)
                if not cells.str.contains(r"^ \S").any():  # as after each comma
                    table = fields.with_cells(table, name, cells.replace(" ", fields.SPACE_BAR))
        return table

    def _filled(self, table: Records) -> Records:
        """Apply [fill]. Values move only within one part of the file, and one person's session."""
        id_fields = [
            self._named[name].field for name in ("participant", "session") if name in self._named
        ]
        run = table.parts()
        for field in dict.fromkeys([*filter(None, id_fields), *self.fill]) if self.fill else ():
            rows = pl.DataFrame({"cell": fields.field_cells(table, field), "run": run})
            cell = pl.col("cell")
            rows = rows.with_columns(
                down=cell.forward_fill().over("run"), next=cell.shift(-1).over("run")
            )
            if field in self.fill:
                table = fields.with_cells(
                    table, str(fields.find_field(table, field)), rows[self.fill[field]]
                )
            if field in id_fields:
                filled = "next" if self.fill.get(field) == "next" else "down"
                run = rows.select(pl.struct("run", filled).rle_id()).to_series()
        return table

    def _make_columns(self, table: Records) -> Records:
        """Apply [missed] and [columns]."""
        missed = pl.repeat(False, len(table.frame), eager=True)
        for field, values in self.missed.items():
            missed |= fields.among(fields.field_cells(table, field), values)
        made: dict[str, pl.Series] = {}
        family = likeliest_family(self._named)
        for name, column in sorted(self._named.items(), key=_making_order):
            cells = self._count(table, made, name) if column.count else _source_cells(table, column)
            if name in ("choice", "reward") or family.follows_choice(name):
                cells = cells.set(missed, None)
            made[name] = column.change(table, cells.alias(name))
            if column.again == "new":
                made[name] = _within(made, pl.col(name).rle_id() + 1, "participant", "session")
        frame = pl.DataFrame([made[name].alias(name) for name in self._named])
        result = replace(table, frame=frame, twice=frozenset())
        # With a session field that is not mapped, blocks that come back are those of another visit.
        has_sessions = "session" not in made and any(
            sessions.n_unique() > 1 for sessions in fields.spellings(table, "session")
        )
        self.check_blocks(result, has_sessions or ("trial" in made and self._named["trial"].count))
        return result

    def _count(self, table: Table, made: dict[str, pl.Series], name: str) -> pl.Series:
        """The numbers for a column with `count = true`. `made` has the columns made so far."""
        number = pl.int_range(pl.len()) + 1
        if name == "block" and "trial" in made and "trial" not in self.numbered:
            trial = pl.col("trial").cast(pl.Float64, strict=False)
            number = ((trial.diff() < 0) | (trial == trial.first())).cum_sum()
        outer = ["participant", "session", "block", *(["trial"] if name == "press" else [])]
        return _within(made | {"": pl.Series(table.lines)}, number, *outer)


class Files(Rules):
    """A section [[files]]: what some of the files need, besides the rules for all."""

    match: str = Field(pattern=r"[^./]")


class Mapping(Rules):
    questions: dict[str, str] = {}  # a draft's, which the user deletes once they are answered
    files: list[Files] = Field(default=[], max_length=100)

    @model_validator(mode="after")
    def _has_columns(self) -> Self:
        if not all(layout.columns for layout in self.layouts) and self.model_fields_set != {"file"}:
            raise InputError("The mapping needs [columns]. Run without --mapping for a draft.")
        return self

    @property
    def layouts(self) -> list[Files]:
        """The whole rules for each layout of files, in the order played."""
        layouts = []
        for files in self.files or [Files(match="*")]:
            sections = [name for name in Rules.model_fields if name != "file"]
            rules = {name: getattr(self, name) | getattr(files, name) for name in sections}
            rules["file"] = self.file.model_copy(update=files.file.model_dump(exclude_unset=True))
            layouts.append(files.model_copy(update=rules))
        return layouts


def read_mapping(path: Path) -> Mapping:
    sections, text = read_toml(path)
    mapping = validate(Mapping, sections, str(path), text)
    if mapping.questions:
        asked = [f"{topic}: {question}" for topic, question in mapping.questions.items()]
        remedy = f"{path} still has questions. Answer each, and delete it from [questions]."
        raise InputError("\n".join([remedy, *asked]))
    return mapping


def _keep(table: Records, field: str, values: list[str], tally: Counter[str]) -> Records:
    """Apply a line of [keep]. The dropped values are tallied, so that a mistyped one shows."""
    cells = fields.field_cells(table, field)
    for other in fields.spellings(table, field):
        cells = cells.zip_with(cells.is_not_null() | ~fields.among(other, values), other)
    dropped = ~fields.among(cells, values)
    found = fields.comparable(cells.filter(dropped)).alias("value").value_counts()
    wanted = set(map(column_name, values)) - {""}
    words = found["value"].filter(found["value"].cast(pl.Float64, strict=False).is_null())
    if alike := sorted(_shown(word) for word in words if column_name(word) in wanted):
        note = (
            f"{table.source}: rows where {field} is {first_few(alike)} were dropped. If that is "
            "another spelling of a value under [keep], list it too."
        )
        table = replace(table, notes=[*table.notes, note])
    if len(found) > MOST_NAMED:
        return fields.drop_rows(table, dropped, f"{field} is none of the values to keep", tally)
    tally.update({f"{field} is {_shown(value)}": count for value, count in sorted(found.rows())})
    return fields.without(table, dropped)


def _shown(value: str) -> str:
    return repr(value[:60]) if value else "empty"


def _making_order(named: tuple[str, Column]) -> tuple[bool, bool, bool]:
    """A key for sorting: a column that is numbered within others is made after them."""
    name, column = named
    return column.count, name == "press", column.again == "new"


def _source_cells(table: Records, column: Column) -> pl.Series:
    if column.field is not None:
        return fields.field_cells(table, column.field)
    path = Path(table.source).absolute()
    if column.file == "part":
        return f"{as_cell(path.stem)}-" + table.parts().cast(pl.String)
    constant = {"name": path.stem, "folder": path.parent.name, None: column.value}[column.file]
    return pl.repeat(as_cell(constant), len(table.frame), dtype=pl.String, eager=True)


def _within(made: dict[str, pl.Series], number: pl.Expr, *outer: str) -> pl.Series:
    """A number that starts anew for each value of those `outer` columns that there are."""
    within = [name for name in outer if name in made]
    numbers = pl.DataFrame(made).select(number.over(within) if within else number)
    return numbers.to_series().cast(pl.String)
