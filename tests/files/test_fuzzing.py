"""Damaged input is read or refused, and nothing else. FUZZ_ROUNDS=5000 makes a long run."""

import io
import json
import os
import random
import re
import zipfile
from collections import Counter

import polars as pl
import pytest
from files.samples import BANDIT, GRID, save
from files.test_design_files import BANDIT as BANDIT_DESIGN
from files.test_design_files import GRID as GRID_DESIGN
from files.test_importing import FORMATS, MAPPING, TRIALS, press, psiturk_session
from files.test_importing_drafts import PLATFORMS

import cogtransfer
from cogtransfer.files.tables.reading import read_data
from cogtransfer.files.tables.writing import write_table

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
WORDS = [
    *b"0 1 2 -1 65 1e400 nan 2.5 1,5 99999999999999999999 true null NA * ^a$ [] {} [[1]]".split(),
    *b'participant trial stage walls width keys press n_options option1_x from item "" "a"'.split(),
    *(bytes([byte]) for byte in b"\n\r\t\0\xff ,;\"'[]{}=.#"),
    "é²٣".encode(),
    b"\\ud800",
    b"",
]


def damaged(raw, chance):
    pieces = re.findall(rb"\w+|\W", raw)
    words = [index for index, piece in enumerate(pieces) if piece.isalnum()]
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.choice(words) if chance.random() < 0.7 else chance.randrange(len(pieces))
        pieces[at] = chance.choice(chance.choice([WORDS, WORDS, pieces]))
    raw = b"".join(pieces)
    return raw[: chance.randrange(len(raw))] if chance.random() < 0.05 else raw


def damaged_inside(raw, chance):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(raw)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, damaged(old.read(name), chance) if "sheet1" in name else old.read(name)
            )
    return buffer.getvalue()


def fuzz(path, read, damage=damaged, rounds=ROUNDS):
    raw, outcomes = path.read_bytes(), Counter()
    for seed in range(rounds):
        path.write_bytes(damage(raw, random.Random(seed)))
        try:
            read(path)
            outcomes["read"] += 1
        except cogtransfer.InputError:
            outcomes["refused"] += 1
        except BaseException as error:
            error.add_note(f"Seed {seed}: {path.read_bytes()[:2000]!r}")
            raise
    assert len(outcomes) == 2, "the damage should be neither always fatal nor always harmless"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("text", [BANDIT, GRID], ids=["bandit", "grid"])
def test_tables(tmp_path, text, suffix):
    write_table([pl.read_csv(text.encode())], path := tmp_path / f"table{suffix}")
    fuzz(path, read_data, damaged_inside if suffix == ".xlsx" else damaged)


def test_parquet(tmp_path):
    write_table([pl.read_csv(GRID.encode())], path := tmp_path / "table.parquet")
    whole = path.read_bytes()
    fuzz(path, read_data, rounds=ROUNDS // 4)
    path.write_bytes(damaged(whole, random.Random(809)))  # makes Polars 2.2 abort
    with pytest.raises(cogtransfer.InputError, match="not a readable Parquet file"):
        read_data(path)


@pytest.mark.parametrize("text", [BANDIT_DESIGN, GRID_DESIGN], ids=["bandit", "grid"])
def test_designs(tmp_path, text):
    fuzz(save(tmp_path, text, "design.toml"), cogtransfer.load_design)


def test_mappings(tmp_path):
    source = save(tmp_path, json.dumps(TRIALS), "sub-1.json")
    fuzz(save(tmp_path, MAPPING, "m.toml"), lambda path: cogtransfer.import_(source, path))


@pytest.mark.parametrize("name", ["jspsych.json", "trialdata.csv"])
def test_records(tmp_path, name):
    def read(path):
        cogtransfer.import_(path)
        cogtransfer.import_(path, mapping)

    mapping = save(tmp_path, MAPPING, "m.toml")
    fuzz(save(tmp_path, FORMATS[name](TRIALS), f"sub-1-{name}"), read)


def test_joined_exports_and_their_drafts(tmp_path):
    def read(path):
        (draft := tmp_path / "draft.toml").unlink(missing_ok=True)
        cogtransfer.import_(path, out=draft)
        cogtransfer.import_(path, draft)

    fuzz(save(tmp_path, PLATFORMS["psychopy"]["all.csv"]), read)
    fuzz(save(tmp_path, PLATFORMS["lab.js"]["results.txt"], "results.txt"), read)


def test_franklin_and_franks_records(tmp_path):
    records = [
        press(0, 1, 0, 1, 70, "right", walls=[[1, 0, "right"]]),
        press(0, 2, 0, 1, 65, "left", "A", 10),
    ]
    path = save(tmp_path, psiturk_session(records), "run.json")
    fuzz(path, lambda path: cogtransfer.import_(path, "franklin-frank"))
