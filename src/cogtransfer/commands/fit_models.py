"""Which models `fit` compares: those named, the sums that exploring chose, and a baseline."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cogtransfer.commands import options
from cogtransfer.commands.job import Job
from cogtransfer.core.checks.check_model import require_graded
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.inputs import far_centres
from cogtransfer.core.model import Model
from cogtransfer.core.slopes import Slope
from cogtransfer.core.timed_models import time_warnings, with_time_limits
from cogtransfer.files.models import check_settings, with_settings
from cogtransfer.inference.compare.holdout import make_splits
from cogtransfer.inference.estimates import METHODS, Method
from cogtransfer.inference.explore import exploration
from cogtransfer.inference.explore.candidates import addable_terms
from cogtransfer.inference.explore.exploration import Exploration
from cogtransfer.inference.explore.scoring import Scorer
from cogtransfer.inference.fitting import Fitter
from cogtransfer.inference.slopes.reading import require_parameters, with_slopes


class Lineup(NamedTuple):
    models: list[Model]  # with --set and slopes applied, but not yet rescaled
    baseline: str | None
    explored: Sequence[Exploration]


def choose_models(
    job: Job, data: Dataset, arguments: options.Arguments, slopes: Sequence[Slope]
) -> Lineup:
    given, settings = arguments["model"], arguments["set"] or {}
    if arguments["explore"] and not given:
        given = _usual_bases(data)
    models = job.models(given, data, None)
    baselines = job.models(arguments["baseline"], data, None) if arguments["baseline"] else []
    sums = [base + term for base in models for term in addable_terms(base) if arguments["explore"]]
    check_settings([*models, *sums, *baselines], settings)
    design = None if arguments["design"] is None else job.design(arguments["design"])

    def configure(model: Model) -> Model:
        return with_slopes(with_time_limits(with_settings(settings, model), data, design), slopes)

    configured = [*map(configure, [*models, *sums, *baselines])]
    require_parameters(configured, slopes, arguments["effect"], settings)
    job.warnings += [*far_centres(data.table, configured), *time_warnings(data, configured)]
    for model in filter(lambda model: model.has_times, configured[: len(models)]):
        require_graded(model, data)
    explored = _explore(job, data, models, configure, arguments) if arguments["explore"] else []
    if explored:
        models = [result.base for result in explored]
    for result in explored:
        _include(models, result.chosen)
    baseline = _include(models, baselines[0]) if baselines else None
    return Lineup([*map(configure, models)], baseline, explored)


def _usual_bases(data: Dataset) -> Sequence[Model]:
    """The default models that take the most terms."""
    usual = data.family.model_support.usual
    models = usual(data.traits) if usual else data.family.models
    learners = [model for model in models if model.free] or models
    return [model for model in learners if model.learning_terms] or learners


def _explore(
    job: Job,
    data: Dataset,
    bases: Sequence[Model],
    configure: Callable[[Model], Model],
    arguments: options.Arguments,
) -> list[Exploration]:
    # Sampling every sum would take hours, and EM fits the same hierarchy.
    method: Method = "hierarchical" if arguments["method"] == "bayes" else arguments["method"]
    scorer = Scorer(
        data,
        Fitter(job.runner, arguments["seed"], data.reward_scale),
        method,
        [person.condition if arguments["by_condition"] else "" for person in data.people],
        make_splits(data, arguments["holdout"], arguments["folds"]) if arguments["holdout"] else [],
        configure,
    )
    if not arguments["model"]:
        scores = np.array([scorer.scores(base, scorer.everyone) for base in bases])
        best = bases[scores[:, np.isfinite(scores).all(axis=0)].sum(axis=1).argmax()]
        rivals = f", the best of {', '.join(base.name for base in bases)}" if bases[1:] else ""
        job.remarks.append(f"With no --model, terms were added to {best.name}{rivals}.")
        bases = [best]
    explored = [exploration.explore(scorer, base) for base in bases]
    job.warnings += scorer.warnings
    job.methods["Choice of terms"] = exploration.methods(explored, METHODS[method])
    return explored


def _include(models: list[Model], model: Model) -> str:
    """Add a model, unless it is there with its terms in any order. Returns its name there."""
    for other in models:
        if sorted(other.name.split(" + ")) == sorted(model.name.split(" + ")):
            return other.name
    models.append(model)
    return model.name
