"""Sample one hierarchical model in Stan and in cogtransfer, and compare speed and posteriors.

The Stan program has parameters mu, sigma and z, in the order of the model's free parameters.
"""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import arviz
import numpy as np
import polars as pl
import timing

import cogtransfer

CHAINS = 2


def people_rows(table):
    ends = np.cumsum(table["participant"].rle().struct["len"].to_numpy())
    first = [1, *(ends[:-1] + 1).tolist()]
    return {"people": len(ends), "trials": len(table), "first": first, "last": ends.tolist()}


def near_the_mode(path, model, settings, links):
    fits = cogtransfer.fit(path, model, set=settings, method="map", report=False)["fits"]
    linked = np.array([link(fits[name]) for name, link in links.items()])
    mu, sigma = linked.mean(axis=1), linked.std(axis=1)
    return {"mu": mu.tolist(), "sigma": sigma.tolist(), "z": ((linked.T - mu) / sigma).T.tolist()}


def run_stan(folder, chain, warmup, draws):
    """Its draws of mu and sigma, and the CPU seconds of its sampling phase."""
    out = folder / f"chain{chain}.csv"
    sampling = f"sample num_warmup={warmup} num_samples={draws} random seed={chain + 1}".split()
    files = "data", f"file={folder / 'data.json'}", f"init={folder / 'init.json'}"
    cost = timing.python(*sampling, *files, "output", f"file={out}", executable=folder / "model")
    seconds = float(re.search(r"([\d.]+) seconds \(Sampling\)", out.read_text())[1])
    kept = pl.read_csv(out, comment_prefix="#").select(r"^(mu|sigma)\.\d$").to_numpy()
    return kept, seconds * cost.cpu / cost.wall


def compare(path, model, settings, links, *, program, data, cmdstan, warmup, draws):
    """`links` has, for each free parameter, the function that puts it on its normal scale."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(program, folder / "model.stan")
        subprocess.run(["make", "-s", "-C", cmdstan, folder / "model"], check=True)
        (folder / "data.json").write_text(json.dumps(data))
        (folder / "init.json").write_text(json.dumps(near_the_mode(path, model, settings, links)))
        chains = [run_stan(folder, chain, warmup, draws) for chain in range(CHAINS)]
        flags = [f"--set={name}={value}" for name, value in settings.items()]
        flags += f"--model={model}", "--method=bayes", "--no-report", "--jobs=1"
        for _ in range(2):  # the first round fills the cache
            cost = timing.command("fit", path, *flags, "--out", folder / "ours")
        ours = pl.read_csv(folder / "ours/effects.csv").sort("term", maintain_order=True)
    theirs, seconds = np.moveaxis([kept for kept, _ in chains], 2, 0), sum(cpu for _, cpu in chains)
    sizes = [float(arviz.ess(quantity)) for quantity in theirs]
    print(f"Stan: least ESS {min(sizes):.0f} in {seconds:.0f} CPU s of sampling")
    print(f"ours: least ESS {ours['ess'].min():.0f} in {cost.cpu:.1f} CPU s, for the whole run")
    print(f"ratio: {ours['ess'].min() / cost.cpu / (min(sizes) / seconds):.0f}x")
    for row, quantity, size in zip(ours.to_dicts(), theirs, sizes, strict=True):
        error = np.hypot(quantity.std() / size**0.5, row["sd"] / row["ess"] ** 0.5)
        print(
            f"{row['parameter']} {row['term']}: Stan {quantity.mean():.3f} ({quantity.std():.3f}), "
            f"ours {row['mean']:.3f} ({row['sd']:.3f}), "
            f"{(row['mean'] - quantity.mean()) / error:+.1f} Monte Carlo errors apart"
        )
