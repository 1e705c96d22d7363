"""The command line as a whole."""

import hashlib
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import cogtransfer
from cogtransfer.cli import COMMANDS


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from cogtransfer.cli import main; main(['--help']); main(['fit', '--help']);"
        "assert not {'numba', 'matplotlib', 'polars'} & set(sys.modules)"
    )
    assert "--holdout" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_every_command_is_a_public_function():
    assert all(getattr(cogtransfer, name).__name__ == name for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_argument_is_documented_once(name):
    function = getattr(cogtransfer, name)
    for argument in inspect.signature(function).parameters.values():
        *_, option = getattr(argument.annotation, "__metadata__", [None])
        is_shared = bool(option and option.help)
        assert (f"\n    {argument.name}: " in inspect.getdoc(function)) != is_shared, argument.name


def test_run_json_records_every_argument(tmp_path):
    people = cogtransfer.simulate("dimensions", "random", participants=1)
    cogtransfer.fit(people, "random", out=tmp_path, report=False)
    recorded = json.loads((tmp_path / "run.json").read_text())["arguments"]
    assert list(recorded) == list(inspect.signature(cogtransfer.fit).parameters)
    assert (recorded["model"], recorded["method"], recorded["folds"]) == (
        "random",
        "hierarchical",
        5,
    )


def test_list_names_everything(cli):
    status, printed = cli("list")
    assert status == 0
    assert all(name in printed for name in ("dimensions", "cc-ibl", "kalman-ucb", "keep_memory=0"))


@pytest.mark.slow
@pytest.mark.parametrize("family", ["bandit", "gridworld", "multistep"])
def test_starters_run_as_they_are(cli, tmp_path, family):
    for kind in ("design", "model"):
        assert cli("new", kind, "mine", "--family", family)[0] == 0
    assert cli("check", "--model", "mine.py:model") == (0, "mine keeps the contract.\n")
    cli("simulate", "mine.toml", "--model", "mine.py:mine", "--participants", 2, "--out", "x.csv")
    assert pl.read_csv("x.csv")["model"].unique().to_list() == ["mine"]
    (tmp_path / "mine.py").write_text("# my work")
    assert cli("new", "model", "mine")[0] == 2
    assert (tmp_path / "mine.py").read_text() == "# my work"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate feature-transfer --model frll --out x.csv", "Did you mean 'frl'"),
        ("simulate feature-transfer --model joint --out x.csv", "is a gridworld model"),
        ("simulate feature-transfr --out x.csv", "Did you mean 'feature-transfer'"),
        ("simulate dimensions --set decai=1 --out x.csv", "Did you mean 'decay'"),
        ("simulate dimensions --set decay=2 --out x.csv", "decay must be from 0 to 1"),
        ("simulate dimensions --set decay=nan --out x.csv", "decay must be from 0 to 1"),
        ("simulate dimensions --set decay --out x.csv", "name=number"),
        ("simulate dimensions --participants 0 --out x.csv", "--participants must be"),
        ("simulate dimensions --participants many --out x.csv", "many"),
        ("simulate dimensions --seed -1 --out x.csv", "--seed must be"),
        ("simulate dimensions --jobs 0 --out x.csv", "--jobs must be"),
        ("simulate joint-structure --condition swich --out x.csv", "Did you mean 'switch'"),
        ("fit absent.csv", "absent.csv"),
        ("power dimensions --inattentive 20", "--inattentive is a share"),
        ("search dimensions --model frl", "at least twice"),
        ("reproduce generalization --participants 10", "from 115"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, tmp_path, line, message):
    status, printed = cli(*line.split())
    assert (status, message in printed) == (2, True), printed
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_report_stands_alone_and_keeps_text_as_text(cli, tmp_path):
    table = cogtransfer.simulate("feature-transfer", "frl", participants=1).table
    hostile = pl.col("participant") + "<script>", pl.col("stage") + r" $\oops$"
    table.with_columns(*hostile).write_csv("data.csv")
    status, printed = cli(
        "fit",
        "data.csv",
        "--model",
        "frl",
        "--model",
        "random",
        "--holdout",
        "stage",
        "--out",
        "out",
    )
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert (status, printed.splitlines()[-1]) == (0, str(tmp_path / "out/report.html"))
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert page.index("frl is best by") < page.index("<img")
    run = json.loads((tmp_path / "out/run.json").read_text())
    assert run["inputs"] == {
        "data.csv": hashlib.sha256((tmp_path / "data.csv").read_bytes()).hexdigest()
    }
    assert "figures/learning-curves.svg" in run["files"]
    (tmp_path / "out/notes.txt").write_text("mine")
    cli("fit", "data.csv", "--model", "random", "--no-report", "--out", "out")
    left = {path.name for path in (tmp_path / "out").rglob("*.*")}
    assert left == {
        "fits.csv",
        "comparison.csv",
        "checks.csv",
        "groups.csv",
        "run.json",
        "notes.txt",
    }


def test_a_misspelled_parameter_column_is_refused(cli, tmp_path):
    cli("simulate", "dimensions", "--model", "frl", "--participants", 1, "--out", "data.csv")
    (tmp_path / "p.csv").write_text("participant,model,learnig_rate\nfrl-1,frl,0.2\n")
    status, printed = cli("replay", "data.csv", "--parameters", "p.csv", "--out", "x.csv")
    assert (status, "Did you mean 'learning_rate'" in printed) == (2, True)


def test_the_version_is_the_changelogs_newest(cli):
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text("utf-8")
    assert cli("--version")[1].split()[-1] == changelog.split("\n## ")[1].split()[0]
