"""A user's own file: compiled, cached, never stale, and refused clearly."""

import importlib
import math
import os
import subprocess
import sys
from dataclasses import replace

import cloudpickle
import numpy as np
import pytest

import cogtransfer
from cogtransfer.bandit.models import frl
from cogtransfer.core.jit.compiling import Compiler
from cogtransfer.files.models import find_model

pytestmark = pytest.mark.slow

MODEL = """\
import numpy as np
from cogtransfer import Model, Parameter
import helpers

def start(parameters, task):
    return np.zeros(1)

def policy(state, parameters, trial, probabilities):
    probabilities[:] = (1 - helpers.first(parameters)) / 2
    probabilities[0] = helpers.first(parameters)

def learn(state, parameters, trial, choice, reward):
    pass

model = Model("mine", "bandit", [Parameter("bias", 0.25, (0, 0.25))], start, policy, learn)
"""
HELPERS = "FACTOR = 1\ndef first(parameters):\n    return FACTOR * parameters.bias\n"
DATA = "participant,block,trial,choice,reward\np,1,1,1,1\np,1,2,3,0\np,1,3,2,0\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"mine.py": MODEL, "helpers.py": HELPERS, "data.csv": DATA}.items():
        (tmp_path / name).write_text(text)
    yield tmp_path
    for name in ("helpers", "lab", "lab.helpers", "far"):
        sys.modules.pop(name, None)


def first_probability():
    return cogtransfer.replay("data.csv", "mine.py:model").table["p_choice"][0]


