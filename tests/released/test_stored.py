"""Promise: what users stored with an earlier release opens whole in this one.

Release 0.1.0 wrote the folder `stored`. Never write it again with later code.
"""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from released import using

import cogtransfer

FACTS = json.loads((using.STORED / "facts.json").read_text("utf-8"))

# Not cc-rl or cc-ibl, whose stored likelihoods wrongly depend on the unit of rewards.
MODELS = {
    "cards.csv": "random frl cucb ibl c-ibl sticky.py:model",
    "maze.csv": "joint independent meta flat q-learning kalman-ucb walker.py:model",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(using.STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def restore(design):
    with contextlib.closing(sqlite3.connect(f"{design}.sqlite")) as database:
        database.executescript(Path(f"{design}.sql").read_text("utf-8"))


def log_likelihood(table, model):
    return cogtransfer.replay(table, model).table["p_choice"].cast(float).log().sum()


def assert_same_values(old, new):
    for before, now in zip(using.rows(old), using.rows(new), strict=True):
        for column, cell in before.items():
            if now[column] != cell:  # only the last digits may, as they depend on the processor
                assert "." in cell, (old, column, cell, now[column])
                assert float(now[column]) == pytest.approx(float(cell), rel=1e-9), (old, column)


def test_a_stored_mapping_imports_the_same_table():
    using.run("import lab.csv --mapping mapping.toml --out new.csv")
    assert_same_values("imported.csv", "new.csv")


@pytest.mark.slow
def test_stored_fits_replay_to_the_same_table():
    using.run("replay imported.csv --model sticky.py:model --parameters fits.csv --out new.csv")
    assert_same_values("replayed.csv", "new.csv")


@pytest.mark.parametrize("table", ["cards.csv", pytest.param("maze.csv", marks=pytest.mark.slow)])
def test_stored_tables_have_the_same_likelihoods(table):
    for model in MODELS[table].split():
        expected = pytest.approx(FACTS["log_likelihoods"][model], rel=1e-9)
        assert log_likelihood(table, model) == expected, model


def test_the_released_cc_rl_is_kept_as_cc_rl_centred():
    assert log_likelihood("cards.csv", "cc-rl-centred") == pytest.approx(-76.22371067843622)


@pytest.mark.parametrize("design", using.DESIGNS)
def test_a_stored_study_exports_the_same(design):
    restore(design)
    for name in using.export(design, "new-"):
        assert_same_values(name, f"new-{name}")


@pytest.mark.parametrize("design", using.DESIGNS)
def test_a_stored_study_goes_on(design):
    restore(design)
    with using.served(design) as client:
        ending = using.take_part(client, "stopper")["screen"]
        assert FACTS["endings"][design].items() <= ending.items()
        using.run(f"export --database {design}.sqlite --out new.csv")
        assert_same_values(f"{design}-finished.csv", "new.csv")
        assert using.take_part(client, "newcomer")["status"] == "finished"
