"""Fit a model by maximum likelihood, beside a hand-written Numba likelihood with SciPy.

Usage: by_hand.py range BAVARD_CSV, or by_hand.py hybrid KOOL_CSV
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import timing

ROUNDS = 5  # after one that fills the caches

with tempfile.TemporaryDirectory() as name:
    folder, here, (model, data), rounds = Path(name), Path(__file__).parent, sys.argv[1:], []
    for _ in range(1 + ROUNDS):
        baseline = timing.python(here / f"{model}_by_hand.py", data, folder / "baseline.csv")
        flags = f"--model={model}", "--method=ml", "--no-report", "--jobs=1"
        ours = timing.command("fit", data, *flags, "--out", folder)
        rounds.append((baseline.cpu, ours.cpu))
    both = pl.read_csv(folder / "fits.csv").join(
        pl.read_csv(folder / "baseline.csv"), "participant"
    )
    gain = both["log_likelihood"] - both["baseline"]
    by_hand, own = np.mean(rounds[1:], axis=0)
    print(f"by hand: {by_hand:.2f} CPU s\nours:    {own:.2f} CPU s\nratio:   {by_hand / own:.2f}x")
    print(
        f"optimum: worse by over 0.01 for {(gain < -0.01).sum()} people (worst {gain.min():.4f}), "
        f"better for {(gain > 0.01).sum()} (best {gain.max():.1f})"
    )
