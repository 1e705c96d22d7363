"""MATLAB files as labs save them: nested, with strings and tables, in versions 7 and 7.3."""

import subprocess
import sys

import matio
import numpy as np
import pandas as pd
import pytest
from files.test_importing_sources import played, run, warned
from scipy.io import savemat

import cogtransfer
from cogtransfer import InputError

KEYS, WINS = np.array([2, np.nan, 1]), np.array([0.5, np.nan, 7])
STRING = np.dtypes.StringDType(na_object=np.nan)
versions = pytest.mark.parametrize("version", ["v7", "v7.3"])


def objects(*items):
    cells = np.empty(len(items), object)
    for place, item in enumerate(items):
        cells[place] = item
    return cells


def struct_array(*structs):
    return np.array(
        [tuple(struct.values()) for struct in structs], [(n, object) for n in structs[0]]
    )


@versions
def test_tables_strings_and_nested_structs(tmp_path, version):
    table = pd.DataFrame(
        {
            "key": KEYS,
            "won": WINS,
            "side": pd.Categorical(["left", "left", "right"]),
            "hit": [True, False, False],
        }
    )
    variables = {
        "study": {"person": {"id": np.array([["Zoë"]], STRING)}, "trials": table},
        "shown": np.array([["a", "b", "c"]], STRING),
        "screen": np.array([800.0, 600.0]),
    }
    matio.save_to_mat(path := tmp_path / "s.mat", variables, version=version)
    names = {"choice": "key", "reward": "won", "side": "side", "hit": "hit"}
    columns = {name: f'"study.trials.{field}"' for name, field in names.items()}
    result = run(tmp_path, path, participant='"study.person.id"', shown='"shown"', **columns)
    assert played(result) == "Zoë:2:0.5 Zoë:-:- Zoë:1:7"
    assert played(result, "side", "hit", "shown") == "left:1:a left:0:b right:0:c"
    assert "were left out: screen" in warned(result)


@versions
def test_a_cell_array_of_people_by_blocks(tmp_path, version):
    def block(first):
        shown = np.array([[first, 8.0], [first + 1, 9.0]])
        return {"key": np.array([1.0, 2.0]), "won": shown[:, 0], "shown": shown}

    cells = objects(*map(block, [10, 20, 30, 40, 50]), np.empty((0, 0))).reshape(3, 2)
    matio.save_to_mat(path := tmp_path / "s.mat", {"data": cells}, version=version)
    columns = {"participant": '"nested_1"', "block": '"nested_2"', "right": '"shown_2"'}
    result = run(tmp_path, path, 'file.unfold = ["key", "won", "shown"]', **columns)
    assert played(result, "participant", "block", "reward") == (
        "1:1:10 1:1:11 1:2:20 1:2:21 2:1:30 2:1:31 2:2:40 2:2:41 3:1:50 3:1:51"
    )
    assert played(result, "choice", "right").split() == ["1:8", "2:9"] * 5


def test_a_struct_for_each_block_with_letters_for_keys_and_a_person_who_left_early(tmp_path):
    blocks = [{"key": "fjj", "won": [1, 2, 3]}, {"key": "j", "won": 4}]
    (tmp_path / "raw").mkdir()
    savemat(tmp_path / "raw/a.mat", {"id": "a", "blocks": struct_array(*blocks)})
    savemat(tmp_path / "raw/b.mat", {"id": "b", "blocks": struct_array(blocks[0])})
    columns = {"block": '"nested_1"', "choice": '{ from = "key", recode = { f = 1, j = 2 } }'}
    result = run(tmp_path, tmp_path / "raw", 'file.unfold = ["key", "won"]', **columns)
    assert played(result, "participant", "block", "choice", "reward") == (
        "a:1:1:1 a:1:2:2 a:1:2:3 a:2:2:4 b:1:1:1 b:1:2:2 b:1:2:3"
    )


def test_keys_that_are_digits_unfold_as_letters_too(tmp_path):
    blocks = [{"key": "122", "won": [1, 2, 3]}, {"key": "21", "won": [4, 5]}]
    savemat(path := tmp_path / "a.mat", {"id": "a", "blocks": struct_array(*blocks)})
    result = run(tmp_path, path, 'file.unfold = ["key", "won"]', block='"nested_1"')
    assert played(result, "choice", "reward") == "1:1 2:2 2:3 2:4 1:5"


