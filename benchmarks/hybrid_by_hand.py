"""The baseline for `hybrid`: as a lab would write it for the two-step task alone.

It takes five random starts of L-BFGS-B. Usage: hybrid_by_hand.py DATA OUT
"""

import sys

import numba
import numpy as np
import polars as pl
from scipy.optimize import minimize

BOUNDS = [(0, 1), (0, 1), (0, 1), (0, 1), (0, 500)]


def read(path):
    """Each person's name, and their first choices, second states, second choices and rewards."""
    trials = (
        pl.read_csv(path)
        .group_by("participant", "trial", maintain_order=True)
        .agg(
            first=pl.first("choice") - 1,
            state=(pl.first("next_state") == "b").cast(int),
            second=(pl.last("choice") - 1).fill_null(-1),
            reward=pl.sum("reward"),
        )
        .drop_nulls("first")
    )
    for (name,), own in trials.group_by("participant", maintain_order=True):
        yield name, own["first", "state", "second", "reward"].to_numpy(order="c")


@numba.njit(cache=True)
def negative_log_likelihood(x, trials):
    rate, eligibility, decay, weight, beta = x
    q1, q2, counts, total = np.zeros(2), np.zeros((2, 2)), np.zeros((2, 2)), 0.0
    for first, state, second, reward in trials:
        best_a, best_b, lead = max(q2[0, 0], q2[0, 1]), max(q2[1, 0], q2[1, 1]), 0.0
        for action in range(2):
            tries = max(counts[action, 0] + counts[action, 1], 1.0)
            planned = (counts[action, 0] * best_a + counts[action, 1] * best_b) / tries
            lead += (1 if action == first else -1) * (weight * planned + (1 - weight) * q1[action])
        total += np.logaddexp(0.0, -beta * lead)
        counts[first, 0] *= 1 - decay
        counts[first, 1] *= 1 - decay
        counts[first, state] += 1
        if second >= 0:
            total += np.logaddexp(0.0, beta * (q2[state, 1 - second] - q2[state, second]))
            q1[first] += rate * (q2[state, second] - q1[first])
            error = reward - q2[state, second]
            q2[state, second] += rate * error
            q1[first] += rate * eligibility * error
    return total


def five_starts(trials, random):
    starts = random.uniform(0, [1, 1, 1, 1, 10], (5, 5))
    fits = (
        minimize(negative_log_likelihood, x, (trials,), "L-BFGS-B", bounds=BOUNDS) for x in starts
    )
    return min(fit.fun for fit in fits)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    rows = [(name, -five_starts(own, random)) for name, own in read(sys.argv[1])]
    pl.DataFrame(rows, schema=["participant", "baseline"], orient="row").write_csv(sys.argv[2])
