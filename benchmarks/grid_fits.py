"""Fit the clustering agents to simulated people, beside an earlier release. Whole processes.

Usage: grid_fits.py CHECKOUT_OF_THE_RELEASE
"""

import os
import sys
import tempfile
from pathlib import Path

import polars as pl
import timing

import cogtransfer

PLAYERS, EACH = ["meta", "independent", "joint", "q-learning"], 8
SEED = 10  # the search was tuned on other people

with tempfile.TemporaryDirectory() as name:
    folder, seconds, fits = Path(name), [], []
    table = cogtransfer.simulate(
        "independent-structure", PLAYERS, participants=EACH, seed=SEED
    ).table
    for checkout in (Path(sys.argv[1]), Path(__file__).parents[1]):
        os.environ["PYTHONPATH"] = str(checkout / "src")
        for rows in (table.head(100), table):  # the first round fills the cache
            rows.write_csv(data := folder / "data.csv")
            flags = "--model=meta", "--model=independent", "--method=ml", "--no-report", "--jobs=1"
            cost = timing.command("fit", data, *flags, "--out", folder / "out")
        seconds.append(cost.cpu)
        fits.append(pl.read_csv(folder / "out/fits.csv")["log_likelihood"])
gain = fits[1] - fits[0]
print(f"release: {seconds[0]:.1f} CPU s\nours:    {seconds[1]:.1f} CPU s, for {len(gain)} fits")
print(f"ratio:   {seconds[0] / seconds[1]:.1f}x")
print(
    f"optimum: worse by over 0.05 in {(gain < -0.05).sum()} fits (worst {gain.min():.2f}), "
    f"better in {(gain > 0.05).sum()} (best {gain.max():.1f})"
)
