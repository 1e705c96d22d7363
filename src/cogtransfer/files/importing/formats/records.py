"""Read jsPsych, psiTurk, MATLAB and plain files as tables of text, one row a record."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field

from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.people import natural_order
from cogtransfer.core.table import Table, list_rows, within_limit
from cogtransfer.files import limits
from cogtransfer.files.importing.formats.database import read_database
from cogtransfer.files.importing.formats.matlab import Record, read_matlab
from cogtransfer.files.tables.headers import Layout, name_columns
from cogtransfer.files.tables.reading import MATLAB, SQLITE, read_exports
from cogtransfer.files.text import read_utf8

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".parquet", ".json", ".jsonl")
# Beside tables these are mostly copies or settings, so they count only in a folder with no table.
OTHER_SUFFIXES = (".mat", ".db", ".sqlite", ".sqlite3")
NO_DATA = ("", "NULL", "null", "None", "NA", r"\N")  # how a database's dump writes an empty cell
AS_JSON = json.JSONEncoder(ensure_ascii=False, default=str)
VALUE_START = re.compile(r"\S")


def listed(given: object) -> object:
    """A mapping may give one value where it may give several."""
    return given if isinstance(given, list) else [given]


class Source(Layout):
    """What a mapping says under [file]."""

    unfold: Annotated[list[str], BeforeValidator(listed)] = Field(default=[], max_length=1000)


@dataclass(frozen=True)
class Records(Table):
    """A file's records, in parts. A part is one export, session or run of one person."""

    unit: str = "row"  # or "record": what messages count
    starts: Integers = field(default_factory=lambda: np.zeros(1, np.int64))  # each part's line

    def place(self, lines: Integers) -> str:
        return f"{self.source}, {list_rows(np.unique(lines), self.unit)}"

    def parts(self) -> pl.Series:
        """Each row's part, from 1."""
        return pl.Series("part", np.searchsorted(self.starts, self.lines, side="right"))


