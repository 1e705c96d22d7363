"""How often `fit` says that a model misses: when it is the true one, and when a misfit is planted.

python benchmarks/checks.py [STUDIES]
"""

import sys

import numpy as np
import polars as pl

import cogtransfer

FIRST_SEED = 10_000  # the test was chosen on seeds below 100
PAIRS = {
    "family": "bandit",
    "options": 2,
    "blocks": 1,
    "dimensions": {"symbol": ["a", "b", "c", "d"]},
    "reward": {"kind": "binary"},
    "payoffs": {"a": 0.8, "b": 0.2, "c": 0.65, "d": 0.35},
    "stages": [
        {"shows": [{"options": list(pair), "times": 25} for pair in ("ab", "cd")]},
        {"shows": [{"options": list(pair), "times": 10} for pair in ("ac", "bd")]}
        | {"outcomes_shown": "none"},
    ],
}


def true_model(seed, people=20):
    return cogtransfer.simulate(PAIRS, "delta", participants=people, seed=seed, jobs=1).table


def guessing(where, seed, people=20):
    """People who guess on half of the trials `where`."""
    table = true_model(seed, people)
    guesses, sides = np.random.default_rng(seed).integers(2, size=(2, len(table)))
    choice = pl.when(where & pl.Series(guesses == 1)).then(pl.Series(sides + 1)).otherwise("choice")
    reward = pl.when(choice == 1).then("outcome1").otherwise("outcome2")
    return table.with_columns(choice=choice, reward=reward)


CASES = {  # each with its share of the studies
    "true model, 20 people": (1, true_model),
    "the same, with no unchosen outcomes": (1, lambda seed: true_model(seed).drop("^outcome.$")),
    "true model, 200 people": (0.2, lambda seed: true_model(seed, 200)),
    "guessing in one pair": (
        0.2,
        lambda seed: guessing(
            pl.col("option1_symbol").is_in(["a", "b"]) & (pl.col("trial") <= 50), seed
        ),
    ),
    "guessing late in learning": (
        0.2,
        lambda seed: guessing(pl.col("trial").is_between(26, 50), seed),
    ),
    "the same, 80 people": (
        0.1,
        lambda seed: guessing(pl.col("trial").is_between(26, 50), seed, 80),
    ),
}

if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 100
    for place, (name, (share, make)) in enumerate(CASES.items(), 1):
        seeds = range(place * FIRST_SEED, place * FIRST_SEED + round(share * studies))
        misses = [
            cogtransfer.fit(make(seed), "delta", seed=seed, jobs=1)["checks"]["misses"].any()
            for seed in seeds
        ]
        rate = np.mean(misses)
        error = np.sqrt(rate * (1 - rate) / len(misses))
        print(f"{name}: {sum(misses)} of {len(misses)}, {rate:.0%} ± {error:.0%}", flush=True)
