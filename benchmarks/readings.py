"""Which reading of CC-RL best predicts people's held-out choices? Usage: readings.py TABLE...

Only readings in which a causal rate of 0 leaves the links alone take part, so `signs` does not.
"""

import sys
from itertools import product

import numpy as np

import cogtransfer

MODELS = {"regression": "cc-rl", "step": "cc-rl-step"}
# A block's first centred outcome is 0, so starting from it changes nothing.
OUTCOMES = {
    "paid": {},
    "paid, from the first": {"start_at_first_outcome": 1},
    "centred": {"centre_outcome": 1},
}


def heldout(table, model, **settings):
    fits = cogtransfer.fit(table, model, method="map", holdout="block", set=settings)["fits"]
    return fits["heldout_log_likelihood"].to_numpy()


baselines = {table: heldout(table, "frl") for table in sys.argv[1:]}
print("Eq. 6 | links | outcome |", " | ".join(baselines))
for rule, dimensions, outcome in product(MODELS, (0, 1), OUTCOMES):
    settings = {"link_dimensions": dimensions} | OUTCOMES[outcome]
    gaps = [heldout(table, MODELS[rule], **settings) - frl for table, frl in baselines.items()]
    cells = [f"{gap.sum():+,.0f} ({gap.std(ddof=1) * np.sqrt(len(gap)):.0f})" for gap in gaps]
    print(rule, ("feature", "dimension")[dimensions], outcome, *cells, sep=" | ", flush=True)
