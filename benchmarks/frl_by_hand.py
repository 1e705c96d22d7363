"""The baseline for fitting: FRL as a lab would write it, with five random starts of L-BFGS-B.

Usage: frl_by_hand.py DATA OUT
"""

import sys

import numpy as np
import polars as pl
from scipy.optimize import minimize

BOUNDS = [(0, 1), (0, 1), (0, 50), (0, 1)]  # learning rate, decay, inverse temperature, lapse


def read(path):
    """Each person's name and stages, and their features, block starts, choices and rewards."""
    table = pl.read_csv(path, infer_schema_length=1000)
    columns = [f"option{k}_{name}" for k in (1, 2, 3) for name in ("shape", "color", "texture")]
    labels = sorted(set(table.select(columns).to_numpy().ravel()) - {None})
    table = table.with_columns(pl.col(columns).replace_strict(labels, range(9), default=-1))
    for (name,), own in table.group_by("participant", maintain_order=True):
        features = np.array(own.select(columns).to_numpy(order="c")).reshape(-1, 3, 3)
        starts = np.diff(own["block"], prepend=0) != 0
        choice, reward = np.array(own["choice"]) - 1, np.array(own["reward"])
        yield name, np.array(own["stage"]), (features, starts, choice, reward)


def negative_log_likelihood(x, features, starts, choice, reward):
    weights, value, kept, total = np.zeros(9), np.zeros(3), np.zeros(3), 0.0
    for t in range(len(choice)):
        if starts[t]:
            weights[:] = 0.0
        for k in range(3):
            value[k] = 0.0
            for d in range(3):
                if features[t, k, d] >= 0:
                    value[k] += weights[features[t, k, d]]
        top, norm = max(value[0], value[1], value[2]), 0.0
        for k in range(3):
            norm += np.exp(x[2] * (value[k] - top))
        p = np.exp(x[2] * (value[choice[t]] - top)) / norm
        total -= np.log(max((1 - x[3]) * p + x[3] / 3, 1e-200))
        for d in range(3):
            kept[d] = weights[features[t, choice[t], d]] + x[0] * (reward[t] - value[choice[t]])
        for f in range(9):
            weights[f] *= 1 - x[1]
        for d in range(3):
            if features[t, choice[t], d] >= 0:
                weights[features[t, choice[t], d]] = kept[d]
    return total


def five_starts(function, arguments, random):
    starts = random.uniform([0, 0, 0, 0], [1, 1, 10, 0.2], (5, 4))
    return min(minimize(function, x, arguments, "L-BFGS-B", bounds=BOUNDS).fun for x in starts)


if __name__ == "__main__":
    import numba

    compiled, random = numba.njit(cache=True)(negative_log_likelihood), np.random.default_rng(0)
    rows = [(name, -five_starts(compiled, own, random)) for name, _, own in read(sys.argv[1])]
    pl.DataFrame(rows, schema=["participant", "baseline"], orient="row").write_csv(sys.argv[2])
