"""How often MAP's 95% intervals hold the truth, for people from the priors, and what they cost.

Give a model and a number of people to measure that one alone, as in `intervals.py meta 100`.
"""

import sys
import time

import numpy as np

import cogtransfer
from cogtransfer.core.family import find_family
from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.fitting import Fitter
from cogtransfer.inference.intervals import posteriors
from cogtransfer.inference.optimise.space import values_at
from cogtransfer.planning.recovery import simulate_cases

SEED = 2718  # none of these people played a part in choosing the method's settings
PEOPLE = {"frl": 900, "cc-rl": 300, "ibl": 150, "joint": 100}
DESIGNS = {"bandit": "feature-transfer", "gridworld": "joint-structure"}
MODELS = {
    name: model for family in DESIGNS for name, model in find_family(family).named_models.items()
}


def laplace(fit):
    margin = 1.96 * np.sqrt(fit.covariance.diagonal())
    return [values_at(fit.prior, fit.point + each)[fit.prior.free] for each in (-margin, margin)]


def measure(model, count):
    design = cogtransfer.load_design(DESIGNS[model.family])
    cases, true = simulate_cases(design, model, count, SEED)
    true = true[:, [not each.fixed for each in model.parameters]]
    with Runner(1) as runner:
        Fitter(runner).fit_each(model, cases[:1], use_priors=True)  # compiles
        start = time.process_time()
        fits = Fitter(runner).fit_each(model, cases, use_priors=True)
        fitted = time.process_time()
        sampled = posteriors(runner, model, cases, fits)
        end = time.process_time()
    print(
        f"{model.name}, {count} people (standard error {np.sqrt(0.95 * 0.05 / count):.1%}): "
        f"{1000 * (fitted - start) / count:.0f} ms a fit, {1000 * (end - fitted) / count:.0f} ms "
        f"more for its intervals; {sum(each.is_imprecise for each in sampled)} are imprecise"
    )
    ours = [(each.low, each.high) for each in sampled]
    for method, ends in (("Laplace", list(map(laplace, fits))), ("sampled", ours)):
        low, high = np.swapaxes(ends, 0, 1)
        shares = zip(model.free, ((low <= true) & (true <= high)).mean(axis=0), strict=True)
        print(f"  {method}:", ", ".join(f"{each.name} {share:.1%}" for each, share in shares))


if __name__ == "__main__":
    for name, count in [sys.argv[1:]] if sys.argv[1:] else PEOPLE.items():
        measure(MODELS[name], int(count))
