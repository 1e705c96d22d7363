"""Read jsPsych, psiTurk and plain files as tables of text, one row a record."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.engine.arrays import Integers
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.people import natural_order
from cogtransfer.engine.table import Table, list_rows, within_limit
from cogtransfer.files.headers import name_columns
from cogtransfer.files.limits import (
    DEEPEST,
    MOST_BYTES,
    MOST_FILES,
    MOST_JSON_BYTES,
    MOST_JSON_VALUES,
    MOST_RECORD_CELLS,
    check_shape,
    too_deep,
)
from cogtransfer.files.reading import read_table
from cogtransfer.files.text import check_file, read_utf8

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".parquet", ".json", ".jsonl")

VALUE_START = re.compile(r"\S")

Record = dict[str, Any]


@dataclass(frozen=True)
class JsonTable(Table):
    """Its records are counted, since a JSON file is often one long line."""

    def place(self, lines: Integers) -> str:
        return f"{self.source}, {list_rows(lines, 'record')}"


def find_files(sources: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, and those in the folders that are of no kind that we read."""
    found: dict[Path, Path] = {}  # each once, however it was named
    passed: list[Path] = []
    for source in sources:
        if not source.is_dir():
            found[source.resolve()] = source
        for path in source.rglob("*") if source.is_dir() else ():
            within_limit(source, "files or more", len(found) + len(passed), MOST_FILES)
            hidden = any(part.startswith((".", "~$")) for part in path.relative_to(source).parts)
            if hidden or not path.is_file():
                continue
            if path.suffix.lower() in SUFFIXES:
                found[path.resolve()] = path
            else:
                passed.append(path)
    if not found:
        raise InputError(f"Nothing to import. Give files, or a folder of {', '.join(SUFFIXES)}.")
    by_name = {str(path).encode(errors="replace").decode(): path for path in found.values()}
    return [by_name[name] for name in natural_order(pl.Series(list(by_name)))], sorted(passed)


def read_records(path: Path) -> Table:
    """A list or an object in a record stays as JSON text in its cell."""
    start = check_file(path, MOST_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n")
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl") or (suffix != ".csv" and start.startswith((b"[", b"{"))):
        raw, notes = read_utf8(path, MOST_JSON_BYTES)
        records = list(_records(path, parse_json(path, raw.decode())))
        table = _tabulate(path, records, np.arange(len(records)) + 1)
        return JsonTable(**vars(replace(table, notes=notes)))
    table = read_table(path)
    packed = next((name for name in ("trialdata", "datastring") if name in table), None)
    if packed is None:
        return table
    # psiTurk keeps a record, or a whole session of them, as JSON in one cell.
    records, lines = [], []
    titles = [table.titles[name] for name in table.frame.columns]
    for line, cells in zip(table.lines, table.frame.iter_rows(), strict=True):
        row = dict(zip(titles, cells, strict=True))
        place = f"{path}, row {line}"
        inside = list(_records(place, parse_json(place, str(row.pop(table.titles[packed]) or ""))))
        records += [row | record for record in inside or [{}]]
        lines += [line] * max(1, len(inside))
        check_shape(path, len(records), len(records[-1]), MOST_RECORD_CELLS)
    return replace(_tabulate(path, records, np.array(lines, np.int64)), notes=table.notes)


def parse_json(source: object, text: str) -> list[Any]:
    """Each value in the text: one, or one a line."""
    within_limit(source, "JSON values", sum(map(text.count, ",[{\n")), MOST_JSON_VALUES)
    decoder, values, end = json.JSONDecoder(), [], 0
    try:
        while found := VALUE_START.search(text, end):
            value, end = decoder.raw_decode(text, found.start())
            values.append(value)
        if not too_deep(values, DEEPEST + 1):
            return values
    except RecursionError:
        pass
    except ValueError as error:
        raise InputError(f"{source} is not whole JSON: {error}. Save it again.") from error
    raise InputError(f"{source} is nested past the limit of {DEEPEST} levels.")


def spell(value: Any) -> str | None:
    """A value from JSON or TOML as the text of a cell."""
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _records(source: object, value: Any) -> Iterator[Record]:
    if isinstance(value, list):
        for each in value:
            yield from _records(source, each)
    elif not isinstance(value, dict):
        raise InputError(
            f"{source} has {str(value)[:40]!r} where a record should be. Records look like "
            '{"choice": 1, "reward": 0}.'
        )
    elif holder := next((key for key in ("data", "trials") if _holds_records(value, key)), None):
        shared = {key: each for key, each in value.items() if not isinstance(each, dict | list)}
        check_shape(source, len(value[holder]), len(shared), MOST_RECORD_CELLS)
        yield from (shared | record for record in _records(source, value[holder]))
    elif isinstance(value.get("trialdata"), dict):
        yield {key: each for key, each in value.items() if key != "trialdata"} | value["trialdata"]
    else:
        yield value


def _holds_records(value: Record, key: str) -> bool:
    inside = value.get(key)
    is_trial = "trial_type" in value  # jsPsych's, whose own data may be a list
    return (
        isinstance(inside, list) and not is_trial and all(isinstance(each, dict) for each in inside)
    )


def _tabulate(path: Path, records: Sequence[Record], lines: Integers) -> Table:
    fields = list(dict.fromkeys(key for record in records for key in record))
    check_shape(path, len(records), len(fields), MOST_RECORD_CELLS)
    size = sum(len(each) for record in records for each in record.values() if isinstance(each, str))
    within_limit(path, "bytes of text", size, MOST_BYTES)  # a session's fields are in each row
    columns = [
        pl.Series([spell(each.get(key)) for each in records], dtype=pl.String) for key in fields
    ]
    return name_columns(path, list(map(spell, fields)), columns, lines)
