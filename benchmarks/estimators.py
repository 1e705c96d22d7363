"""How often does each estimator name a wrong model as best, and how far off are its estimates?

Usage: estimators.py [SAMPLES [METHOD ...]]

A sample is 30 simulated people of one model on the design `reversal`, paid in wins or in points.
They come from the priors, or from well off them: each parameter's centre is then moved two prior
SDs up or down, by the toss of a coin. The verdict is the one that `fit` prints.
"""

import re
import sys
import time
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

import cogtransfer
from cogtransfer.bandit.family import FAMILY

FIRST_SEED = 1000  # samples before this one were used in developing the estimators
TRIALS, TRIALS_A_BLOCK, PEOPLE_A_CONDITION = (60, 180, 600), 60, 15
SHIFTS = {"priors": 0.0, "off": 2.0}
LEARNERS = ["delta", "frl", "cucb"]
REWARDS = [{"kind": "binary", "base": 0.2, "bonus": 0.6}, {"base": 4, "bonus": 2, "noise_sd": 1}]


def moved(model, shift, random):
    def move(parameter):
        if parameter.fixed or not parameter.drawn:
            return parameter
        prior = parameter.distribution
        mean = prior.mean + random.choice([-shift, shift]) * prior.sd
        return replace(parameter, prior=replace(prior, mean=mean))

    return replace(model, parameters=[*map(move, model.parameters)])


def error(model, fits, truth):
    """The root mean square error, on the scale of the priors and in their SDs."""
    both, errors = fits.filter(model=model.name).join(truth, "participant", suffix="_true"), []
    for parameter in model.free:
        if parameter.drawn and both[f"{parameter.name}_true"].n_unique() > 1:
            prior, names = parameter.distribution, [parameter.name, f"{parameter.name}_true"]
            fitted, true = np.vectorize(prior.linked)(both[names].to_numpy().T)
            errors.append(((fitted - true) / prior.sd).clip(-10, 10))  # ml can end at a bound
    return float(np.sqrt(np.mean(np.square(errors))))


def coverage(model, fits, truth):
    """The share of 95% intervals that hold the truth. Maximum likelihood has none."""
    both = fits.filter(model=model.name).join(truth, "participant", suffix="_true")
    names = [each.name for each in model.free if each.drawn and f"{each.name}_low" in both.columns]
    held = [
        both[f"{name}_true"].is_between(both[f"{name}_low"], both[f"{name}_high"]) for name in names
    ]
    return float(np.mean(held)) if held else np.nan


def trial(trials, shift, sample, methods):
    model = FAMILY.named_models[LEARNERS[sample % len(LEARNERS)]]
    design = {"based_on": "reversal", "blocks": trials // TRIALS_A_BLOCK}
    design["reward"] = REWARDS[sample % len(REWARDS)]
    seed = FIRST_SEED + sample
    agent = moved(model, shift, np.random.default_rng(seed))
    people = cogtransfer.simulate(design, agent, participants=PEOPLE_A_CONDITION, seed=seed)
    for method in methods:
        start = time.process_time()
        result = cogtransfer.fit(people, ["random", *LEARNERS], method=method, jobs=1)
        named = re.match(r"(\S+) is best by", result.findings[0])
        yield {
            "method": method,
            "sample": sample,
            "named": named and named[1],
            "wrong": bool(named and named[1] != model.name),
            "right": bool(named and named[1] == model.name),
            "error": error(model, result["fits"], people["parameters"]),
            "coverage": coverage(model, result["fits"], people["parameters"]),
            "seconds": time.process_time() - start,
        }


def main(samples=42, *methods):
    for trials, (people, shift) in product(TRIALS, SHIFTS.items()):
        rows = pl.DataFrame(
            row
            for sample in range(int(samples))
            for row in trial(trials, shift, sample, methods or ["ml", "map", "hierarchical"])
        )
        for (method,), own in rows.group_by("method", maintain_order=True):
            print(
                f"{trials} trials, {people}, {method}: {own['wrong'].sum()} wrong and "
                f"{own['right'].sum()} right of {len(own)}; error {own['error'].mean():.2f}; "
                f"coverage {own['coverage'].mean():.1%}; "
                f"{own['seconds'].mean():.1f} CPU s a sample. Wrong in samples "
                f"{own.filter('wrong')['sample', 'named'].rows()}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
