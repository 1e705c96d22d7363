"""Malloy et al.'s whole comparison, beside plain NumPy and SciPy fitting FRL alone."""

import tempfile
import time
from pathlib import Path

import numpy as np
import timing
from frl_by_hand import five_starts, read
from threadpoolctl import threadpool_limits

import cogtransfer

SAMPLED = 21  # of the 531 plain fits


def plain(x, features, starts, choice, reward, scored):
    weights, total = np.zeros(10), 0.0  # the tenth stands for a dimension not shown
    for t in range(len(choice)):
        if starts[t]:
            weights[:] = 0
        value = weights[features[t]].sum(axis=1)
        if scored[t]:
            odds = np.exp(x[2] * (value - value.max()))
            total -= np.log(max((1 - x[3]) * odds[choice[t]] / odds.sum() + x[3] / 3, 1e-200))
        chosen = features[t, choice[t]]
        updated = weights[chosen] + x[0] * (reward[t] - value[choice[t]])
        weights *= 1 - x[1]
        weights[chosen], weights[9] = updated, 0
    return total


with tempfile.TemporaryDirectory() as folder:
    data = Path(folder) / "people.csv"
    for count in (1, 59):  # the first round fills the cache
        cogtransfer.simulate("feature-transfer", "cc-rl", participants=count, out=data)
        options = "--participants=3", "--no-report", "--jobs=1", "--data", data, "--out", folder
        ours = timing.command("reproduce", "transfer", *options).cpu
    people, random, start = (
        list(read(data))[:: 177 // SAMPLED][:SAMPLED],
        np.random.default_rng(0),
        time.process_time(),
    )
    for index, (_, stage, arrays) in enumerate(people):
        with threadpool_limits(1):  # idle BLAS threads would count as the baseline's CPU time
            five_starts(plain, (*arrays, stage == 1 + index % 3), random)
    each = (time.process_time() - start) / SAMPLED
print(f"plain FRL: {each:.2f} CPU s a fit, so {531 * each:,.0f} s for 531")
print(f"ours, nine models (4,779 fits, whole process): {ours:.0f} CPU s")
print(f"ratio: 1/{531 * each / ours:.1f}")
