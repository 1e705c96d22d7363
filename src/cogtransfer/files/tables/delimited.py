"""Read CSV and its relatives, keeping each row's line number."""

import csv
import io
import re
from array import array
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import DECIMAL_COMMA, Table, list_rows, within_limit
from cogtransfer.files import limits
from cogtransfer.files.tables import headers
from cogtransfer.files.tables.formula_guard import unguard
from cogtransfer.files.text import read_utf8

SEPARATORS = ",\t;|"  # the separators other than a space
COMPACT_FROM = 5_000_000  # cells; past this, a column that repeats itself is kept as codes
BATCH_CELLS = 200_000  # held as Python's strings at one time, which take much more room
PSITURK_START = re.compile(rb'[^,\n]{1,300},\d+,(\d+,"?\{|\d{13},("?\[|"""|[^,\n]*\n[^,\n]*:))')
PSITURK_HEADER = ["uniqueid", "current_trial", "dateTime", "trialdata"]  # which it leaves out
# Where exports were joined: a byte-order mark, or the last line of Gorilla's.
SEAM = re.compile(rb'^(\xef\xbb\xbf|"?END OF FILE"?[,;\t"]*$)', re.MULTILINE)

Row = tuple[int, list[str]]  # its first line, and its cells


def read_delimited(path: Path, compact: bool, layout: headers.Layout | None) -> list[Table]:
    """One table or, for a lab's file with its `layout`, one for each header in it.

    With `compact`, the repetitive columns of a large table are kept as codes, to save memory.
    """
    raw, notes = read_utf8(path, limits.MOST_BYTES)
    if raw.startswith(b"*** Header Start ***"):
        raise InputError(
            f"{path} is an E-Prime log, not a table. Open its .edat file in E-DataAid, export it "
            "as tab-delimited text, and import that."
        )
    raw = SEAM.sub(b"", raw) if layout else raw
    n_lines = raw.count(b"\n") + (not raw.endswith(b"\n"))
    within_limit(path, "rows", n_lines - 1, limits.MOST_ROWS)
    if max(map(len, io.BytesIO(raw)), default=0) > limits.LONGEST_LINE:
        raise InputError(f"{path} has a line past the limit of {limits.LONGEST_LINE:,} bytes.")
    separator, titles, sample, skipped = _find_layout(path, raw, layout or headers.Layout(), notes)
    limits.check_shape(path, n_lines - skipped, len(titles))
    has_commas = any(re.match(DECIMAL_COMMA, cell) for row in sample for cell in row if "," in cell)
    has_guards, is_header = b"'" in raw, headers.like_header(titles)

    def body() -> Iterator[Row]:
        rows = _split_rows(path, raw, separator, strict=True)
        return ((line, cells) for line, cells in rows if line > skipped and cells)

    def from_rows(titles: list[str], rows: Iterable[Row], schema: pl.Schema) -> Table:
        return table_of(titles, *_make_frame(path, rows, separator, schema, notes))

    def table_of(titles: list[str], frame: pl.DataFrame, lines: Integers) -> Table:
        columns = frame.get_columns()
        if has_guards:
            titles, columns = unguard(pl.Series(titles)).to_list(), list(map(unguard, columns))
        table = headers.name_columns(path, titles, columns, lines)
        return replace(table, continental=separator == ";" or has_commas, notes=notes)

    later_headers = {line: cells for line, cells in body() if is_header(cells)} if layout else {}
    if later_headers:
        starts, exports = list(later_headers), [titles, *later_headers.values()]
        limits.check_shape(path, n_lines, max(map(len, exports)))
        rows = ((line, cells) for line, cells in body() if line not in later_headers)
        tables = [
            from_rows(exports[export], export_rows, _schema(exports[export]))
            for export, export_rows in groupby(rows, lambda row: bisect(starts, row[0]))
        ]
        return tables or [from_rows(titles, [], _schema(titles))]
    schema = _schema(titles, sample if compact and n_lines * len(titles) > COMPACT_FROM else [])
    if (plain := _read_plain(raw, separator, skipped, n_lines, schema)) is not None:
        return [table_of(titles, plain, np.arange(skipped, n_lines, dtype=np.int32) + 1)]
    return [from_rows(titles, body(), schema)]


def _read_plain(
    raw: bytes, separator: str, skipped: int, n_lines: int, schema: pl.Schema
) -> pl.DataFrame | None:
    """The rows, if each line is one whole row with no quotes.

    Polars is many times faster than the csv module, but does not say which line a row was on.
    """
    start = sum(map(len, islice(io.BytesIO(raw), skipped)))
    is_whole = raw.count(separator.encode(), start) == (n_lines - skipped) * (len(schema) - 1)
    if separator == " " or raw.find(b'"', start) >= 0 or not is_whole:
        return None
    with suppress(pl.exceptions.PolarsError, OSError):  # the csv module will name the row
        frame = pl.read_csv(
            raw,
            has_header=False,
            separator=separator,
            skip_lines=skipped,
            schema=schema,
            quote_char=None,
        )
        return frame if len(frame) == n_lines - skipped else None
    return None


