"""Which models `fit` compares: those that were named, and the baseline."""

from collections.abc import Sequence

from cogtransfer.commands import options
from cogtransfer.commands.job import Job
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.model import Model
from cogtransfer.files.models import find_models


def choose_models(
    job: Job, data: Dataset, arguments: options.Arguments
) -> tuple[list[Model], str | None]:
    """The models, with --set applied but not yet rescaled, and the baseline's name."""
    models, baseline = job.models(arguments["model"], data, None), None
    if arguments["baseline"]:
        baseline = _include(models, job.models(arguments["baseline"], data, None)[0])
    return find_models(models, data.family, arguments["set"] or {}), baseline


def _include(models: list[Model], model: Model) -> str:
    """Add a model, unless it is there with its terms in any order. Returns its name there."""
    for other in models:
        if _summands(other) == _summands(model):
            return other.name
    models.append(model)
    return model.name


def _summands(model: Model) -> Sequence[str]:
    return sorted(model.name.split(" + "))
