"""Read the table in an .xlsx workbook."""

import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

import fastexcel
import numpy as np
import polars as pl

from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.table import Table, within_limit
from cogtransfer.files.headers import (
    FIRST_ROWS,
    EmptyFileError,
    Layout,
    find_header,
    like_header,
    name_columns,
    named_header,
)
from cogtransfer.files.limits import (
    MOST_FILES,
    MOST_SHEET_CELLS,
    MOST_WORKBOOK_BYTES,
    check_shape,
)

DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    fastexcel.FastExcelError,
    pl.exceptions.PanicException,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    ValueError,
)


def read_workbook(path: Path, layout: Layout | None) -> list[Table]:
    """One table or, for a lab's file with its `layout`, one for each header on the sheet."""
    try:
        _Survey(path).run()
        book = fastexcel.read_excel(path.read_bytes())
        sheets = {name: _cells(book, name) for name in book.sheet_names}
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{path} is not a readable .xlsx workbook ({str(error)[:100]}). Save the table as "
            ".xlsx or .csv."
        ) from error
    tops = {name: cells.head(FIRST_ROWS).rows() for name, cells in sheets.items() if len(cells)}
    names = [name for name, top in tops.items() if named_header(top) is not None] or list(tops)
    if not names:
        raise EmptyFileError(f"{path} is empty.")
    stated = layout or Layout()
    if stated.table:
        require_known(str(path), "sheet", names := [stated.table], tops)
    if len(names) > 1:
        raise InputError(
            f"{path} has tables on the sheets {', '.join(names[:10])}. Put all the rows on one "
            "sheet, or save the right one as a file of its own. A mapping for `import` can name "
            'it under [file], as table = "…".'
        )
    cells, notes = sheets[names[0]], list[str]()
    lines = np.arange(len(cells)) + 1
    titles, first = find_header(
        path, tops[names[0]], range(1, FIRST_ROWS + 1), stated.header, notes
    )
    is_header = like_header(titles)
    rows = enumerate(cells[first:].iter_rows(), first) if layout else ()
    later = {index: row for index, row in rows if is_header(row)}
    starts, stops = [first, *(index + 1 for index in later)], [*later, len(cells)]
    return [
        replace(name_columns(path, own, cells[a:b].get_columns(), lines[a:b]), notes=notes)
        for own, a, b in zip([titles, *later.values()], starts, stops, strict=True)
    ]


def _cells(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """Every cell as text. The library rounds numbers as it spells them, so we spell those."""
    spelled = pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string"))
    exact = pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float"))
    columns = []
    for text, number in zip(spelled, exact, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, text))
    return pl.DataFrame(columns)


class _Survey:
    """Measure a workbook in a stream, since a small one can unpack to any size.

    A sheet is loaded as a full rectangle, and each use of a shared text is a copy of it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.shared: list[int] = []  # the length of each shared text
        self.spent = self.area = 0

    def run(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            members = archive.infolist()
            within_limit(self.path, "parts", len(members), MOST_FILES)
            self._spend(sum(member.file_size for member in members))
            archive.getinfo("xl/workbook.xml")
            for member in sorted(members, key=lambda each: "sharedStrings" not in each.filename):
                with archive.open(member) as file:
                    if member.filename.lower().endswith((".xml", ".rels")):
                        self._scan(file)

    def _spend(self, size: int) -> None:
        self.spent += size
        within_limit(self.path, "bytes or more when unpacked", self.spent, MOST_WORKBOOK_BYTES)

    def _scan(self, file: IO[bytes]) -> None:
        self.row = self.column = self.rows = self.columns = 0
        self.tag = self.kind = ""
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self._open, self._text
        parser.StartDoctypeDeclHandler = self._doctype
        parser.ParseFile(file)
        self.area += self.rows * self.columns
        within_limit(self.path, "cells", self.area, MOST_SHEET_CELLS)

    def _doctype(self, *_: Any) -> None:
        raise ValueError("it declares XML entities")

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        self.tag = name.rpartition(" ")[2]
        if self.tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif self.tag == "c":
            self.kind, self.column = attributes.get("t", ""), self.column + 1
            if place := re.fullmatch(r"([A-Z]{1,9})(\d+)", attributes.get("r", "").upper()):
                self.row, self.column = int(place[2]), 0
                for letter in place[1]:
                    self.column = self.column * 26 + ord(letter) - ord("A") + 1
        elif self.tag in ("v", "is") and (self.row > self.rows or self.column > self.columns):
            self.rows, self.columns = max(self.rows, self.row), max(self.columns, self.column)
            check_shape(self.path, self.rows, self.columns, MOST_SHEET_CELLS)
        elif self.tag == "si":
            self.shared.append(0)
        elif self.tag == "sst":
            within_limit(
                self.path, "texts", int(attributes.get("uniqueCount", 0)), MOST_SHEET_CELLS
            )

    def _text(self, text: str) -> None:
        if self.tag == "t" and self.shared and not self.row:
            self.shared[-1] += len(text)
        elif self.tag == "v" and self.kind == "s" and text.strip():
            self._spend(self.shared[int(text)])
        elif self.tag == "v" and self.kind == "e" and text.strip() not in ("", "#N/A"):
            # The library would give an empty cell, which means something here.
            raise InputError(
                f"{self.path}, row {self.row}, column {self.column}: {text[:20]} is a "
                "spreadsheet's error. Put the value back."
            )
