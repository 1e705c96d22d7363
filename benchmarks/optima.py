"""How often does the search miss the best known fit, which is the best of many more descents?

Usage: optima.py ml|map [MODEL ...]

People are simulated, and most models suit them badly, which makes likelihoods rugged.
"""

import sys

import numpy as np

import cogtransfer
from cogtransfer.core.running.runner import Runner
from cogtransfer.files.tables.reading import read_data
from cogtransfer.inference.fitting import Fitter, whole_case
from cogtransfer.inference.optimise.search import costs_at, find_optimum
from cogtransfer.inference.optimise.space import make_space, screening_points

MISS, DESCENTS, FLAGS = 0.05, 60, ("unrepeated", "rival")
SEED = 2  # the search was tuned on other people
SHORT = {"based_on": "feature-transfer", "blocks": 2}  # 90 trials
SAMPLES = [(SHORT, ["frl", "structure-rl"], 17), ("joint-structure", ["joint", "meta"], 8)]


def shortfall(model, case, fit, use_priors):
    problem = case.problem(model, make_space(model, use_priors))
    points = np.vstack([screening_points(model, use_priors, seed) for seed in (1, 2, 3)])
    starts = np.random.default_rng(SEED).permutation(points)[:DESCENTS]
    ends = [find_optimum(model, problem, start[None], 1).point for start in starts]
    costs = costs_at(model, problem, np.array([fit.point, *ends]))
    return costs[0] - costs.min()


use_priors, chosen = {"ml": False, "map": True}[sys.argv[1]], sys.argv[2:]
for design, players, each in SAMPLES:
    data = read_data(cogtransfer.simulate(design, players, participants=each, seed=SEED).table)
    cases = [whole_case(data.family_name, person.episode) for person in data.people]
    for name, model in data.family.named_models.items():
        if not model.free or (chosen and name not in chosen):
            continue
        model = data.reward_scale.rescale(data.family.model_support.adapt(model, data.traits))
        with Runner() as runner:
            fits = Fitter(runner, 0, data.reward_scale).fit_each(model, cases, use_priors)
        pairs = zip(cases, fits, strict=True)
        gaps = np.array([shortfall(model, *pair, use_priors) for pair in pairs])
        flagged = np.array([any(own.kind in FLAGS for own in fit.warnings) for fit in fits])
        at_chance = np.array([any(own.kind == "chance" for own in fit.warnings) for fit in fits])
        unflagged = ~flagged & (gaps > MISS)
        print(
            f"{name}: {(gaps > MISS).sum()} of {len(fits)} missed, by {gaps.max():.2f} at most; "
            f"{flagged.sum()} flagged, and {unflagged.sum()} missed unflagged, of which "
            f"{(unflagged & at_chance).sum()} are marked as no better than chance",
            flush=True,
        )
