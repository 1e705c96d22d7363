"""Simulation-based calibration of `fit --method bayes`: draw a group from the priors, and fit it.

Usage: bayes_calibration.py [STUDIES_A_CASE]
"""

import sys
from collections import defaultdict

import numpy as np
import polars as pl
from scipy import stats

import cogtransfer
from cogtransfer.bandit.models import frl

MODEL, PEOPLE = frl.model.fix(lapse=0, neutral_reward=0), 20
NAMES = [each.name for each in MODEL.free]
PRIORS = [each.distribution for each in MODEL.free]
DESIGN = {"based_on": "dimensions", "blocks": 5, "contrasts": []}
DESIGN["stages"] = [{"adds": ["shape", "color", "texture"], "trials": 18, "targets": "one"}]
# The half-normal prior of the SDs, and the sessions. Each has 90 trials.
CASES = {"usual priors": (1.0, 1), "a spread near 0": (0.05, 1), "two sessions": (0.5, 2)}
EFFECT_SD = 0.5


def study(seed, scale, sessions):
    """For each term, where the truth falls: below its 95% interval, in it, or above it."""
    random, size = np.random.default_rng([seed, sessions, int(100 * scale)]), len(NAMES)
    truth = {
        "mean": random.normal([each.mean for each in PRIORS], [each.sd for each in PRIORS]),
        "group": random.normal(0, EFFECT_SD, size),
        "sd": np.abs(random.normal(0, scale, size)),
        "session_sd": np.abs(random.normal(0, scale, size)) * (sessions > 1),
    }
    truth["reliability"] = truth["sd"] ** 2 / (truth["sd"] ** 2 + truth["session_sd"] ** 2)
    person = np.repeat(np.arange(PEOPLE), sessions)
    linked = truth["mean"] + np.outer(person % 2 - 0.5, truth["group"])
    linked += truth["sd"] * random.normal(size=(PEOPLE, size))[person]
    linked += truth["session_sd"] * random.normal(size=linked.shape)
    values = {
        name: [*map(prior.value, own)]
        for name, prior, own in zip(NAMES, PRIORS, linked.T, strict=True)
    }
    visits = pl.DataFrame({"participant": np.arange(len(person)), **values})
    table = cogtransfer.simulate(DESIGN, MODEL, parameters=visits, seed=seed, jobs=1).table
    visit = pl.col("fitted_participant").cast(int)
    table = table.with_columns(
        participant=visit // sessions, session=visit % sessions, group=visit // sessions % 2
    )
    priors = [f"sd({name}) ~ halfnormal({scale})" for name in NAMES]
    priors += [f"effects({name}) ~ normal({EFFECT_SD})" for name in NAMES]
    effects = cogtransfer.fit(
        table,
        MODEL,
        effect=" + ".join(NAMES) + " ~ group",
        prior=priors,
        chains=2,
        draws=400,
        seed=seed,
        jobs=1,
    )["effects"]
    for row in effects.to_dicts():
        true = truth[row["term"]][NAMES.index(row["parameter"])]
        yield row["term"], int(true > row["high"]) - int(true < row["low"]), row["ess"]


for case, settings in CASES.items():
    found = defaultdict(list)
    for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 100):
        for term, *rest in study(seed, *settings):
            found[term].append(rest)
    for term, own in found.items():
        sides, sizes = np.transpose(own)
        low, high = stats.binomtest(int((sides == 0).sum()), len(sides)).proportion_ci()
        print(
            f"{case}, {term}: {(sides == 0).mean():.1%} of {len(sides)} [{low:.1%}, {high:.1%}]; "
            f"{(sides < 0).sum()} below, {(sides > 0).sum()} above; "
            f"median ESS {np.median(sizes):.0f}",
            flush=True,
        )
