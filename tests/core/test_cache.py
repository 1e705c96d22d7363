"""Whatever state the cache is in, code runs, and never another's or an older one's."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core import event

from cogtransfer.core.cache import KEPT_FOR_SECONDS
from cogtransfer.core.jit.compiling import kernel

EXAMPLE = Path(__file__).parents[2] / "examples/gonogo/cogtransfer_gonogo"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("COGTRANSFER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return tmp_path / "cache"


def first(values):
    return values[0] + 1


def compiles(values=(2.0,)):
    """Whether a new process would compile `first`. It must give the right answer either way."""
    with event.install_recorder("numba:compile") as recorded:
        assert kernel(first)(values) == 3
    return bool(recorded.buffer)


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: b"",
        lambda saved: saved[:-100],
        lambda saved: saved[:500] + bytes(500) + saved[1000:],
    ],
    ids=["emptied", "cut", "zeroed"],
)
def test_a_damaged_file_is_compiled_again_and_replaced(folder, damage):
    assert [compiles(), compiles()] == [True, False]
    [file] = folder.glob("compiled/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_with_nowhere_to_write_each_run_compiles(folder):
    folder.touch()  # a file in the folder's place stops even root, who ignores permissions
    assert [compiles(), compiles()] == [True, True]


def test_a_full_disk_leaves_no_part_of_a_file(folder):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        assert compiles()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(folder.glob("compiled/*")) == []


def test_each_type_and_each_processor_has_its_own_code(folder):
    assert [compiles(), compiles(np.array([2])), compiles()] == [True, True, False]
    script = "import test_cache; print(test_cache.compiles(), test_cache.compiles())"
    elsewhere = os.environ | {"NUMBA_CPU_NAME": "generic"}
    here = Path(__file__).parent
    printed = subprocess.check_output([sys.executable, "-c", script], env=elsewhere, cwd=here)
    assert printed == b"True False\n"
    assert not compiles()


def test_code_that_is_not_used_for_a_month_is_removed(folder):
    compiles()
    [used] = folder.glob("compiled/*")
    (unused := used.with_name("unused")).touch()
    for file in (used, unused):
        os.utime(file, (0, file.stat().st_mtime - KEPT_FOR_SECONDS - 1))
    assert [compiles(), compiles(np.array([2]))] == [False, True]
    assert (used.exists(), unused.exists()) == (True, False)


@pytest.mark.slow
def test_chains_are_checked_without_a_home_folder_or_the_whole_of_arviz(folder):
    script = """
import sys, numpy
sys.modules["arviz"] = None
from cogtransfer.inference.bayes.posterior import diagnose
print(round(diagnose(numpy.random.default_rng(0).normal(size=(4, 500)))["r_hat"], 1))
"""
    folder.touch()
    homeless = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(folder))
    assert subprocess.check_output([sys.executable, "-c", script], env=homeless) == b"1.0\n"


def run_with_plug_in(site, module, script):
    """In a new process, with a copy of the example installed under this name."""
    if not site.exists():
        shutil.copytree(EXAMPLE, site / module)
        (record := site / "copy-1.dist-info").mkdir()
        (record / "METADATA").write_text("Name: copy\n")
        (record / "entry_points.txt").write_text(f"[cogtransfer.families]\ngonogo={module}:FAMILY")
    command = [sys.executable, "-B", "-c", f"import cogtransfer\n{script}"]
    return subprocess.check_output(command, cwd=site, text=True)


@pytest.mark.slow
def test_a_plug_in_runs_under_another_module_name(tmp_path):
    script = "print(cogtransfer.simulate('go-to-win', participants=1).table.write_csv())"
    tables = [run_with_plug_in(tmp_path / name, name, script) for name in ("original", "renamed")]
    assert tables[0] == tables[1]
    assert tables[0].startswith("participant,")


@pytest.mark.slow
@pytest.mark.parametrize("edited", ["plug/__init__.py", "beside.py"])
def test_an_interrupted_run_does_not_resume_after_a_plug_in_is_edited(folder, tmp_path, edited):
    script = """
from cogtransfer.core.running.runner import Runner
import contextlib
with contextlib.suppress(KeyboardInterrupt), Runner() as runner:
    print(*runner.map(abs, [-1, -2], "Working"), "resumed", runner.resumed)
    raise KeyboardInterrupt
"""
    site = tmp_path / "site"
    printed = [run_with_plug_in(site, "plug", script) for _ in range(2)]
    with (site / edited).open("a") as file:
        file.write("EDITED = True\n")
    printed.append(run_with_plug_in(site, "plug", script))
    assert printed == ["1 2 resumed 0\n", "1 2 resumed 2\n", "1 2 resumed 0\n"]
