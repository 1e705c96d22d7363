"""The baseline for `range`: as a lab would write it, with five random starts of L-BFGS-B.

Usage: range_by_hand.py DATA OUT
"""

import sys

import numba
import numpy as np
import polars as pl
from scipy.optimize import minimize

BOUNDS = [(0, 1), (0, 1), (0, 1), (0, 500)]  # the three rates, and the inverse temperature


def read(path):
    """Each person's name, and their symbols, choices and the outcomes that they saw."""
    table = pl.read_csv(path, infer_schema_length=None)
    for (name,), own in table.group_by("participant", maintain_order=True):
        symbols = own.select(pl.col("^option._symbol$").str.slice(1).cast(int) - 1).to_numpy(
            order="c"
        )
        choice = own["choice"].to_numpy() - 1
        seen = own["outcome1", "outcome2"].cast(pl.Float64).to_numpy(order="c", writable=True)
        seen[np.arange(len(own)), choice] = own["reward"].cast(pl.Float64).to_numpy()
        yield name, (np.array(symbols), choice, seen)


@numba.njit(cache=True)
def negative_log_likelihood(x, symbols, choice, seen):
    value, top, total = np.zeros(8), np.zeros((8, 8)), 0.0
    for t in range(len(choice)):
        chosen, other = symbols[t, choice[t]], symbols[t, 1 - choice[t]]
        total += np.logaddexp(0.0, x[3] * (value[other] - value[chosen]))
        own, forgone = seen[t, choice[t]], seen[t, 1 - choice[t]]
        if np.isnan(own):
            continue
        pair, largest = (min(chosen, other), max(chosen, other)), forgone if forgone > own else own
        if largest > top[pair]:
            top[pair] += x[2] * (largest - top[pair])
        value[chosen] += x[0] * (own / (1 + top[pair]) - value[chosen])
        if not np.isnan(forgone):
            value[other] += x[1] * (forgone / (1 + top[pair]) - value[other])
    return total


def five_starts(arguments, random):
    starts = random.uniform(0, [1, 1, 1, 10], (5, 4))
    fits = (
        minimize(negative_log_likelihood, x, arguments, "L-BFGS-B", bounds=BOUNDS) for x in starts
    )
    return min(fit.fun for fit in fits)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    rows = [(name, -five_starts(own, random)) for name, own in read(sys.argv[1])]
    pl.DataFrame(rows, schema=["participant", "baseline"], orient="row").write_csv(sys.argv[2])
