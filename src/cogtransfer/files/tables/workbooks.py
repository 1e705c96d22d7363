"""Read the table in an .xlsx workbook."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.table import Table, within_limit
from cogtransfer.files import limits
from cogtransfer.files.isolation import read_isolated
from cogtransfer.files.tables import headers

# Excel's spelling of fastexcel's errors, where it is not like #REF! for Ref.
ERROR_SPELLINGS = {"Div0": "#DIV/0!", "Name": "#NAME?"}


def read_workbook(path: Path, layout: headers.Layout | None) -> list[Table]:
    """One table or, for a lab's file with its `layout`, one for each header on the sheet."""
    # fastexcel fills in the rectangle around a sheet's cells before it tells their number.
    too_large = (
        f"{path} does not fit in memory. A stray cell far from the table can give it too many "
        f"cells, and the limit is {limits.MOST_SHEET_CELLS:,}. Copy the table to a new file."
    )
    with limits.refusing_damage(path, ".xlsx workbook", "Save the table as .xlsx or .csv."):
        sheets = read_isolated(_read_sheets, path, too_large)
    stated, notes = layout or headers.Layout(), list[str]()
    cells = sheets[_choose_sheet(path, sheets, stated.table)]
    lines, top = np.arange(len(cells)) + 1, cells.head(headers.FIRST_ROWS).rows()
    titles, first = headers.find_header(path, top, range(1, len(top) + 1), stated.header, notes)
    exports = {first: titles}  # by the index of their first row of data
    if layout:
        is_header = headers.like_header(titles)
        rows = enumerate(cells[first:].iter_rows(), first)
        exports |= {index + 1: list(row) for index, row in rows if is_header(row)}
    stops = [start - 1 for start in exports if start != first] + [len(cells)]
    tables = []
    for (start, titles), stop in zip(exports.items(), stops, strict=True):
        table = headers.name_columns(path, titles, list(cells[start:stop]), lines[start:stop])
        tables.append(replace(table, notes=notes))
    return tables


def _choose_sheet(path: Path, sheets: dict[str, pl.DataFrame], wanted: str | None) -> str:
    """The `wanted` sheet, or the one with a participant column, or else the only one."""
    if not sheets:
        raise headers.EmptyFileError(f"{path} is empty.")
    if wanted:
        require_known(str(path), "sheet", [wanted], sheets)
        return wanted
    tops = {name: cells.head(headers.FIRST_ROWS).rows() for name, cells in sheets.items()}
    names = [name for name in tops if headers.named_header(tops[name]) is not None] or list(tops)
    if len(names) > 1:
        raise InputError(
            f"{path} has tables on the sheets {', '.join(names[:10])}. Put all the rows on one "
            "sheet, or save the right one as a file of its own. A mapping for `import` can name "
            'it under [file], as table = "…".'
        )
    return names[0]


def _read_sheets(path: Path) -> dict[str, pl.DataFrame]:
    """Every cell as text, for each sheet that has any."""
    with zipfile.ZipFile(path) as archive:
        archive.getinfo("xl/workbook.xml")  # fastexcel would try other formats too
        unpacked = sum(member.file_size for member in archive.infolist())
    within_limit(path, "bytes when unpacked", unpacked, limits.MOST_WORKBOOK_BYTES)
    book, sheets, n_cells, n_bytes = fastexcel.read_excel(path.read_bytes()), {}, 0, 0
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if not sheet.width:
            continue
        first_column = sheet.selected_columns[0].absolute_index
        n_cells += sheet.height * (first_column + sheet.width)
        within_limit(path, "cells", n_cells, limits.MOST_SHEET_CELLS)
        limits.check_shape(path, sheet.height, first_column + sheet.width)
        texts, errors = sheet.to_arrow_with_errors()
        n_bytes += texts.nbytes  # the file holds a repeated text only once
        within_limit(path, "bytes when unpacked", n_bytes, limits.MOST_WORKBOOK_BYTES)
        for error in errors.errors if errors else []:
            _refuse_error(path, error, first_column)
        numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float")
        sheets[name] = pl.DataFrame(map(_unrounded, pl.DataFrame(texts), pl.DataFrame(numbers)))
    return sheets


def _refuse_error(path: Path, error: fastexcel.CellError, first_column: int) -> None:
    """Refuse a cell like #REF!, which would be read as a missed trial. #N/A is allowed."""
    kind = re.sub(r".*Error\((\w+)\).*", r"\1", error.detail)
    if kind != "NA":
        row, column = error.position
        raise InputError(
            f"{path}, row {row + 1}, column {first_column + column + 1}: "
            f"{ERROR_SPELLINGS.get(kind, f'#{kind.upper()}!')} is a spreadsheet's error. Put the "
            "value back."
        )


def _unrounded(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """The cells as text, with the digits that fastexcel rounds off restored from `numbers`."""
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(is_rounded, texts)
