"""How often `analyze` finds an effect in random choosers, in each built-in design.

python benchmarks/false_positives.py [SAMPLES OF A BANDIT] [SAMPLES OF A GRID WORLD]
"""

import functools
import re
import sys

import numpy as np

import cogtransfer
from cogtransfer.bandit.analysis import results
from cogtransfer.core.choice_rules import guesser
from cogtransfer.core.family import find_family

PEOPLE = 30  # in each condition
SHORT_CHAIN = {"chains": 1, "draws": 500, "warmup": 150, "similarity": False}
SAME_CHANCE = {}  # each sample of a design would work it out again


def remembered(guess, design, *rest):
    if (key := (design.name, *rest)) not in SAME_CHANCE:
        SAME_CHANCE[key] = guess(design, *rest)
    return SAME_CHANCE[key]


def verdicts(result):
    """Whether each printed test is significant, and each of tests.csv that has no correction."""
    printed, tabled = [], []
    for line in result.findings:
        printed += [float(p) < 0.05 for p in re.findall(r"p [=<] (\d\.\d+)", line)]
        printed += [side != "which" for side in re.findall(r"\], (above|below|which)", line)]
        if line.startswith("Gain over chance"):
            ends = re.findall(r"\[(\S+), (\S+)\]", line)
            printed += [low.startswith("−") == high.startswith("−") for low, high in ends]
    if "tests" in result.tables:
        tabled = (result["tests"].remove(test="pair")["p"].drop_nulls() < 0.05).to_list()
    return printed, tabled or printed


def show(name, samples):
    """The error is over samples, since the tests of one sample are not independent."""
    cells = []
    for flags in zip(*samples, strict=True):
        found, tried = np.array([(sum(each), len(each)) for each in flags]).T
        rate = found.sum() / tried.sum()
        error = np.sqrt(((found - rate * tried) ** 2).sum()) / tried.sum()
        cells.append(f"{rate:.1%} ± {1.96 * error:.1%} of {tried.sum():,}")
    print(f"{name:24} printed: {cells[0]:26} all: {cells[1]}", flush=True)


def main(bandit_samples=100, grid_samples=10):
    results.guess = functools.partial(remembered, results.guess)
    for family, count, options in (
        ("bandit", bandit_samples, {}),
        ("gridworld", grid_samples, SHORT_CHAIN),
    ):
        pooled = []
        for path in find_family(family).designs if count else ():
            samples = []
            for seed in range(100, 100 + count):
                table = cogtransfer.simulate(
                    path.stem, guesser(family), participants=PEOPLE, seed=seed, jobs=1
                )
                samples.append(verdicts(cogtransfer.analyze(table, path.stem, jobs=1, **options)))
            show(path.stem, samples)
            pooled += samples
        if pooled:
            show(f"Every {family}", pooled)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
