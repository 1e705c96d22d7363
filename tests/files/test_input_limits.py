"""Small files that stand for huge ones are refused before the memory is spent."""

import io
import json
import os
import subprocess
import sys
import zipfile

import polars as pl
import pytest
import xlsxwriter
from files.samples import GRID, save

from cogtransfer import InputError
from cogtransfer.files.tables.reading import read_data

CAPPED = """
import json, resource, sys
from pathlib import Path
import cogtransfer
from cogtransfer.files.importing.formats.records import Source, read_records
resource.setrlimit(resource.RLIMIT_DATA, (1_200_000_000,) * 2)
said = {}
for path in Path(sys.argv[1]).iterdir():
    try:
        cogtransfer.load_design(path) if path.suffix == ".toml" else read_records(path, Source())
    except cogtransfer.InputError as error:
        said[path.name] = str(error)
print(json.dumps(said))
"""


def book(fill):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        fill(workbook.add_worksheet())
    return buffer


def padded_book():
    buffer = book(lambda sheet: sheet.write(0, 0, 1))
    with (
        zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as file,
    ):
        for _ in range(301):
            file.write(b" " * 1_000_000)
    return buffer.getvalue()


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer, statistics=False, row_group_size=len(frame))
    return buffer.getvalue()


def repeated(value, count, dtype=None):
    return parquet(pl.select(a=pl.repeat(value, count, dtype=dtype)))


BOMBS = {
    "rows.csv": (lambda: "a,b\n" + "\n" * 20_000_001, "rows, and the limit"),
    "columns.csv": (lambda: "a," * 10_001, "columns, and the limit"),
    "cells.csv": (lambda: "a," * 9000 + "\n1" * 30_000, "cells, and the limit"),
    "line.csv": (lambda: "a,b\n" + "," * 17_000_000, "line past the limit"),
    "padded.xlsx": (padded_book, "when unpacked"),
    "corners.xlsx": (
        lambda: book(lambda sheet: [sheet.write(at, 1) for at in ("A1", "NTP1048576")]).getvalue(),
        "cells, and the limit",
    ),
    "shared.xlsx": (
        lambda: book(lambda sheet: sheet.write_column(0, 0, ["a" * 32_000] * 10_000)).getvalue(),
        "when unpacked",
    ),
    "rows.parquet": (lambda: repeated(True, 20_000_001), "rows, and the limit"),
    "text.parquet": (lambda: repeated("a" * 100_000, 30_000, pl.Categorical), "bytes of text"),
    "dictionary.parquet": (lambda: repeated("a" * 100_000, 30_000), "bytes of text"),
    "deep.json": (lambda: "[" * 100_000, "nested past"),
    "deepish.json": (lambda: '{"a":' * 40 + "1" + "}" * 40, "nested past"),
    "values.json": (lambda: "[" + "[]," * 6_000_000, "JSON values"),
    "sparse.json": (
        lambda: json.dumps([{number: 1} for number in range(9000)]),
        "cells, and the limit",
    ),
    "session.json": (lambda: json.dumps({"a": "a" * 10**6, "data": [{}] * 3000}), "bytes of text"),
    "deep.toml": (lambda: "a = " + "[" * 100_000, "nested past"),
    "dotted.toml": (lambda: "a." * 200_000 + "a = 1", "nested past"),
    "long.toml": (lambda: "#" * 1_000_001, "bytes, and the limit"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_bombs_are_refused_under_a_cap_on_memory(tmp_path):
    for name, (make, _) in BOMBS.items():
        save(tmp_path, make(), name)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2_000_000_001)  # sparse, so it takes no room
    threads = {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}  # their stacks count too
    command = [sys.executable, "-c", CAPPED, tmp_path]
    said = json.loads(subprocess.check_output(command, env=os.environ | threads))
    assert "bytes, and the limit is 2,000,000,000" in said["huge.csv"]
    for name, (_, message) in BOMBS.items():
        assert message in said[name]


def bandit(rows=1, **columns):
    frame = pl.DataFrame(
        {"trial": range(rows), "participant": "p", "block": 1, "choice": 1, "reward": 0}
    )
    return frame.with_columns(pl.Series(name, list(cells)) for name, cells in columns.items())


def many_contexts():
    last = pl.read_csv(GRID.encode())[[2] * 61]
    return last.with_columns(trial=pl.int_range(61), context=pl.int_range(61))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bandit(option1_a="x", option65_a="y"), "65 options"),
        (lambda: bandit(choice=[10**9]), "at most 64 options"),
        (lambda: bandit(**{f"option2_d{number}": "x" for number in range(33)}), "33 dimensions"),
        (lambda: bandit(4097, option1_a=range(4097), option2_a=range(4097)), "4,097 features"),
        (lambda: bandit(65, stage=range(65)), "65 stages"),
        (many_contexts, "61 contexts"),
        (lambda: pl.read_csv(GRID.encode()).with_columns(x=10**6), "from 0 to 39"),
    ],
)
def test_a_task_past_a_limit_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        read_data(make())
