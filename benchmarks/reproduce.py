"""`reproduce` with empty caches on two cores, beside an earlier release's. Whole processes.

Usage: reproduce.py CHECKOUT_OF_THE_RELEASE

Then, with those caches, Franklin & Frank's study alone on one core.
"""

import os
import sys
import tempfile
from pathlib import Path

import polars as pl
import timing

cold, study = [], []
for name, checkout in (("release", Path(sys.argv[1])), ("ours", Path(__file__).parents[1])):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PYTHONPATH"] = str(checkout / "src")
        os.environ["NUMBA_CACHE_DIR"] = os.environ["COGTRANSFER_CACHE_DIR"] = f"{folder}/cache"
        cold.append(timing.command("reproduce", "--jobs=2", "--out", f"{folder}/both"))
        print(f"{name}: {cold[-1].wall:.0f} s, {cold[-1].cpu:.0f} CPU s", flush=True)
        flags = "--no-report", "--jobs=1", "--out", f"{folder}/one"
        study.append(timing.command("reproduce", "generalization", *flags).cpu)
        evidence = pl.read_csv(f"{folder}/one/claims.csv")["evidence"][0]
        print(f"  the study alone: {study[-1]:.1f} CPU s; {evidence}", flush=True)
print(f"with empty caches: {cold[1].wall / cold[0].wall:.2f} of the time")
print(f"the study alone: {study[0] / study[1]:.2f}x the speed")
