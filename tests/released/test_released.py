"""What commit e6b494c offered and stored still works. Things may be added, but never removed."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from released import using
from released.surface import REQUIRES, surface

import cogtransfer

FACTS = json.loads((using.STORED / "facts.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(using.STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def restore(design):
    with contextlib.closing(sqlite3.connect(f"{design}.sqlite")) as database:
        database.executescript(Path(f"{design}.sql").read_text("utf-8"))


def lost(old, new):
    """Each name of `old` that `new` lacks, and each entry that a name has lost."""
    return [name for name in old if name not in new] + [
        (name, entry)
        for name in old
        if name in new
        for entry in old[name]
        if entry not in new[name]
    ]


def assert_same_values(old, new):
    for before, now in zip(using.rows(old), using.rows(new), strict=True):
        for column, cell in before.items():
            if now[column] != cell:  # only the last digits may, as they depend on the processor
                assert "." in cell, (old, column, cell, now[column])
                assert float(now[column]) == pytest.approx(float(cell), rel=1e-9), (old, column)


def test_every_flag_name_argument_and_default_remains_and_no_more_are_required():
    released, now = set(Path("surface.txt").read_text("utf-8").splitlines()), surface()
    assert sorted(line for line in released - now if REQUIRES not in line) == []
    assert sorted(line for line in now - released if line.split(REQUIRES)[0] in released) == []


@pytest.mark.parametrize("name", using.OUTPUTS)
def test_a_command_writes_the_same_files_and_columns(name):
    assert lost(FACTS["outputs"][name], using.output(name)) == []


@pytest.mark.parametrize("name", using.TABLES)
def test_the_same_seed_or_mapping_gives_the_same_table(name):
    using.run(f"{using.TABLES[name]} --out new.csv")
    assert_same_values(name, "new.csv")


@pytest.mark.parametrize("table", using.MODELS)
def test_stored_tables_have_the_same_likelihoods(table):
    for model in using.MODELS[table].split():
        expected = pytest.approx(FACTS["log_likelihoods"][model], rel=1e-9)
        assert using.log_likelihood(table, model) == expected, model


def test_the_released_cc_rl_is_kept_as_cc_rl_centred():
    assert using.log_likelihood("cards.csv", "cc-rl-centred") == pytest.approx(-76.22371067843622)


def test_a_result_and_a_design_keep_their_methods():
    design = cogtransfer.load_design("cards.toml").model_copy(update={"blocks": 3})
    result = cogtransfer.simulate(design, "frl", participants=1)
    assert result.table["block"].max() == 3
    assert result["parameters"].height == 2
    assert issubclass(cogtransfer.InputError, ValueError)


@pytest.mark.parametrize("design", using.DESIGNS)
def test_a_stored_study_exports_the_same(design):
    restore(design)
    for name in using.export(design, "new-"):
        assert_same_values(name, f"new-{name}")


@pytest.mark.parametrize("design", using.DESIGNS)
def test_a_stored_study_goes_on_over_the_same_routes(design):
    restore(design)
    with using.served(design) as client:
        ending = using.take_part(client, "stopper")["screen"]
        assert FACTS["endings"][design].items() <= ending.items()
        using.run(f"export --database {design}.sqlite --out new.csv")
        assert_same_values(f"{design}-finished.csv", "new.csv")
        if design == "cards":
            assert lost(FACTS["routes"], using.routes(client)) == []
        assert using.take_part(client, "newcomer")["status"] == "finished"
