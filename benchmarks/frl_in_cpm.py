"""Time cpm-toolbox fitting FRL with five starts. It is GPL, so give it an environment of its own.

Usage: frl_in_cpm.py DATA
"""

import sys
import time
import warnings

import numba
import numpy as np
import pandas as pd
from cpm.generators import Parameters, SessionWrapper, Value, Wrapper
from cpm.optimisation import FminBound
from frl_by_hand import BOUNDS, negative_log_likelihood, read

NAMES = ["rate", "decay", "beta", "lapse"]
FEATURES = [f"f{index}" for index in range(9)]
compiled = numba.njit(negative_log_likelihood)


def one_trial(parameters, trial):
    rate, decay, beta, lapse = (getattr(parameters, name).value for name in NAMES)
    weights = np.array(parameters.weights.value) * (not trial.starts)
    features, choice = trial[FEATURES].to_numpy(int).reshape(3, 3), int(trial.observed)
    value = (weights[features] * (features >= 0)).sum(axis=1)
    odds = np.exp(beta * (value - value.max()))
    p = (1 - lapse) * odds[choice] / odds.sum() + lapse / 3
    chosen = features[choice][features[choice] >= 0]
    updated = weights[chosen] + rate * (trial.reward - value[choice])
    weights = weights * (1 - decay)
    weights[chosen] = updated
    return {"weights": weights, "dependent": np.array([-np.log(max(p, 1e-200))])}


def all_trials(parameters, data):
    x = np.array([getattr(parameters, name).value for name in NAMES], dtype=float)
    return {"dependent": np.full(len(data[2]), compiled(x, *data) / len(data[2]))}


def prepare(table):
    features = np.array(table[FEATURES], order="C").reshape(-1, 3, 3)
    return features, *(np.array(table[name]) for name in ("starts", "observed", "reward"))


def seconds_a_person(wrap, people, **state):
    free = {
        name: Value(value=high / 10, lower=low, upper=high, prior="uniform")
        for name, (low, high) in zip(NAMES, BOUNDS, strict=True)
    }
    search = FminBound(
        model=wrap(data=people[0], parameters=Parameters(**free, **state)),
        data=pd.concat(people).groupby("ppt"),
        minimisation=lambda predicted, observed, **_: float(np.sum(predicted)),
        number_of_starts=5,
        approx_grad=True,
    )
    start = time.process_time()
    search.optimise()
    return (time.process_time() - start) / len(people)


warnings.simplefilter("ignore")
tables = [
    pd.DataFrame(features.reshape(-1, 9), columns=FEATURES).assign(
        starts=starts, observed=choice, reward=reward, ppt=name
    )
    for name, _, (features, starts, choice, reward) in read(sys.argv[1])
]
compiled(np.ones(4), *prepare(tables[0]))
fast = seconds_a_person(lambda **k: SessionWrapper(all_trials, prepare=prepare, **k), tables[::22])
print(f"cpm-toolbox, Numba route (20 people): {1000 * fast:.0f} ms a person", flush=True)
slow = seconds_a_person(lambda **k: Wrapper(one_trial, **k), tables[:1], weights=np.zeros(9))
print(f"cpm-toolbox, per-trial wrapper (1 person): {slow:.1f} s a person")
