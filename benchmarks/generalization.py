"""Franklin & Frank's whole study, beside their code's cost; and how it scales.

Usage: generalization.py [SECONDS]

SECONDS is what the authors' code would need on this machine. Without it, it is taken from
../shared/yardstick.py, which scales one timing of that Python 2 code by a calibration loop.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import timing

import cogtransfer
from cogtransfer.files.designs import parse_design

yardstick = Path(__file__).parents[2] / "shared" / "yardstick.py"
authors = float(
    sys.argv[1] if sys.argv[1:] else subprocess.check_output([sys.executable, yardstick])
)
print(f"The authors' code: {authors:,.0f} CPU s")

with tempfile.TemporaryDirectory() as folder:

    def study(*options):
        return timing.command(
            "reproduce", "generalization", "--no-report", "--out", folder, *options
        )

    study("--participants=115")  # fills the cache
    tenth = study("--participants=250", "--jobs=1")
    for seed, jobs in enumerate((1, 2, 2)):
        cost = study(f"--seed={seed}", f"--jobs={jobs}")
        print(
            f"seed {seed}, {jobs} cores: {cost.wall:.1f} s, {cost.cpu:.1f} CPU s, "
            f"{cost.megabytes:.0f} MB"
        )
        if jobs == 1:
            one = cost
            print(f"  {authors / cost.cpu:,.0f}x the authors' code")
            print(f"  {cost.cpu / tenth.cpu:.1f}x the time of a tenth of the agents")
        else:
            print(f"  {one.wall / cost.wall:.2f}x one core")
        for evidence in pl.read_csv(Path(folder) / "claims.csv")["evidence"][:2]:
            print(f"  {evidence}")

fields = cogtransfer.load_design("independent-structure").model_dump(exclude_unset=True)
contexts = {
    f"c{n}": {"goal": "ABCD"[n % 4], "mapping": ("high", "low")[n % 3 > 0]} for n in range(30)
}
for visits in (1, 10, 20, 40):  # the first only warms up
    parts = [{"stage": "train", "trials": dict.fromkeys(contexts, visits), "repeat": 0.2}]
    changes = {"contexts": contexts, "parts": parts, "contrasts": [], "derived": {}}
    start = time.process_time()
    cogtransfer.simulate(
        parse_design(fields | changes, "30 contexts"), "meta", participants=2, jobs=1
    )
    if visits > 1:
        print(
            f"30 contexts, {30 * visits} trials: "
            f"{(time.process_time() - start) / 2:.2f} s a meta agent"
        )
