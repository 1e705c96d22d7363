"""Fit `range` to Bavard et al.'s 800 people, beside a hand-written Numba likelihood.

Usage: range_adaptation.py BAVARD_CSV
"""

import sys
import tempfile
from pathlib import Path

import polars as pl
import timing

with tempfile.TemporaryDirectory() as name:
    folder, here, table = (
        Path(name),
        Path(__file__).parent,
        pl.read_csv(sys.argv[1], infer_schema_length=None),
    )
    for rows in (
        table.filter(pl.col("participant").rle_id() % 300 == 0),
        table,
    ):  # the first fills caches
        rows.write_csv(data := folder / "data.csv")
        baseline = timing.python(here / "range_by_hand.py", data, folder / "baseline.csv")
        ours = timing.command(
            "fit", data, "--model=range", "--no-report", "--jobs=1", "--out", folder
        )
    both = pl.read_csv(folder / "fits.csv").join(
        pl.read_csv(folder / "baseline.csv"), "participant"
    )
    gain = both["log_likelihood"] - both["baseline"]
    print(f"by hand: {baseline.cpu:.2f} CPU s\nours:    {ours.cpu:.2f} CPU s")
    print(f"ratio:   {baseline.cpu / ours.cpu:.2f}x")
    print(
        f"optimum: worse by over 0.01 for {(gain < -0.01).sum()} people (worst {gain.min():.4f}), "
        f"better for {(gain > 0.01).sum()} (best {gain.max():.1f})"
    )
