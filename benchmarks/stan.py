"""Hierarchical FRL on Niv's people, beside the same model in Stan. Stan takes about 20 minutes.

Usage: stan.py NIV_CSV FRL_STAN CMDSTAN_FOLDER

The Stan program takes the data below, and has parameters mu, sigma and z.
"""

import sys

import numpy as np
import polars as pl
import stan_peer
from scipy.special import logit

path, program, cmdstan = sys.argv[1:]
table = pl.read_csv(path).drop_nulls("choice")
columns = sorted(name for name in table.columns if name.startswith("option"))
cells = np.array([[name[8:] + str(cell) for cell in table[name]] for name in columns]).T
starts_block = table.select(pl.struct("participant", "block").is_first_distinct())[:, 0]
data = stan_peer.people_rows(table) | {
    "starts_block": starts_block.cast(int).to_list(),
    "choice": table["choice"].to_list(),
    "feature": (np.unique(cells, return_inverse=True)[1].reshape(-1, 3, 3) + 1).tolist(),
    "reward": table["reward"].to_list(),
}
links = {"learning_rate": logit, "decay": logit, "inverse_temperature": np.log}
peer = {"program": program, "data": data, "cmdstan": cmdstan, "warmup": 150, "draws": 250}
stan_peer.compare(path, "frl", {"lapse": 0}, links, **peer)
