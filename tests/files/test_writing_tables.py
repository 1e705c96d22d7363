import subprocess
import sys
import zipfile

import polars as pl
import pytest
from files.samples import BANDIT, save

from cogtransfer import InputError
from cogtransfer.files.tables import writing
from cogtransfer.files.tables.reading import read_table
from cogtransfer.files.tables.writing import csv_bytes, write_table

SUFFIXES = [".csv", ".tsv", ".parquet", ".xlsx"]
TEXTS = [
    "=1+1",
    "@a",
    "+a",
    "-a",
    "-1.5",
    "'=a",
    "''-1",
    "'a",
    "007",
    "7",
    "1.50",
    'a,"b"\n\tc',
    "é",
]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_and_numbers_read_back_as_they_were(tmp_path, suffix):
    frame = pl.DataFrame({"participant": TEXTS, "=sum": 0.1234567890123})
    write_table([frame[:5], frame[5:]], path := tmp_path / f"a{suffix}")
    table = read_table(path)
    assert table.frame["participant"].to_list() == TEXTS
    assert table.numbers("sum").to_list() == [0.1234567890123] * len(TEXTS)
    assert table.titles["sum"] == "=sum"
    assert list(tmp_path.iterdir()) == [path]


def test_no_text_becomes_a_formula(tmp_path):
    frame = pl.DataFrame({"@a": ["=1+1", "-2", "-2+3", "\t=1", "a=b"]})
    assert csv_bytes(frame) == b"'@a\n'=1+1\n-2\n'-2+3\n'\t=1\na=b\n"
    write_table([frame], tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml")
    assert b"<t>=1+1</t>" in sheet
    assert b"<f>" not in sheet


def test_an_unknown_suffix_is_refused_before_the_input_is_read(cli, tmp_path):
    status, printed = cli("replay", tmp_path / "absent.csv", "--out", tmp_path / "out.json")
    assert status == 2
    assert ".csv, .tsv, .parquet, .xlsx" in printed


def test_a_table_too_long_for_a_sheet_is_refused_not_cut(tmp_path):
    with pytest.raises(InputError, match="1,048,576 rows"):
        write_table([pl.DataFrame({"a": range(writing.SHEET_ROWS)})], tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interruption_leaves_the_earlier_table(tmp_path, suffix):
    def parts():
        yield pl.DataFrame({"a": [1]})
        raise KeyboardInterrupt

    path = save(tmp_path, "earlier", f"a{suffix}")
    with pytest.raises(KeyboardInterrupt):
        write_table(parts(), path)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


FULL_DISK = """
import resource, sys
from cogtransfer.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
for out in sys.argv[4:]:
    print(main(["import", sys.argv[2], "--mapping", sys.argv[3], "--out", out]))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_leaves_the_earlier_table(tmp_path):
    """A limit on file size stands in for the full disk."""
    fields = "".join(f'{name} = "{name}"\n' for name in BANDIT.split()[0].split(","))
    inputs = [save(tmp_path, BANDIT), save(tmp_path, f"[columns]\n{fields}", "mapping.toml")]
    outs = [save(tmp_path, "earlier", f"out/a{suffix}") for suffix in SUFFIXES]
    command = [sys.executable, "-B", "-c", FULL_DISK, "100", *inputs, *outs]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["1"] * len(outs)
    assert done.stderr.count("Earlier results are unchanged") == len(outs)
    assert "Traceback" not in done.stderr
    assert {path: path.read_text() for path in (tmp_path / "out").iterdir()} == dict.fromkeys(
        outs, "earlier"
    )
