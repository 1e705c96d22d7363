"""The regression of Experiment 2's size, against a plain NumPyro model of single trials.

Each is timed in a new process with an empty JAX cache, from trials in memory to summarised
effects, compiling included, with the same chains and draws. The participants are simulated.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import timing

DESIGN, PARTICIPANTS = "independent-structure", 114
CHAINS, WARMUP, DRAWS = 4, 300, 750
CONTRASTS = {"1>2": [1, -1, 0, 0], "3>4": [0, 0, 1, -1], "1+2>3+4": [0.5, 0.5, -0.5, -0.5]}


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


def by_hand(folder):
    # Chains in parallel share one compilation, which is NumPyro's quickest way on a CPU.
    os.environ["JAX_NUM_CPU_DEVICES"] = str(CHAINS)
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

    trials, start = np.load(folder / "trials.npy"), clocks()
    sampler = MCMC(
        NUTS(model),
        num_warmup=WARMUP,
        num_samples=DRAWS,
        num_chains=CHAINS,
        chain_method="parallel",
        progress_bar=False,
    )
    sampler.run(jax.random.key(0), *trials.T)
    cells = np.asarray(sampler.get_samples(group_by_chain=True)["cells"])
    effects = cells @ np.transpose(list(CONTRASTS.values())) / 2
    means, sizes = effects.mean(axis=(0, 1)), effective_sample_size(effects)
    np.savez(folder / "by_hand", cost=clocks() - start, means=means, sizes=sizes)


def ours(folder):
    import polars as pl

    import cogtransfer
    from cogtransfer.core.running.runner import Runner
    from cogtransfer.gridworld.analysis.contrasts import regress_contrasts
    from cogtransfer.inference.regression.mixed_effects import Sampling

    trials, start = pl.read_parquet(folder / "trials.parquet"), clocks()
    sampling = Sampling(DRAWS, WARMUP, CHAINS, seed=0, slopes=True)
    with Runner(jobs=None) as runner:
        posterior, _ = regress_contrasts(cogtransfer.load_design(DESIGN), trials, sampling, runner)
    effects = posterior.table()[: len(CONTRASTS)]
    np.savez(folder / "ours", cost=clocks() - start, means=effects["mean"], sizes=effects["ess"])


def prepare(folder):
    import polars as pl

    import cogtransfer
    from cogtransfer.files.tables.reading import read_data
    from cogtransfer.gridworld.analysis.trials import trial_table

    presses = cogtransfer.simulate(DESIGN, "joint", participants=PARTICIPANTS).table
    trials, _ = trial_table(cogtransfer.load_design(DESIGN), read_data(presses))
    trials.write_parquet(folder / "trials.parquet")
    indices = pl.col("participant", "context", "visit").rank("dense") - 1
    test = trials.filter(stage="test").select(indices, "repeat", "correct")
    np.save(folder / "trials.npy", test.cast(pl.Int32).to_numpy())


def main():
    costs = {}
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name))
        os.environ |= {"COGTRANSFER_CACHE_DIR": name, "JAX_COMPILATION_CACHE_DIR": f"{name}/jax"}
        for label in "by_hand", "ours":
            timing.python(__file__, label, folder)
            found = dict(np.load(folder / f"{label}.npz"))
            wall, cpu = costs[label] = found["cost"]
            print(
                f"{label:8} {wall:5.1f} s, {cpu:5.1f} CPU s; effects {found['means'].round(2)}, "
                f"least effective sample size {found['sizes'].min():.0f}, "
                f"or {found['sizes'].min() / cpu:.0f} a CPU second"
            )
    wall, cpu = costs["ours"] / costs["by_hand"]
    print(f"Ratio: {wall:.2f} in time, {cpu:.2f} in CPU")


if __name__ == "__main__":
    if sys.argv[1:]:
        {"by_hand": by_hand, "ours": ours}[sys.argv[1]](Path(sys.argv[2]))
    else:
        main()
