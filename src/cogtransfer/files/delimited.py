"""Read CSV and its relatives, keeping each row's line number."""

import csv
import io
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import DECIMAL_COMMA, Table, list_rows, within_limit
from cogtransfer.files.formulas import unguard
from cogtransfer.files.headers import (
    FIRST_ROWS,
    Layout,
    find_header,
    like_header,
    name_columns,
    named_header,
)
from cogtransfer.files.limits import LONGEST_LINE, MOST_BYTES, MOST_ROWS, check_shape
from cogtransfer.files.text import read_utf8

MARKS = ",\t;|"  # the separators other than a space
COMPACT_FROM = 5_000_000  # cells; past this, a column that repeats itself is kept as codes
PSITURK_START = re.compile(rb'[^,\n]{1,300},\d+,(\d+,"?\{|\d{13},("?\[|"""|[^,\n]*\n[^,\n]*:))')
PSITURK_HEADER = ["uniqueid", "current_trial", "dateTime", "trialdata"]  # which it leaves out
# Where exports were joined: a byte-order mark, or the last line of Gorilla's.
SEAM = re.compile(rb'^(\xef\xbb\xbf|"?END OF FILE"?[,;\t"]*$)', re.MULTILINE)

Row = tuple[int, list[str]]  # its first line, and its cells


def read_delimited(path: Path, compact: bool, layout: Layout | None) -> list[Table]:
    """One table or, for a lab's file with its `layout`, one for each header in it."""
    raw, notes = read_utf8(path, MOST_BYTES)
    if raw[:1000].count(b"\0") > 10:
        raise InputError(f"{path} is not a table. Save it as CSV, TSV, xlsx or Parquet.")
    if raw.startswith(b"*** Header Start ***"):
        raise InputError(
            f"{path} is an E-Prime log, not a table. Open its .edat file in E-DataAid, export it "
            "as tab-delimited text, and import that."
        )
    raw = SEAM.sub(b"", raw) if layout else raw
    n_lines = raw.count(b"\n") + (not raw.endswith(b"\n"))
    within_limit(path, "rows", n_lines - 1, MOST_ROWS)
    separator, titles, sample, skipped = _layout(path, raw, layout or Layout(), notes)
    check_shape(path, n_lines - skipped, len(titles))
    commas = any(re.match(DECIMAL_COMMA, cell) for row in sample for cell in row if "," in cell)

    def body() -> Iterator[Row]:
        return (row for row in _rows(path, raw, separator, True) if row[0] > skipped and row[1])

    def named(titles: list[str], frame: pl.DataFrame, lines: Integers) -> Table:
        columns = frame.get_columns()
        if has_guards:
            columns = [unguard(each.cast(pl.String)).cast(each.dtype) for each in columns]
            titles = unguard(pl.Series(titles)).to_list()
        table = name_columns(path, titles, columns, lines)
        return replace(table, continental=separator == ";" or commas, notes=notes)

    has_guards, is_header = b"'" in raw, like_header(titles)
    if later := {line: cells for line, cells in body() if is_header(cells)} if layout else {}:
        starts, headers, tables = list(later), [titles, *later.values()], []
        check_shape(path, n_lines, max(map(len, headers)))
        rows = (row for row in body() if row[0] not in later)
        for export, own in groupby(rows, lambda row: bisect(starts, row[0])):
            schema = _schema(headers[export])
            tables.append(named(headers[export], *_read_any(path, own, separator, schema, notes)))
        return tables or [named(titles, *_read_any(path, [], separator, _schema(titles), notes))]
    schema = _schema(titles)
    if compact and n_lines * len(titles) > COMPACT_FROM:
        for index in range(len(titles)):
            if 4 * len({tuple(row[index : index + 1]) for row in sample}) < len(sample):
                schema[str(index)] = pl.Categorical()
    frame = _read_regular(raw, separator, skipped, n_lines, schema)
    if frame is None:
        return [named(titles, *_read_any(path, body(), separator, schema, notes))]
    return [named(titles, frame, np.arange(skipped, n_lines, dtype=np.int32) + 1)]


def _schema(titles: list[str]) -> pl.Schema:
    return pl.Schema({str(index): pl.String() for index in range(len(titles))})


def _rows(path: Path, raw: bytes, separator: str, strict: bool) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        file = io.BytesIO(raw)
        while line := file.readline(LONGEST_LINE + 1):
            if len(line) > LONGEST_LINE:
                raise InputError(f"{path} has a line past the limit of {LONGEST_LINE:,} bytes.")
            yield line.decode()

    csv.field_size_limit(max(LONGEST_LINE, csv.field_size_limit()))
    # A cell of one space may be the space bar, so spaces are skipped only where they must be.
    padded = separator == " " or not strict or _quotes_after_spaces(raw, separator)
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=padded, strict=strict)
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


def _quotes_after_spaces(raw: bytes, separator: str) -> bool:
    return b' "' in raw and bool(re.search(f'[\n{re.escape(separator)}] +"'.encode(), raw))


def _layout(
    path: Path, raw: bytes, stated: Layout, notes: list[str]
) -> tuple[str, list[str], list[list[str]], int]:
    """The separator, the column titles, the first rows of data, and the lines before those."""
    if PSITURK_START.match(raw) and not stated.header:
        return ",", PSITURK_HEADER, [], 0
    tried = {
        each: list(islice(_rows(path, raw, each, strict=False), FIRST_ROWS))
        for each in stated.separator or f"{MARKS} "
    }
    separator = stated.separator or _separator(path, tried, notes)
    lines, rows = [line for line, _ in tried[separator]], [row for _, row in tried[separator]]
    found, first = find_header(path, rows, lines, stated.header, notes)
    titles, sample = [title or "" for title in found], [row for row in rows[first:] if row]
    numbered = {row[0] for row in sample if len(row) == len(titles) + 1 and row[0].isdigit()}
    if len(numbered) == len(sample) > 1 and any(row[-1] for row in sample):
        titles = ["", *titles]  # R's write.table gives its row names no title
    skipped = lines[first - 1] + "".join(rows[first - 1]).count("\n") if first else 0
    return separator, titles, sample, skipped


def _separator(path: Path, tried: dict[str, list[Row]], notes: list[str]) -> str:
    """The true separator gives many rows the same width. (csv.Sniffer fails below a title.)"""
    split = {each: [row for _, row in rows if len(row) > 1] for each, rows in tried.items()}
    count, width = {}, {}
    for each, rows in split.items():
        [(width[each], count[each])] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
    named = {each: named_header(split[each]) is not None for each in MARKS}
    best, rival, *_ = sorted(
        MARKS, key=lambda each: (named[each], count[each], width[each]), reverse=True
    )
    # Titles and text have spaces in them, so a space has to do better in every way.
    if not named[best] and count[" "] > len(split[best]) and width[" "] > width[best]:
        return " "
    if not named[best] and count[rival] == count[best] > 0:
        notes.append(
            f"{path} was split at {best!r}, though {rival!r} would do too. A mapping for `import` "
            "can give the separator under [file]."
        )
    return best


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
    path: Path, given: Iterable[Row], separator: str, schema: pl.Schema, notes: list[str]
) -> tuple[pl.DataFrame, Integers]:
    width, short = len(schema), []
    parts, lines = [pl.DataFrame(schema=schema)], [np.empty(0, np.int32)]
    rows = iter(given)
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
