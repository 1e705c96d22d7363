"""How often `analyze` finds effects that are absent, over seeded repetitions on simulated agents.

Flat agents carry nothing from one context to another, so all their contrasts are 0 and a 95%
interval should leave 0 out in 5% of samples.

    python benchmarks/calibration.py [REPETITIONS]
"""

import sys
from collections import Counter

import polars as pl
from scipy import stats

import cogtransfer
from cogtransfer.core.running.runner import Runner
from cogtransfer.files.tables.reading import read_data
from cogtransfer.gridworld.analysis.contrasts import regress_contrasts
from cogtransfer.gridworld.analysis.trials import trial_table
from cogtransfer.inference.regression.mixed_effects import Sampling

GRID_DESIGNS = {"joint-structure": 32, "independent-structure": 64, "ambiguous-structure": 64}


def outside(effects):
    return effects.select((pl.col("low") > 0) | (pl.col("high") < 0)).to_series().to_list()


def grid_world(name, seed):
    design = cogtransfer.load_design(name)
    table = cogtransfer.simulate(design, "flat", participants=GRID_DESIGNS[name], seed=seed).table
    trials, _ = trial_table(design, read_data(table))
    for slopes, label in (True, "default"), (False, "--no-slopes"):
        posterior, _ = regress_contrasts(
            design, trials, Sampling(500, 150, 1, seed, slopes), Runner()
        )
        effects = posterior.table().filter(pl.col("term").is_in(design.contrast_names))
        yield f"{name}, {label}", outside(effects)


def main(repetitions):
    found, tried = Counter(), Counter()
    for seed in range(repetitions):
        for study in (grid_world(name, seed) for name in GRID_DESIGNS):
            for label, flags in study:
                found[label] += sum(flags)
                tried[label] += len(flags)
        if (seed + 1) % 20 == 0 or seed + 1 == repetitions:
            print(f"After {seed + 1} repetitions:")
            show(found, tried)


def show(found, tried):
    for label, count in tried.items():
        low, high = stats.binomtest(found[label], count).proportion_ci()
        rate = found[label] / count
        print(
            f"{label:36} {found[label]:3} of {count:4}: {rate:5.1%} [{low:.1%}, {high:.1%}], "
            f"{rate / 0.05:.1f} times the nominal rate"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 8)
