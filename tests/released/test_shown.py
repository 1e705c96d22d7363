"""Promise: the commands, flags, names and columns that the released manual shows still exist."""

import csv
import inspect
import pkgutil
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from released import using

import cogtransfer

SHOWN = tomllib.loads(Path(__file__).with_name("shown.toml").read_text("utf-8"))

SIMULATE = "--participants 1 --out results/t.csv --parameters-out results/p.csv"
TWO_MODELS = "--model frl --model random --no-report --out results"
COMMANDS = {
    "simulate-bandit": f"simulate cards.toml --model frl {SIMULATE}",
    "simulate-grid": f"simulate maze.toml --model joint {SIMULATE}",
    "replay-bandit": "replay cards.csv --model frl --out results/t.csv",
    "replay-grid": "replay maze.csv --out results/t.csv",
    "fit": f"fit cards.csv {TWO_MODELS}",
    "fit-stages": f"fit cards.csv --holdout stage {TWO_MODELS}",
    "analyze-bandit": "analyze cards.csv --design cards.toml --no-report --out results",
    "recover": f"recover cards.toml --participants 12 {TWO_MODELS}",
    "power": f"power cards.toml --pool 200 --participants 10 20 {TWO_MODELS}",
    "search": f"search cards.toml --candidates 4 --participants 20 {TWO_MODELS}",
}


@pytest.mark.parametrize("command", SHOWN["flags"])
def test_a_command_keeps_its_flags(command, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    status, printed = cli(command, "--help")
    assert status == 0
    assert set(SHOWN["flags"][command].split()) <= set(re.findall(r"--[a-z-]+", printed))


@pytest.mark.parametrize("name", SHOWN["python"])
def test_a_python_name_keeps_its_arguments_or_fields(name):
    value = pkgutil.resolve_name(name)
    if shown := SHOWN["python"][name].split():
        assert set(shown) <= set(inspect.signature(value).parameters)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_files_and_columns(name, tmp_path, monkeypatch):
    for file in ("cards.toml", "cards.csv", "maze.toml", "maze.csv"):
        shutil.copy(using.STORED / file, tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("results").mkdir()
    using.run(f"{COMMANDS[name]} --jobs 1")
    for file, shown in SHOWN["columns"][name].items():
        header = next(csv.reader(Path("results", file).read_text("utf-8").splitlines()))
        assert set(shown.split()) <= set(header), file


def test_a_result_and_a_design_keep_their_methods():
    design = cogtransfer.load_design(using.STORED / "cards.toml").model_copy(update={"blocks": 3})
    result = cogtransfer.simulate(design, "frl", participants=1)
    assert result.table["block"].max() == 3
    assert result["parameters"].height == 2
    assert issubclass(cogtransfer.InputError, ValueError)