def test_an_edit_to_a_helpers_constant_is_never_stale(folder):
    assert first_probability() == 0.25
    stamp = (folder / "helpers.py").stat()
    (folder / "helpers.py").write_text(HELPERS.replace("= 1", "= 2"))
    os.utime(folder / "helpers.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert first_probability() == 0.5


@pytest.mark.parametrize(
    ("module", "file"),
    [("helpers", "helpers.py"), ("lab.helpers", "lab/helpers.py"), ("far", "elsewhere/far.py")],
)
def test_the_helper_on_disk_counts_though_the_caller_imported_it(folder, monkeypatch, module, file):
    path = folder / file
    path.parent.mkdir(exist_ok=True)
    path.write_text(HELPERS)
    (folder / "mine.py").write_text(MODEL.replace("import helpers", f"import {module} as helpers"))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.syspath_prepend(folder / "elsewhere")
    callers = importlib.import_module(module)
    assert first_probability() == 0.25
    stamp = path.stat()  # with the same size and time, Python would trust its bytecode
    path.write_text(HELPERS.replace("= 1", "= 2"))
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert first_probability() == 0.5
    assert importlib.reload(callers) is callers


def test_each_folder_has_its_own_helper(folder, monkeypatch):
    (folder / "other").mkdir()
    (folder / "other/mine.py").write_text(MODEL)
    (folder / "other/helpers.py").write_text(HELPERS.replace("= 1", "= 3"))
    monkeypatch.syspath_prepend(folder)
    importlib.import_module("helpers")
    assert cogtransfer.replay("data.csv", "other/mine.py").table["p_choice"][0] == 0.75
    assert first_probability() == 0.25
    sent_to_a_cluster = cloudpickle.loads(cloudpickle.dumps(find_model("other/mine.py")))
    assert cogtransfer.replay("data.csv", sent_to_a_cluster).table["p_choice"][0] == 0.75


def test_a_neighbour_does_not_replace_a_library_that_is_in_use(folder):
    for name in ("numpy", "cogtransfer", "math"):
        (folder / f"{name}.py").write_text("raise RuntimeError")
    (folder / "mine.py").write_text(f"import math\n{MODEL}")
    assert first_probability() == 0.25


def test_a_helper_redefined_in_a_notebook_is_never_stale(folder):
    cell = {}
    exec(HELPERS + MODEL.replace("import helpers", "").replace("helpers.", ""), cell)
    for cell["FACTOR"] in (1, 2):
        table = cogtransfer.replay("data.csv", cell["model"]).table
        assert table["p_choice"][0] == 0.25 * cell["FACTOR"]


def test_a_second_process_compiles_nothing(folder):
    script = """
import cogtransfer
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    cogtransfer.fit("data.csv", ["mine.py:model", "frl"])
    cogtransfer.simulate("feature-transfer", "mine.py:model", participants=1)
print(len(compiles.buffer))
"""
    cogtransfer.fit("data.csv", ["mine.py:model", "frl"])
    cogtransfer.simulate("feature-transfer", "frl", participants=1)
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0\n"


def test_the_fingerprint_sees_closures_defaults_and_arrays():
    def make(factor, table, default):
        def function(x=default):
            return factor * table[0] * x

        return Compiler().fingerprints.of(function)

    cases = [(1, np.ones(2), 1), (1.0, np.ones(2), 1), (1, np.zeros(2), 1), (1, np.ones(2), 2)]
    assert len({make(*case) for case in cases}) == len(cases)
    assert make(*cases[0]) == make(1, np.ones(2), 1)


def test_the_fingerprint_of_a_slice_is_its_value():
    """From Python 3.14, each `values[:]` holds such a constant."""

    def make(part):
        return Compiler().fingerprints.of(lambda values: values[part])

    assert make(slice(1, None)) == make(slice(1, None)) != make(slice(None, 1))


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("state.last = choice", "Make 'last' an array in start, and change it in place"),
        ("state.values[:] = softmax(state.values, 1.0)", "softmax works in place"),
        ("trial.features[0, 0] = 1", "trials are read-only. Copy the array first"),
        ("trial.wholes[:] += 1", "trials are read-only. Copy the array first"),
        ("state.values[5] = 1", "index 5 is out of bounds"),
    ],
)
def test_check_gives_the_line_and_the_remedy(folder, cli, line, remedy):
    imports = "from collections import namedtuple; from cogtransfer import softmax"
    text = MODEL.replace(
        "helpers\n\n", f"helpers; {imports}\nState = namedtuple('S', 'values last')\n"
    )
    text = text.replace("np.zeros(1)", "State(np.zeros(1), 0)").replace("pass", line)
    (folder / "mine.py").write_text(text)
    status, printed = cli("check", "--model", "mine.py")
    assert status == 2
    assert "mine.py, line 13: " in printed
    assert remedy in printed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    pass", "    state[0] = parameters.rate", "mine.py, line 13"),
        ("    pass", "    state[0] = trial.colour", "mine.py, line 13: Unknown attribute 'colour'"),
        ("    pass", "    state[0] = (", "mine.py, line 13: SyntaxError"),
        ("    pass", "    state[5] = 1", "out of bounds"),
        ("    pass", "    return state + 1", "in place"),
        (") / 2", ") / 3", "do not sum to 1"),
        ("0.25, (0", "7, (0", "mine.py, line 15: InputError: bias must be from 0 to 0.25"),
        ("model = ", "other = ", "Unknown model 'model'"),
    ],
)
def test_a_faulty_model_is_refused_in_a_line(folder, cli, old, new, message):
    (folder / "mine.py").write_text(MODEL.replace(old, new))
    status, printed = cli("replay", "data.csv", "--model", "mine.py:model", "--out", "out.csv")
    assert status == 2
    assert message in printed
    assert len(printed.splitlines()) == 1
    assert not (folder / "out.csv").exists()


@pytest.mark.parametrize("line", ["state[0] = state.max()", "state[:] = state + 1"])
def test_what_only_fast_rules_out_is_put_down_to_it(folder, line):
    """In a new process, since Numba lets `max` pass once another model has compiled it."""
    text = MODEL.replace("pass", line).replace("learn)", "learn, fast=True)")
    (folder / "mine.py").write_text(text)
    arguments = ["replay", "data.csv", "--model", "mine.py", "--out", "out.csv"]
    done = subprocess.run([sys.executable, "-m", "cogtransfer", *arguments], capture_output=True)
    assert done.returncode == 2 and b"mine.py, line 13: fast=True rules out" in done.stderr


