"""Fit FRL to 440 simulated people, beside a hand-written Numba likelihood. Whole processes.

Usage: fitting.py [PYTHON_WITH_CPM_TOOLBOX]
"""

import sys
import tempfile
from pathlib import Path

import polars as pl
import timing

import cogtransfer

PEOPLE = 440
SAME_MODEL = "--model=frl", "--method=ml", "--set=neutral_reward=0"  # as the baseline has it

with tempfile.TemporaryDirectory() as name:
    folder, here = Path(name), Path(__file__).parent
    table = cogtransfer.simulate("feature-transfer", "frl", participants=147).table
    table = table.select(pl.exclude("^outcome.*$", "^.*_reward$", "model"))
    table.head(PEOPLE * 270).write_csv(data := folder / "data.csv")
    for _ in range(2):  # the first round fills both caches
        baseline = timing.python(here / "frl_by_hand.py", data, folder / "baseline.csv")
        ours = timing.command("fit", data, *SAME_MODEL, "--no-report", "--jobs=1", "--out", folder)
    both = pl.read_csv(folder / "fits.csv").join(
        pl.read_csv(folder / "baseline.csv"), "participant"
    )
    gain = both["log_likelihood"] - both["baseline"]
    print(f"by hand: {baseline.cpu:.2f} CPU s, {1000 * baseline.cpu / PEOPLE:.1f} ms a person")
    print(f"ours:    {ours.cpu:.2f} CPU s, {1000 * ours.cpu / PEOPLE:.1f} ms a person")
    print(f"ratio:   {baseline.cpu / ours.cpu:.2f}x")
    print(
        f"optimum: worse by over 0.01 for {(gain < -0.01).sum()} people (worst {gain.min():.4f}), "
        f"better for {(gain > 0.01).sum()} (best {gain.max():.1f})"
    )
    if len(sys.argv) > 1:
        import subprocess

        subprocess.run([sys.argv[1], here / "frl_in_cpm.py", data], check=True)
