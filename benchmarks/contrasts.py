"""How often `Result.contrast` finds a difference between two rates that are the same.

Run it as `python benchmarks/contrasts.py STUDIES METHOD…`. Each study has 20 people who follow
`delta`, and is fitted by `delta + asymmetry`.
"""

import sys

import numpy as np

import cogtransfer

DESIGN = {
    "family": "bandit",
    "options": 2,
    "blocks": 6,
    "stages": [{"trials": 20}],
    "reward": {"kind": "binary", "base": 0.25, "bonus": 0.5},
}


def interval(seed, method):
    people = cogtransfer.simulate(DESIGN, "delta", participants=20, seed=seed, jobs=1)
    fitted = cogtransfer.fit(people, "delta + asymmetry", method=method, report=False, jobs=1)
    return fitted.contrast("learning_rate", "loss_rate").table["mean", "low", "high"].row(0)


if __name__ == "__main__":
    studies = int(sys.argv[1])
    for method in sys.argv[2:]:
        mean, low, high = np.transpose([interval(seed, method) for seed in range(studies)])
        share = np.mean((low > 0) | (high < 0))
        print(
            f"{method}: 0 is outside {share:.1%} of {studies} intervals "
            f"(SE {np.sqrt(share * (1 - share) / studies):.1%}). The differences have a mean of "
            f"{mean.mean():+.3f} and an SD of {mean.std():.3f}, and the intervals a mean "
            f"half-width of {np.mean(high - low) / 2:.3f}."
        )
