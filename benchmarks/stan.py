"""Hierarchical FRL on Niv's people, beside the same model in Stan. Stan takes about 20 minutes.

Usage: stan.py NIV_CSV FRL_STAN CMDSTAN_FOLDER

The Stan program takes the data that `stan_data` makes, and has parameters mu, sigma and z.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import arviz
import numpy as np
import polars as pl
import timing
from scipy.special import logit

import cogtransfer

CHAINS, WARMUP, DRAWS = 2, 150, 250
NAMES = ["learning_rate", "decay", "inverse_temperature"]


def stan_data(path):
    table = pl.read_csv(path).drop_nulls("choice")
    columns = sorted(name for name in table.columns if name.startswith("option"))
    cells = np.array([[name[8:] + str(cell) for cell in table[name]] for name in columns]).T
    ends = np.cumsum(table["participant"].rle().struct["len"].to_numpy())
    return {
        "people": len(ends),
        "trials": len(table),
        "first": [1, *(ends[:-1] + 1).tolist()],
        "last": ends.tolist(),
        "starts_block": table.select(pl.struct("participant", "block").is_first_distinct())[:, 0]
        .cast(int)
        .to_list(),
        "choice": table["choice"].to_list(),
        "feature": (np.unique(cells, return_inverse=True)[1].reshape(-1, 3, 3) + 1).tolist(),
        "reward": table["reward"].to_list(),
    }


def near_the_mode(path):
    fits = cogtransfer.fit(path, "frl", set={"lapse": 0}, method="map")["fits"]
    linked = np.array([logit(fits[NAMES[0]]), logit(fits[NAMES[1]]), np.log(fits[NAMES[2]])])
    mu, sigma = linked.mean(axis=1), linked.std(axis=1)
    return {"mu": mu.tolist(), "sigma": sigma.tolist(), "z": ((linked.T - mu) / sigma).T.tolist()}


def run_stan(folder, chain):
    """Its draws of mu and sigma, and the CPU seconds of its sampling phase."""
    out = folder / f"chain{chain}.csv"
    cost = timing.python(
        *f"sample num_warmup={WARMUP} num_samples={DRAWS} random seed={chain + 1}".split(),
        *(
            "data",
            f"file={folder / 'data.json'}",
            f"init={folder / 'init.json'}",
            "output",
            f"file={out}",
        ),
        executable=folder / "frl",
    )
    seconds = float(re.search(r"([\d.]+) seconds \(Sampling\)", out.read_text())[1])
    draws = pl.read_csv(out, comment_prefix="#").select(r"^(mu|sigma)\.\d$").to_numpy()
    return draws, seconds * cost.cpu / cost.wall


with tempfile.TemporaryDirectory() as name:
    folder, (data, program, cmdstan) = Path(name), sys.argv[1:]
    shutil.copy(program, folder / "frl.stan")
    subprocess.run(["make", "-s", "-C", cmdstan, folder / "frl"], check=True)
    (folder / "data.json").write_text(json.dumps(stan_data(data)))
    (folder / "init.json").write_text(json.dumps(near_the_mode(data)))
    draws, seconds = zip(*(run_stan(folder, chain) for chain in range(CHAINS)), strict=True)
    theirs = np.moveaxis(draws, 2, 0)
    sizes = [float(arviz.ess(each)) for each in theirs]
    print(f"Stan: least ESS {min(sizes):.0f} in {sum(seconds):.0f} CPU s of sampling", flush=True)
    for _ in range(2):  # the first round fills the cache
        flags = "--model=frl", "--set=lapse=0", "--method=bayes", "--no-report", "--jobs=1"
        cost = timing.command("fit", data, *flags, "--out", folder / "ours")
    ours = pl.read_csv(folder / "ours/effects.csv").sort("term", maintain_order=True)
    print(f"ours: least ESS {ours['ess'].min():.0f} in {cost.cpu:.1f} CPU s, for the whole run")
    print(f"ratio: {ours['ess'].min() / cost.cpu / (min(sizes) / sum(seconds)):.0f}x")
    for row, own, size in zip(ours.to_dicts(), theirs, sizes, strict=True):
        error = np.hypot(own.std() / size**0.5, row["sd"] / row["ess"] ** 0.5)
        print(
            f"{row['parameter']} {row['term']}: Stan {own.mean():.3f} ({own.std():.3f}), ours "
            f"{row['mean']:.3f} ({row['sd']:.3f}), "
            f"{(row['mean'] - own.mean()) / error:+.1f} Monte Carlo errors apart"
        )
