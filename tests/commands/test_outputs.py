"""A command replaces only what the same command wrote, all or nothing, and never an input."""

from pathlib import Path

import pytest

import cogtransfer

FIT = "fit data.csv --model random --no-report"
SIMULATE = "simulate dimensions --model random --participants 1"


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cogtransfer.simulate("feature-transfer", "random", participants=1).table.write_csv("data.csv")
    return lambda line: cli(*line.split())


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refused(run, line, message):
    before = everything()
    status, printed = run(line)
    assert (status, message in printed) == (2, True), printed
    assert everything() == before


@pytest.mark.slow
@pytest.mark.parametrize("source", ["study/participants.csv", "data.csv"])
def test_raw_data_in_the_results_folder_are_never_replaced(run, source):
    Path("study").mkdir()
    Path("study/participants.csv").write_bytes(Path("data.csv").read_bytes())
    refused(run, f"analyze {source} --design feature-transfer --out study", "participants.csv")


@pytest.mark.parametrize("name", ["fits.csv", "run.json"])
def test_a_result_that_was_edited_is_the_users(run, name):
    assert run(FIT)[0] == run(FIT)[0] == 0
    Path("results", name).write_text("my notes")
    refused(run, FIT, "is not as `cogtransfer fit` wrote it")


def test_two_commands_share_a_folder_and_each_replaces_its_own(run):
    run("fit data.csv --model random")
    fitted = everything()
    power = "power feature-transfer --model random --pool 30"
    assert run(power)[1].endswith("power-report.html\n")
    assert fitted.items() <= everything().items()
    assert Path("results/power.csv").exists()
    assert run(f"{power} --no-report")[0] == run(FIT)[0] == 0
    left = {path.name for path in Path("results").rglob("*.*")}
    tables = {"fits.csv", "comparison.csv", "groups.csv", "power.csv", "sample_sizes.csv"}
    assert left == tables | {"checks.csv", "run.json", "power-run.json"}


@pytest.mark.parametrize("other", ["same.csv", "./same.csv", "SAME.csv"])
def test_two_outputs_cannot_share_a_name(run, other):
    refused(run, f"{SIMULATE} --out same.csv --parameters-out {other}", "is named twice")


def test_a_named_file_is_replaced_only_by_the_command_that_wrote_it(run):
    refused(run, f"{SIMULATE} --out new.csv --parameters-out data.csv", "data.csv exists")
    Path("raw.csv").write_text("participant,block,trial,choice,reward\na,1,1,1,1\n")
    refused(run, f"{SIMULATE} --out raw.csv", "raw.csv exists")
    assert run(f"{SIMULATE} --out new.csv")[0] == 0
    assert run("simulate joint-structure --model flat --participants 1 --out new.csv")[0] == 0
    refused(run, "replay data.csv --model random --out new.csv", "new.csv exists")
    Path("new.csv").write_text(Path("new.csv").read_text().replace("flat", "mine"))
    refused(run, "simulate joint-structure --model flat --participants 1 --out new.csv", "exists")


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_file_is_known_in_a_renamed_folder_and_kept_if_edited(run, is_edited):
    run(f"{SIMULATE} --out first/a.csv")
    table = Path("first").rename("second") / "a.csv"
    written, again = table.read_text(), f"{SIMULATE} --seed 2 --out second/a.csv"
    if is_edited:
        table.write_text(written.replace("random", "edited"))
        refused(run, again, "a.csv exists")
    else:
        assert run(again)[0] == 0
        assert table.read_text() != written


def test_a_file_without_its_record_is_replaced_only_by_the_same_bytes(run):
    run(f"{SIMULATE} --out a.csv")
    Path("b.csv").write_bytes(Path("a.csv").read_bytes())
    refused(run, f"{SIMULATE} --seed 2 --out b.csv", "b.csv exists")
    assert run(f"{SIMULATE} --out b.csv")[0] == 0


def test_an_input_under_another_name_is_still_an_input(run):
    run("replay data.csv --model random --out once.csv")
    Path("link.csv").hardlink_to("once.csv")
    refused(run, "replay link.csv --model random --out once.csv", "overwrite the input")


@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
@pytest.mark.parametrize("locked", ["fits.csv", "comparison.csv", "run.json"])
def test_if_one_file_cannot_be_replaced_none_is(run, monkeypatch, locked, error):
    run("fit data.csv --model random --holdout block --no-report")
    before, replace = everything(), Path.replace

    def replace_unless_open(source, target):
        if Path(target).name == locked:
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    assert run("fit data.csv --model frl --no-report")[0] in (1, 130)
    assert everything() == before


def test_an_import_never_replaces_a_table_typed_by_hand(run):
    names = ["participant", "block", "trial", "choice", "reward"]
    Path("map.toml").write_text("[columns]\n" + "".join(f'{n} = "{n}"\n' for n in names))
    Path("typed.csv").write_text(",".join(names) + "\na,1,1,1,1\n")
    refused(run, "import data.csv --mapping map.toml --out typed.csv", "typed.csv exists")