def find_files(sources: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, and the other files in the folders, which are skipped."""
    found: dict[Path, Path] = {}  # each once, however it was named
    skipped: list[Path] = []
    for source in sources:
        if not source.is_dir():
            found[source.resolve()] = source
            continue
        inside: list[Path] = []
        for path in source.rglob("*"):
            count = len(found) + len(skipped) + len(inside)
            within_limit(source, "files or more", count, limits.MOST_FILES)
            hidden = any(part.startswith((".", "~$")) for part in path.relative_to(source).parts)
            if not hidden and path.is_file():
                inside.append(path)
        has_tables = any(path.suffix.lower() in SUFFIXES for path in inside)
        wanted = SUFFIXES if has_tables else OTHER_SUFFIXES
        found |= {path.resolve(): path for path in inside if path.suffix.lower() in wanted}
        skipped += [path for path in inside if path.suffix.lower() not in wanted]
    if not found:
        kinds = ", ".join(SUFFIXES + OTHER_SUFFIXES)
        raise InputError(f"Nothing to import. Give files, or a folder of {kinds}.")
    by_name = {str(path).encode(errors="replace").decode(): path for path in found.values()}
    return [by_name[name] for name in natural_order(pl.Series(list(by_name)))], sorted(skipped)


def read_records(path: Path, layout: Source) -> Records:
    """Read a file of any kind. A list or an object in a record stays as JSON in its cell."""
    suffix = path.suffix.lower()
    start = limits.check_file(path, limits.MOST_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n")
    looks_like_json = suffix != ".csv" and not layout.separator and start.startswith((b"[", b"{"))
    if start.startswith(MATLAB) or (suffix == ".mat" and b"\0" in start):  # version 4 has no header
        records, notes = read_matlab(path, layout.table, layout.unfold)
        table = replace(_numbered(path, [records]), notes=notes)
    elif start.startswith(SQLITE):
        table = _unpacked(path, _joined([read_database(path, layout.table)]))
    elif suffix in (".json", ".jsonl") or looks_like_json:
        raw, notes = read_utf8(path, limits.MOST_JSON_BYTES)
        table = _numbered(path, list(_parts(path, parse_json(path, raw.decode()))))
        table = replace(table, notes=notes)
    else:
        table = _unpacked(path, _joined(read_exports(path, layout)))
    return replace(table, starts=np.union1d(table.starts, table.lines[_new_runs(table)]))


def parse_json(source: object, text: str) -> list[Any]:
    """Each value in the text: one, or one a line."""
    within_limit(source, "JSON values", sum(map(text.count, ",[{\n")), limits.MOST_JSON_VALUES)
    decoder, values, end = json.JSONDecoder(), [], 0
    try:
        while found := VALUE_START.search(text, end):
            value, end = decoder.raw_decode(text, found.start())
            values.append(value)
        if not limits.too_deep(values, limits.DEEPEST + 1):
            return values
    except RecursionError:
        pass
    except ValueError as error:
        raise InputError(f"{source} is not whole JSON: {error}. Save it again.") from error
    raise InputError(f"{source} is nested past the limit of {limits.DEEPEST} levels.")


def as_cell(value: Any) -> str | None:
    """A value from JSON or TOML as the text of a cell."""
    if value is None:
        return None
    if type(value) is int:  # the commonest, for which the encoder is slow
        return str(value)
    text = value if isinstance(value, str) else AS_JSON.encode(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _joined(exports: Sequence[Table]) -> Records:
    """The exports as one table. Columns are matched by title, since their order may differ."""
    table = exports[0]
    starts = [0, *(export.lines[0] for export in exports[1:] if len(export.lines))]
    if len(exports) > 1:
        keys: dict[tuple[str, int], str] = {}  # by title, and which column of that title
        frames = []
        for export in exports:
            seen, names = Counter[str](), {}
            for name, title in export.titles.items():
                seen[title] += 1
                names[name] = keys.setdefault((title, seen[title]), str(len(keys)))
            frames.append(export.frame.rename(names))
        lines = np.concatenate([export.lines for export in exports])
        limits.check_shape(table.source, len(lines), len(keys))
        columns = pl.concat(frames, how="diagonal").get_columns()
        whole = name_columns(table.source, [title for title, _ in keys], columns, lines)
        table = replace(whole, continental=table.continental, notes=table.notes)
    return Records(**vars(table), starts=np.array(starts))


def _unpacked(path: Path, table: Records) -> Records:
    """Give a row to each record that psiTurk keeps as JSON in a cell."""
    packed = next((name for name in ("trialdata", "datastring") if name in table), None)
    if packed is None:
        return table
    records, lines, unsaved = [], [], []
    titles = [table.titles[name] for name in table.frame.columns]
    for line, cells in zip(table.lines, table.frame.iter_rows(), strict=True):
        row = dict(zip(titles, cells, strict=True))
        place, text = f"{path}, row {line}", str(row.pop(table.titles[packed]) or "").strip()
        values = [] if text in NO_DATA else parse_json(place, text)
        if packed == "trialdata":
            values = [value if _holds_records(value) else {packed: value} for value in values]
        inside = [row | record for part in _parts(place, values) for record in part]
        if not inside:
            unsaved.append(line)
            continue
        records += inside
        lines += [line] * len(inside)
        limits.check_shape(path, len(records), len(records[-1]), limits.MOST_RECORD_CELLS)
    notes = list(table.notes)
    if unsaved:
        notes.append(f"{table.place(np.array(unsaved))}: no data were saved, so it was left out.")
    whole = tabulate(path, records, np.array(lines, np.int64))
    starts = table.lines if packed == "datastring" else table.starts
    return Records(**vars(replace(whole, notes=notes)), starts=starts)


def _numbered(path: Path, parts: Sequence[Sequence[Record]]) -> Records:
    """A table whose messages count records, for a file that has no lines to name."""
    records = [record for part in parts for record in part]
    table = tabulate(path, records, np.arange(len(records)) + 1)
    starts = np.cumsum([1, *map(len, parts)])[:-1]
    return Records(**vars(table), unit="record", starts=starts)


def _new_runs(table: Table) -> Flags:
    """The rows where another run begins: psiTurk's id changes, or jsPsych's clock starts anew."""
    new = pl.lit(False)
    if "uniqueid" in table and "current_trial" in table:
        new = pl.col("uniqueid") != pl.col("uniqueid").shift()
    elif "trial_index" in table and "time_elapsed" in table:
        counters = pl.col("trial_index", "time_elapsed").cast(pl.String)
        new = pl.all_horizontal(counters.cast(pl.Float64, strict=False).diff() < 0)
    return table.frame.with_columns(new=new)["new"].fill_null(False).to_numpy()


def _parts(source: object, values: list[Any]) -> Iterator[list[Record]]:
    """Each list of records, as JATOS saves one for each person."""
    for key, group in groupby(values, lambda item: isinstance(item, list) or _records_key(item)):
        if not key:
            yield [record for value in group for record in _records(source, value)]
            continue
        for value in group:
            if isinstance(value, list):
                yield from _parts(source, value)
                continue
            context = value.get("context")  # where OpenSesame keeps JATOS's ids
            fields = (context if isinstance(context, dict) else {}) | value
            shared = {
                name: fields[name] for name in fields if not isinstance(fields[name], dict | list)
            }
            limits.check_shape(source, len(value[key]), len(shared), limits.MOST_RECORD_CELLS)
            for part in _parts(source, value[key]):
                yield [shared | record for record in part]


def _records(source: object, value: Any) -> list[Record]:
    """The record itself, or those that psiTurk has wrapped in it as trialdata."""
    if not isinstance(value, dict):
        raise InputError(
            f"{source} has {str(value)[:40]!r} where a record should be. Records look like "
            '{"choice": 1, "reward": 0}.'
        )
    inside = value.get("trialdata")
    if inside is None:
        return [value]
    if _holds_records(inside):
        outer = {key: item for key, item in value.items() if key != "trialdata"}
        return [outer | record for part in _parts(source, [inside]) for record in part]
    items = inside if isinstance(inside, list) else [inside]
    return [value | {f"column_{place}": item for place, item in enumerate(items, 1)}]


def _holds_records(value: Any) -> bool:
    return all(isinstance(item, dict) for item in (value if isinstance(value, list) else [value]))


def _records_key(value: Any) -> str | None:
    """The key of a session's records. A trial of jsPsych's may have a list of its own data."""
    if not isinstance(value, dict) or "trial_type" in value:
        return None
    lists = (key for key in ("data", "trials") if isinstance(value.get(key), list))
    return next((key for key in lists if _holds_records(value[key])), None)


def tabulate(path: object, records: Sequence[Record], lines: Integers) -> Table:
    """Records as a table of text, with a column for each field that any of them has."""
    fields = list(dict.fromkeys(key for record in records for key in record))
    limits.check_shape(path, len(records), len(fields), limits.MOST_RECORD_CELLS)
    size = sum(
        len(value) for record in records for value in record.values() if isinstance(value, str)
    )
    within_limit(path, "bytes of text", size, limits.MOST_BYTES)  # shared fields count in each row
    columns = [
        pl.Series([as_cell(record.get(key)) for record in records], dtype=pl.String)
        for key in fields
    ]
    return name_columns(path, list(map(as_cell, fields)), columns, lines)