def _schema(titles: list[str], sample: Sequence[list[str]] = ()) -> pl.Schema:
    """Each column as text, or as codes if under a quarter of its `sample` is distinct."""
    schema = pl.Schema()
    for index in range(len(titles)):
        distinct = {row[index] for row in sample if index < len(row)}
        schema[str(index)] = pl.Categorical() if len(distinct) < len(sample) / 4 else pl.String()
    return schema


def _split_rows(path: Path, raw: bytes, separator: str, strict: bool) -> Iterator[Row]:
    """Split the text into rows. If `strict`, a quote that does not close is refused."""
    lines = map(bytes.decode, io.BytesIO(raw))
    csv.field_size_limit(max(limits.LONGEST_LINE, csv.field_size_limit()))
    # A cell of one space may be the space bar, so spaces are skipped only where they must be.
    padded = separator == " " or not strict or _quotes_after_spaces(raw, separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)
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


def _find_layout(
    path: Path, raw: bytes, stated: headers.Layout, notes: list[str]
) -> tuple[str, list[str], list[list[str]], int]:
    """The separator, the column titles, the first rows of data, and the lines before those."""
    if PSITURK_START.match(raw) and not stated.header:
        return ",", PSITURK_HEADER, [], 0
    rows_by_separator = {
        candidate: list(islice(_split_rows(path, raw, candidate, strict=False), headers.FIRST_ROWS))
        for candidate in stated.separator or f"{SEPARATORS} "
    }
    separator = stated.separator or _guess_separator(path, rows_by_separator, notes)
    lines = [line for line, _ in rows_by_separator[separator]]
    rows = [row for _, row in rows_by_separator[separator]]
    header, first = headers.find_header(path, rows, lines, stated.header, notes)
    titles, sample = [title or "" for title in header], [row for row in rows[first:] if row]
    numbered = {row[0] for row in sample if len(row) == len(titles) + 1 and row[0].isdigit()}
    if len(numbered) == len(sample) > 1 and any(row[-1] for row in sample):
        titles = ["", *titles]  # R's write.table gives its row names no title
    skipped = lines[first - 1] + "".join(rows[first - 1]).count("\n") if first else 0
    return separator, titles, sample, skipped


def _guess_separator(path: Path, rows_by_separator: dict[str, list[Row]], notes: list[str]) -> str:
    """The true separator gives many rows the same width. (csv.Sniffer fails below a title.)"""
    split = {
        mark: [row for _, row in rows if len(row) > 1] for mark, rows in rows_by_separator.items()
    }
    count, width = {}, {}
    for mark, rows in split.items():
        [(width[mark], count[mark])] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
    has_header = {mark: headers.named_header(split[mark]) is not None for mark in SEPARATORS}
    best, rival, *_ = sorted(
        SEPARATORS, key=lambda mark: (has_header[mark], count[mark], width[mark]), reverse=True
    )
    # Titles and text have spaces in them, so a space has to do better in every way.
    if not has_header[best] and count[" "] > len(split[best]) and width[" "] > width[best]:
        return " "
    if not has_header[best] and count[rival] == count[best] > 0:
        notes.append(
            f"{path} was split at {best!r}, though {rival!r} would do too. A mapping for `import` "
            "can give the separator under [file]."
        )
    return best


def _make_frame(
    path: Path, rows: Iterable[Row], separator: str, schema: pl.Schema, notes: list[str]
) -> tuple[pl.DataFrame, Integers]:
    """The rows as a frame, with their lines. A row with too few cells is filled, with a note."""
    width, short = len(schema), []
    parts, lines = [], array("i")
    batch: list[str] = []  # row after row

    def store_batch() -> None:
        columns = {name: batch[index::width] for index, name in enumerate(schema)}
        part = pl.DataFrame(columns, dict.fromkeys(schema, pl.String))
        parts.append(part.select(pl.all().replace("", None)).cast(schema))
        batch.clear()

    for line, cells in rows:
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{path}, row {line}: {len(cells)} cells under a header of {width}. Put "
                    f"quotes around a cell that holds {separator!r}, or name the extra column."
                )
            if len(cells) < width and "".join(cells).strip():
                short.append(line)
            cells[:] = cells[:width] + [""] * (width - len(cells))
        lines.append(line)
        batch.extend(cells)
        if len(batch) >= BATCH_CELLS:
            store_batch()
    store_batch()
    if short:
        notes.append(
            f"{path}, {list_rows(np.array(short))}: fewer cells than the header has. The last "
            "ones were taken as empty; check that none is missing from the middle."
        )
    return pl.concat(parts), np.array(lines)
