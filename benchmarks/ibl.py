"""Simulate IBL on the 270-trial task, beside PyIBL. Both keep their memory across blocks.

Usage: ibl.py PYTHON_WITH_PYIBL
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import cogtransfer

PEOPLE = 3000


def simulate(count, **options):
    settings = {"keep_memory": 1, "memory_decay": 0.5, "activation_noise": 0.25}
    return cogtransfer.simulate(
        "feature-transfer", "ibl", participants=count, set=settings, jobs=1, **options
    )


with tempfile.TemporaryDirectory() as folder:
    simulate(2, out=(data := Path(folder) / "trials.csv"))
    script = Path(__file__).with_name("ibl_in_pyibl.py")
    rounds = []
    for _ in range(5):  # in turns, so that a slow spell of the machine falls on both
        baseline = float(subprocess.check_output([sys.argv[1], script, data]))
        start = time.process_time()
        simulate(PEOPLE // 3)
        rounds.append((baseline, (time.process_time() - start) / PEOPLE))
theirs, ours = np.median(rounds, axis=0)
ratios = np.divide(*np.transpose(rounds))
print(f"PyIBL: {theirs:.2f} CPU s a person, on trials that are already drawn")
print(f"ours:  {1000 * ours:.3f} CPU ms a person, with drawing the trials and making the table")
print(f"ratio: {np.median(ratios):,.0f}x (rounds {ratios.min():,.0f} to {ratios.max():,.0f})")
