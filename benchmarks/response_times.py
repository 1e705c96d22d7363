"""Do response times sharpen the learning rate? In simulation, and between real people's sessions.

Usage: response_times.py [EISENBERG_RULES_CSV]

The same choices are fitted with their times and without, by the default method. Learning rates are
compared as log odds, and differences have 95% bootstrap intervals over people.
"""

import sys

import numpy as np
import polars as pl
from scipy import special, stats

import cogtransfer

MODELS = "delta + lapse", "delta + diffusion"
PEOPLE = 300


def fitted(table):
    """For each model, everyone's fit, in order of name."""
    fits = (cogtransfer.fit(table, model, report=False)["fits"] for model in MODELS)
    return [of_model.sort("participant") for of_model in fits]


def rate(fits, end=""):
    return special.logit(fits[f"learning_rate{end}"].to_numpy())


def correlation(first, second):
    return np.corrcoef(first, second)[0, 1]


def error(first, second):
    return np.sqrt(np.mean((first - second) ** 2))


def report(name, statistic, without, with_times):
    def gain(*columns):
        return statistic(*columns[2:]) - statistic(*columns[:2])

    found = stats.bootstrap([*without, *with_times], gain, paired=True, vectorized=False, rng=0)
    low, high = found.confidence_interval
    print(
        f"  {name}: {statistic(*without):.2f} without times, {statistic(*with_times):.2f} with; "
        f"difference {gain(*without, *with_times):+.2f} [{low:+.2f}, {high:+.2f}]"
    )


def report_widths(pairs):
    widths = [np.median(rate(fits, "_high") - rate(fits, "_low")) for fits in pairs]
    print(f"  median width of a 95% interval: {widths[0]:.2f} without times, {widths[1]:.2f} with")


for design in "reversal", "range-adaptation":
    count = PEOPLE // len(cogtransfer.load_design(design).condition_names)
    people = cogtransfer.simulate(design, MODELS[1], participants=count, seed=1)
    true, fits = rate(people["parameters"].sort("participant")), fitted(people.table)
    print(f"{design}, {len(true)} simulated people:")
    for name, statistic in ("correlation with the truth", correlation), ("error", error):
        report(name, statistic, *((true, rate(of_model)) for of_model in fits))
    report_widths(fits)

for path in sys.argv[1:]:
    table = pl.read_csv(path)
    first, second = (fitted(table.filter(session=session)) for session in (1, 2))
    print(f"{path}, {len(first[0])} people:")
    pairs = [(rate(one), rate(other)) for one, other in zip(first, second, strict=True)]
    report("correlation between sessions", correlation, *pairs)
    report_widths([pl.concat(sessions) for sessions in zip(first, second, strict=True)])
    for number, session in enumerate((first, second), 1):
        without, with_times = (fits["learning_rate"].median() for fits in session)
        print(f"  median rate in session {number}: {without:.3f} without, {with_times:.3f} with")
    for name in "threshold", "non_decision_time":
        between = correlation(first[1][name].log(), second[1][name].log())
        print(f"  {name} between sessions: {between:.2f}")