def test_check_passes_a_valid_model_that_reads_columns_and_still_tests_it(folder, cli):
    text = MODEL.replace("learn)", "learn, inputs=['RT_ms', 'dose'])")
    (folder / "mine.py").write_text(text.replace("pass", "state[0] = trial.inputs[1]"))
    assert cli("check", "--model", "mine.py") == (0, "mine keeps the contract.\n")
    (folder / "mine.py").write_text(text.replace("pass", "state[0] = trial.inputs[2]"))
    assert "index 2 is out of bounds" in cli("check", "--model", "mine.py")[1]


def test_check_takes_the_design_that_a_model_is_written_for(folder, cli):
    (folder / "mine.py").write_text(MODEL.replace(") / 2", ")"))  # for two options
    assert cli("check", "--model", "mine.py")[0] == 2
    assert cli("check", "--model", "mine.py", "--design", "dimension-shift")[0] == 0
    assert "gridworld" in cli("check", "--model", "mine.py", "--design", "joint-structure")[1]


def test_the_checker_catches_a_broken_promise():
    def start(parameters, task):
        return np.zeros(2)

    def policy(state, parameters, trial, probabilities):
        state[0] += 1
        probabilities.fill(0.0)
        probabilities[0], probabilities[1] = 0.0, state[1]
        cogtransfer.softmax(probabilities, 0.01)

    def learn(state, parameters, trial, choice, reward):
        state[1] = state[0]

    with pytest.raises(cogtransfer.InputError, match="learn needs policy"):
        cogtransfer.check(cogtransfer.Model("leaky", "bandit", [], start, policy, learn, fast=True))


def test_the_checker_catches_a_failure_at_a_bound():
    unbounded = replace(frl.model.parameters[3], bounds=(0, 5))
    model = replace(
        frl.model, parameters=[*frl.model.parameters[:3], unbounded, *frl.model.parameters[4:]]
    )
    with pytest.raises(cogtransfer.InputError, match="lapse=5"):
        cogtransfer.check(model)


def test_draws_follow_the_priors_and_ignore_what_else_is_fixed():
    drawn = cogtransfer.simulate("joint-structure", "flat", participants=1000)["parameters"]
    logarithms = drawn["inverse_temperature"].log()
    assert (logarithms.mean(), logarithms.std()) == pytest.approx((2, 0.5), abs=0.03)
    assert drawn["lapse"].max() == 0
    free, fixed = (
        cogtransfer.simulate("feature-transfer", "frl", participants=300, set=each)["parameters"]
        for each in ({}, {"decay": 0.5})
    )
    assert free["lapse"].equals(fixed["lapse"])
    assert abs(np.corrcoef(free["lapse"], free["learning_rate"])[0, 1]) < 3 / math.sqrt(900)


def test_a_policy_may_add_into_its_array(folder):
    (folder / "mine.py").write_text(MODEL.replace("probabilities[:] = ", "probabilities[:] += "))
    table = cogtransfer.replay("data.csv", "mine.py:model").table
    assert table["p_choice"].to_list() == [0.25, 0.375, 0.375]
    assert table["reward"].sum() == 1  # a number, though it was read from text


def test_a_helper_named_like_a_standard_module_is_still_watched(folder):
    (folder / "mine.py").write_text(MODEL.replace("helpers", "tabnanny"))
    prints = set()
    for factor in "12":
        (folder / "tabnanny.py").write_text(HELPERS.replace("1", factor))
        prints.add(Compiler().fingerprints.of(find_model("mine.py:model").policy))
    assert len(prints) == 2
