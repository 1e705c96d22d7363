"""`analyze` on Experiment 2's 114 participants, against its regression written in plain NumPyro.

Both are whole processes with an empty JAX cache and the same chains and draws. `analyze` also
reads the presses, screens participants and saves its posterior. The data are simulated.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import timing

DESIGN, PARTICIPANTS = "independent-structure", 114
CHAINS, WARMUP, DRAWS = 4, 300, 750
CONTRASTS = {"1>2": [1, -1, 0, 0], "3>4": [0, 0, 1, -1], "1+2>3+4": [0.5, 0.5, -0.5, -0.5]}


def by_hand(folder):
    import jax
    import numpyro
    import numpyro.distributions as dist
    from numpyro.diagnostics import effective_sample_size
    from numpyro.infer import MCMC, NUTS

    def model(person, context, visit, repeat, correct):
        cells = numpyro.sample("cells", dist.Normal(0, 5).expand([4]))
        nuisance = numpyro.sample("nuisance", dist.Normal(0, 5).expand([2]))
        spread = numpyro.sample("spread", dist.HalfNormal(2.5).expand([2]))
        level = numpyro.sample("level", dist.Normal().expand([PARTICIPANTS]))
        own = numpyro.sample("own", dist.Normal().expand([PARTICIPANTS, 4]))
        own = spread[0] * level[:, None] + spread[1] * (own - own.mean(axis=1, keepdims=True))
        logits = cells[context] + own[person, context] + nuisance[0] * visit + nuisance[1] * repeat
        numpyro.sample("correct", dist.Bernoulli(logits=logits), obs=correct)

    sampler = MCMC(
        NUTS(model),
        num_warmup=WARMUP,
        num_samples=DRAWS,
        num_chains=CHAINS,
        chain_method="parallel",
        progress_bar=False,
    )
    sampler.run(jax.random.key(0), *np.load(folder / "trials.npy").T)
    cells = np.asarray(sampler.get_samples(group_by_chain=True)["cells"])
    effects = cells @ np.transpose(list(CONTRASTS.values())) / 2
    np.save(folder / "by-hand.npy", [effects.mean(axis=(0, 1)), effective_sample_size(effects)])


def prepare(folder):
    import polars as pl

    import cogtransfer

    presses = folder / "presses.csv"
    cogtransfer.simulate(DESIGN, "joint", participants=PARTICIPANTS, out=presses)
    trials = (
        pl.read_csv(presses)
        .drop_nulls("goal")
        .with_columns(repeat=(pl.col("context") == pl.col("context").shift()))
        .filter(stage="test")
        .select(
            pl.col("participant", "context").rank("dense") - 1,
            pl.int_range(pl.len()).over("participant", "context").alias("visit"),
            "repeat",
            "reward",
        )
    )
    np.save(folder / "trials.npy", trials.cast(pl.Int32).to_numpy())
    cogtransfer.replay(presses, "flat")  # compiles the reader
    return presses


def main():
    import polars as pl

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        presses = prepare(folder)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder / "jax")
        options = ["--design", DESIGN, "--no-learning", "--no-similarity", "--no-report"]
        sampling = ["--chains", CHAINS, "--warmup", WARMUP, "--draws", DRAWS]
        ours = timing.command("analyze", presses, *options, *sampling, "--out", folder / "out")
        # Its chains run in parallel, from one compilation: NumPyro's quickest way on a CPU.
        os.environ["JAX_NUM_CPU_DEVICES"] = str(CHAINS)
        baseline = timing.python(__file__, folder)
        effects = pl.read_csv(folder / "out" / "effects.csv")[: len(CONTRASTS)]
        means, sizes = np.load(folder / "by-hand.npy")
    for label, cost, mean, size in [
        ("NumPyro by hand", baseline, means, sizes),
        ("analyze", ours, effects["mean"].to_numpy(), effects["ess"].to_numpy()),
    ]:
        print(
            f"{label:16} {cost.wall:5.1f} s, {cost.cpu:5.1f} CPU s; effects {mean.round(2)}, "
            f"least effective sample size {size.min():.0f}"
        )
    print(
        f"Ratio: {ours.wall / baseline.wall:.2f} in time, {ours.cpu / baseline.cpu:.2f} in CPU "
        "(target: at most 1.2)"
    )


if __name__ == "__main__":
    by_hand(Path(sys.argv[1])) if sys.argv[1:] else main()
