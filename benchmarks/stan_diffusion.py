"""Hierarchical `delta + diffusion` on the people of HDDM's tutorial, beside Stan's `wiener`.

Usage: stan_diffusion.py HDDM_PST_CSV CMDSTAN_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import stan_peer
from scipy.special import logit

path, cmdstan = sys.argv[1:]
table = pl.read_csv(path)
symbols = np.unique(table["option1_symbol", "option2_symbol"].to_numpy(), return_inverse=True)[1]
is_second = table["choice"].to_numpy() == 2
chosen, other = np.where(is_second[:, None], symbols[:, ::-1], symbols).T + 1
data = stan_peer.people_rows(table) | {
    "symbols": int(symbols.max()) + 1,
    "chosen": chosen.tolist(),
    "other": other.tolist(),
    "forced": table["forced"].to_list(),
    "reward": table["reward"].to_list(),
    "seconds": (table["rt_ms"] / 1000).to_list(),
}
links = {"learning_rate": logit}
links |= dict.fromkeys(["inverse_temperature", "threshold", "non_decision_time"], np.log)
settings = {"initial_value": 0.5, "lapse": 0.05, "lapse_window": 5}
program = Path(__file__).with_name("diffusion.stan")
peer = {"program": program, "data": data, "cmdstan": cmdstan, "warmup": 200, "draws": 400}
stan_peer.compare(path, "delta + diffusion", settings, links, **peer)
