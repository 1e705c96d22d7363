"""Read CSV and its relatives, keeping each row's line number."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from cogtransfer.engine.arrays import Integers
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.table import DECIMAL_COMMA, Table, list_rows, within_limit
from cogtransfer.files.formulas import unguard
from cogtransfer.files.headers import FIRST_ROWS, find_header, name_columns, named_header
from cogtransfer.files.limits import LONGEST_LINE, MOST_BYTES, MOST_ROWS, check_shape
from cogtransfer.files.text import read_utf8

SEPARATORS = ",\t;| "
COMPACT_FROM = 5_000_000  # cells; past this, a column that repeats itself is kept as codes
PSITURK_START = re.compile(rb'[^,\n]{1,300},\d+,\d+,"?\{')
PSITURK_HEADER = ["uniqueid", "current_trial", "dateTime", "trialdata"]  # which it leaves out

Row = tuple[int, list[str]]  # its first line, and its cells


def read_delimited(path: Path, compact: bool) -> Table:
    raw, notes = read_utf8(path, MOST_BYTES)
    n_lines = raw.count(b"\n") + (not raw.endswith(b"\n"))
    within_limit(path, "rows", n_lines - 1, MOST_ROWS)
    if raw[:1000].count(b"\0") > 10:
        raise InputError(f"{path} is not a table. Save it as CSV, TSV, xlsx or Parquet.")
    separator, titles, sample, skipped = _layout(path, raw)
    check_shape(path, n_lines - skipped, len(titles))
    schema = pl.Schema({str(index): pl.String() for index in range(len(titles))})
    if compact and n_lines * len(titles) > COMPACT_FROM:
        for index in range(len(titles)):
            if 4 * len({tuple(row[index : index + 1]) for row in sample}) < len(sample):
                schema[str(index)] = pl.Categorical()
    frame = _read_regular(raw, separator, skipped, n_lines, schema)
    if frame is None:
        frame, lines = _read_any(path, raw, separator, skipped, schema, notes)
    else:
        lines = np.arange(skipped, n_lines, dtype=np.int32) + 1
    columns = frame.get_columns()
    if b"'" in raw:
        columns = [unguard(each.cast(pl.String)).cast(each.dtype) for each in columns]
        titles = unguard(pl.Series(titles)).to_list()
    commas = any(re.match(DECIMAL_COMMA, cell) for row in sample for cell in row if "," in cell)
    table = name_columns(path, titles, columns, lines)
    return replace(table, continental=separator == ";" or commas, notes=notes)


def _rows(path: Path, raw: bytes, separator: str, strict: bool) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        file = io.BytesIO(raw)
        while line := file.readline(LONGEST_LINE + 1):
            if len(line) > LONGEST_LINE:
                raise InputError(f"{path} has a line past the limit of {LONGEST_LINE:,} bytes.")
            yield line.decode()

    csv.field_size_limit(max(LONGEST_LINE, csv.field_size_limit()))
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=strict)
    first = 1
    try:
        for cells in reader:
            yield first, cells
            first = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, row {first}: a quoted cell does not end as it should ({error}). Close the "
            'quote, and write one inside a cell as "".'
        ) from error


def _layout(path: Path, raw: bytes) -> tuple[str, list[str], list[list[str]], int]:
    """The separator, the column titles, the first rows of data, and the lines before those."""
    tried = {}
    for separator in SEPARATORS:
        tried[separator] = list(islice(_rows(path, raw, separator, strict=False), FIRST_ROWS))
        if named_header([cells for _, cells in tried[separator] if len(cells) > 1]) is not None:
            break
    else:
        separator = max(SEPARATORS, key=lambda each: _regularity(each, tried[each]))
    lines, rows = [line for line, _ in tried[separator]], [row for _, row in tried[separator]]
    if PSITURK_START.match(raw):
        return ",", PSITURK_HEADER, [], 0
    header = find_header(path, rows, lines)
    titles, sample = rows[header], [row for row in rows[header + 1 :] if row]
    numbered = {row[0] for row in sample if len(row) == len(titles) + 1 and row[0].isdigit()}
    if len(numbered) == len(sample) > 1 and any(row[-1] for row in sample):
        titles = ["", *titles]  # R's write.table gives its row names no title
    return separator, titles, sample, lines[header] + sum(cell.count("\n") for cell in titles)


def _regularity(separator: str, rows: list[Row]) -> tuple[bool, int, int]:
    """The true separator gives many rows the same width. A space is the last resort."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    return separator != " " and 2 * count > len(rows), count, width


def _read_regular(
    raw: bytes, separator: str, skipped: int, n_lines: int, schema: pl.Schema
) -> pl.DataFrame | None:
    """The fast way, if each line is one whole row with no quotes."""
    file = io.BytesIO(raw)
    start = sum(map(len, islice(file, skipped)))
    expected = (n_lines - skipped) * (len(schema) - 1)
    if raw.find(b'"', start) >= 0 or raw.count(separator.encode(), start) != expected:
        return None
    with suppress(pl.exceptions.PolarsError, OSError):
        frame = pl.read_csv(
            raw,
            has_header=False,
            separator=separator,
            quote_char=None,
            skip_lines=skipped,
            schema=schema,
        )
        if len(frame) == n_lines - skipped and separator != " ":
            return frame
    return None


def _read_any(
    path: Path, raw: bytes, separator: str, skipped: int, schema: pl.Schema, notes: list[str]
) -> tuple[pl.DataFrame, Integers]:
    width, short = len(schema), []
    parts, lines = [pl.DataFrame(schema=schema)], [np.empty(0, np.int32)]
    rows = (row for row in _rows(path, raw, separator, strict=True) if row[0] > skipped and row[1])
    while batch := list(islice(rows, 1 + 200_000 // width)):
        for line, cells in batch:
            if len(cells) == width:
                continue
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{path}, row {line}: {len(cells)} cells under a header of {width}. Put "
                    f"quotes around a cell that holds {separator!r}, or name the extra column."
                )
            if len(cells) < width and "".join(cells).strip():
                short.append(line)
            cells[:] = cells[:width] + [""] * (width - len(cells))
        columns = zip(*(cells for _, cells in batch), strict=True)
        part = pl.DataFrame(
            [list(each) for each in columns], dict.fromkeys(schema, pl.String), orient="col"
        )
        parts.append(part.select(pl.all().replace("", None)).cast(schema))
        lines.append(np.array([line for line, _ in batch], np.int32))
    if short:
        notes.append(
            f"{path}, {list_rows(np.array(short))}: fewer cells than the header has. The last "
            "ones were taken as empty; check that none is missing from the middle."
        )
    return pl.concat(parts), np.concatenate(lines)
