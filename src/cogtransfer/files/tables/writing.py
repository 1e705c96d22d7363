"""Write a table as CSV, TSV, Parquet or xlsx, part by part."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.files.atomic import atomic
from cogtransfer.files.tables.formula_guard import guard

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1_048_576, 16_384, 32_767  # Excel's own limits
# Text that is saved as a number, since it reads back unchanged. 007 and 1.50 would not.
PLAIN_NUMBER = re.compile(r"(?=.{1,15}$)(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]{0,6}[1-9])")

Parts = Iterable[pl.DataFrame]


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: name the table with one of the endings {', '.join(_WRITERS)}.")


def write_table(parts: Parts, path: Path) -> None:
    """Stream parts with the same columns to one file, in the format that its suffix names."""
    check_table_name(path)
    with atomic(path) as draft:
        _WRITERS[path.suffix.lower()](parts, draft)


def csv_bytes(frame: pl.DataFrame) -> bytes:
    """What `write_table` would put in a .csv file."""
    buffer = io.BytesIO()
    _append_text([frame], buffer, ",")
    return buffer.getvalue()


def _append_text(parts: Parts, file: IO[bytes], separator: str) -> None:
    for index, part in enumerate(parts):
        titles = guard(pl.Series(part.columns, dtype=pl.String))
        guarded = pl.DataFrame(dict(zip(titles, map(guard, part), strict=True)))
        guarded.write_csv(file, include_header=index == 0, separator=separator)


def _write_text(parts: Parts, path: Path, separator: str) -> None:
    with path.open("wb") as file:
        _append_text(parts, file, separator)


def _write_parquet(parts: Parts, path: Path) -> None:
    # A column's type may widen from part to part, so they wait on disk until all are known.
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        pieces = []
        for index, part in enumerate(parts):
            piece, buffer = Path(folder, f"{index}.parquet"), io.BytesIO()
            part.write_parquet(buffer, compression="lz4")
            piece.write_bytes(buffer.getbuffer())
            pieces.append(pl.scan_parquet(piece, glob=False))
        try:
            pl.concat(pieces or [pl.LazyFrame()], how="vertical_relaxed").sink_parquet(path)
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise OSError(str(error)) from error


def _write_workbook(parts: Parts, path: Path) -> None:
    import xlsxwriter

    options = {
        "constant_memory": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "remove_timezone": True,
        "use_zip64": True,
    }
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        book = xlsxwriter.Workbook(path, options | {"tmpdir": folder})
        sheet = book.add_worksheet()
        for row, cells in enumerate(_sheet_rows(parts)):
            for column, cell in enumerate(cells):
                if not isinstance(cell, str):
                    sheet.write(row, column, cell)
                elif row and PLAIN_NUMBER.fullmatch(cell):
                    sheet.write_number(row, column, float(cell))
                else:
                    sheet.write_string(row, column, cell)  # never a formula or a link
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error


def _sheet_rows(parts: Parts) -> Iterator[Iterable[object]]:
    """The header and the rows. What a sheet would silently cut off is refused."""
    count = 1
    for index, part in enumerate(parts):
        count += len(part)
        lengths = [column.alias("").str.len_chars() for column in part if column.dtype == pl.String]
        too_long = any((length > SHEET_CELL).any() for length in lengths)
        if count > SHEET_ROWS or part.width > SHEET_COLUMNS or too_long:
            raise InputError(
                f"An .xlsx sheet holds {SHEET_ROWS:,} rows, {SHEET_COLUMNS:,} columns and "
                f"{SHEET_CELL:,} characters a cell. Write this table as .csv or .parquet."
            )
        if index == 0:
            yield part.columns
        yield from part.fill_nan(None).iter_rows()


_WRITERS: dict[str, Callable[[Parts, Path], None]] = {
    ".csv": partial(_write_text, separator=","),
    ".tsv": partial(_write_text, separator="\t"),
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
