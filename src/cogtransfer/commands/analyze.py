"""`analyze`: the statistics of a study, from its choices and its design."""

from collections.abc import Mapping, Sequence
from typing import Literal

from cogtransfer.commands.job import Data, Job, Models, Place
from cogtransfer.commands.result import Result
from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.inference.wording import origin

LIMITS = {"draws": (10, 100_000), "warmup": (10, 100_000), "chains": (1, 64)}


def analyze(
    data: Data,
    design: Place | Design,
    *,
    exclude: bool = False,
    screen: Literal["accuracy", "binomial"] = "accuracy",
    keep: Literal["attentive", "largest"] = "attentive",
    slopes: bool = True,
    learning: bool = True,
    similarity: bool = True,
    model: Models = None,
    set: Mapping[str, float] | None = None,
    contrast: Sequence[str] | None = None,
    draws: int = 750,
    warmup: int = 300,
    chains: int = 4,
    out: Place | None = None,
    report: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Estimate the design's contrasts, and run the other analyses of its task family.

    `result["effects"]` has the contrasts, and `result["exclusions"]` those who would be
    excluded; they are dropped only with `exclude`. The options from `screen` to `chains` are for
    grid worlds. `model` and `contrast` say which models people are compared with, and on what.
    """
    with Job("analyze", locals()) as job:
        for name, (low, high) in LIMITS.items():
            if not low <= job.arguments[name] <= high:
                raise InputError(
                    f"--{name} must be from {low} to {high:,}, not {job.arguments[name]}."
                )
        require_known("--screen", "measure", [screen], ["accuracy", "binomial"])
        require_known("--keep", "rule", [keep], ["attentive", "largest"])
        study, dataset = job.design(design), job.data(data)
        if study.family != dataset.family.name:
            raise InputError(
                f"{dataset.table.source} is a {dataset.family.name} table, but '{study.name}' is "
                f"a {study.family} design. Give the design that was run."
            )
        if not study.contrast_names:
            job.warnings.append(f"Design '{study.name}' has no contrasts, so effects.csv is empty.")
        if len(study.condition_names) == 1 < len({each.condition for each in dataset.people}):
            job.warnings.append(f"Design '{study.name}' has one condition: the table's are pooled.")
        family = dataset.family
        analysis = family.require(family.analyze, "`analyze`")
        options = job.arguments | {"models": job.models(model, family, set)}
        found = analysis(study, dataset, options, job.runner)
        job.warnings += found.warnings
        return job.finish([origin(dataset), *found.findings], found.tables, found.draw, found.files)