def test_matrices_of_people_by_trials_and_a_matrix_in_each_cell(tmp_path):
    keys, wins = np.array([[1, 2, 1], [2, 2, 1]]), np.array([[3, 4, 5], [6, 7, 8]])
    expected = "1:1:3 1:2:4 1:1:5 2:2:6 2:2:7 2:1:8"
    savemat(path := tmp_path / "s.mat", {"key": keys, "won": wins})
    result = run(tmp_path, path, 'file.unfold = ["key", "won"]', participant='"nested_1"')
    assert played(result) == expected
    savemat(path, {"data": objects(*np.stack([keys, wins], axis=2))})
    columns = {"participant": '"nested_1"', "choice": '"data_1"', "reward": '"data_2"'}
    assert played(run(tmp_path, path, 'file.unfold = "data"', **columns)) == expected


def test_a_text_with_a_letter_for_each_trial_is_also_still_one_text(tmp_path):
    savemat(path := tmp_path / "s.mat", {"id": "Zoë", "key": "fjf", "won": [5, 6, 7]})
    choice = '{ from = "key_letter", recode = { f = 1, j = 2 } }'
    assert played(run(tmp_path, path, choice=choice)) == "Zoë:1:5 Zoë:2:6 Zoë:1:7"


def test_trials_of_two_lengths_are_not_chosen_between_but_can_be_joined(tmp_path):
    learning = {"key": [1, 2] * 6, "won": [0, 1] * 6}
    savemat(path := tmp_path / "s.mat", {"id": 4, "learn": learning, "test": {"key": [2] * 9}})
    with pytest.raises(InputError, match=r"learn.key \(12 rows\).*test.key \(9 rows\)"):
        cogtransfer.import_(path)
    layouts = """
    [[files]]
    match = "*.mat"
    file.table = "learn"
    columns = { choice = "learn.key", reward = "learn.won" }
    [[files]]
    match = "*.mat"
    file.table = "test"
    columns = { choice = "test.key", reward.value = "", outcomes_shown.value = "none" }
    """
    assert run(tmp_path, path, layouts).table["choice"].to_list() == [*"12" * 6, *"2" * 9]


def test_a_bad_mapping_is_refused_before_any_file_is_read(tmp_path):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/damaged.mat").write_bytes(b"MATLAB 5.0 MAT-file")
    for before, message in [("derive.x = 'won +'", "not an SQL"), ("kep.x = 1", "Unknown field")]:
        with pytest.raises(InputError, match=message):
            run(tmp_path, tmp_path / "raw", before)
    (tmp_path / "short.toml").write_text('[columns]\nparticipant = "id"\nchoice = "key"')
    with pytest.raises(InputError, match="missing column 'block', 'trial', 'reward'"):
        cogtransfer.import_(tmp_path / "raw", tmp_path / "short.toml")


@pytest.mark.slow
def test_a_script_runs_once_and_reads_from_whichever_folder_it_is_in(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        savemat(tmp_path / name / "s.mat", {name: KEYS})
    (tmp_path / "first/random.py").write_text("print('a file beside the data was run')")
    (tmp_path / "script.py").write_text(
        "import os, cogtransfer\n"
        "for folder in ('first', '../second'):\n"
        "    os.chdir(folder)\n"
        "    print(*cogtransfer.import_('s.mat')['fields']['field'])\n"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert printed.split() == ["first", "second"]


def test_the_limits_hold_inside_cells_and_a_damaged_file_is_named(tmp_path):
    path, deep = tmp_path / "s.mat", KEYS
    for _ in range(40):
        deep = {"inner": deep}
    savemat(tmp_path / "a.mat", {"id": 4, "key": KEYS, "won": WINS})
    savemat(path, {"cells": objects(np.zeros(10_000_001, np.int8), 1)}, do_compression=True)
    with pytest.raises(InputError, match="the limit is 10,000,000"):
        cogtransfer.import_(path)
    savemat(path, {"outer": deep})
    with pytest.raises(InputError, match="the limit is 32"):
        cogtransfer.import_(path)
    for version in ("v7", "v7.3"):
        matio.save_to_mat(path, {"id": "b", "key": KEYS, "won": WINS}, version=version)
        path.write_bytes(path.read_bytes()[:-20])
        with pytest.raises(InputError, match=r"s.mat is (not a readable|damaged)"):
            run(tmp_path, [tmp_path / "a.mat", path])
