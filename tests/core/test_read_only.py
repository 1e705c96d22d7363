"""A package that cannot be written to still runs, and still caches."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cogtransfer

SCRIPT = """
import numpy as np
from numba.core import event
from cogtransfer.families.gridworld import scoring
with event.install_recorder("numba:compile") as compiles:
    print(scoring.visits(np.array([0, 1, 0])), len(compiles.buffer) > 0)
"""


@pytest.mark.parametrize(("home", "compiles_again"), [("home", False), ("blocked", True)])
def test_a_read_only_install(tmp_path, home, compiles_again):
    package = tmp_path / "cogtransfer"
    source = Path(cogtransfer.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in the folder's place stops even root, who ignores permissions.
    for path in (package / "families/gridworld/__pycache__", tmp_path / "blocked"):
        path.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / home))
    environment = os.environ | places | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    printed = [
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
        for _ in range(2)
    ]
    assert printed == ["[1 1 2] True\n", f"[1 1 2] {compiles_again}\n"]
