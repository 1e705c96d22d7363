"""`analyze`: the statistics of a study, from its choices and its design."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from cogtransfer.analysis.regression import Sampling
from cogtransfer.analysis.wording import origin
from cogtransfer.bandit.design import BanditDesign
from cogtransfer.commands.job import Data, Job, Models, Place
from cogtransfer.commands.result import Result
from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError, require_distinct, require_extra, require_known
from cogtransfer.engine.family import Dataset
from cogtransfer.gridworld.design import GridDesign

if TYPE_CHECKING:
    from cogtransfer.analysis.grid_results import GridOptions
    from cogtransfer.report.page import Report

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
        if isinstance(study, BanditDesign):
            if model or set or contrast:
                raise InputError(
                    "--model, --set and --contrast are for grid worlds. To compare models on a "
                    "bandit, use `cogtransfer fit`."
                )
            return _bandit(job, study, dataset, exclude, seed)
        assert isinstance(study, GridDesign)
        require_extra("bayes", "numpyro", "arviz")
        directions = _directions(study, contrast) if similarity else []
        models = job.models(model, dataset.family, set) if similarity else []
        from cogtransfer.analysis.grid_results import GridOptions

        sampling = Sampling(draws, warmup, chains, seed, slopes)
        options = GridOptions(exclude, screen, keep, learning, sampling, models, directions)
        return _grid(job, study, dataset, options)


def _directions(design: Design, given: Sequence[str] | None) -> Sequence[str]:
    if not given:
        return design.contrast_names[:2]  # in the paper's designs, its contrasts of interest
    names = [given] if isinstance(given, str) else given
    require_known("--contrast", "contrast", names, design.contrast_names)
    require_distinct("contrast", names)
    if len(names) < 2:
        raise InputError("A direction needs two contrasts or more. Give --contrast again.")
    return names


def _bandit(job: Job, design: BanditDesign, data: Dataset, exclude: bool, seed: int) -> Result:
    from cogtransfer.analysis.bandit_results import analyze_bandit

    results, source = analyze_bandit(design, data, exclude), origin(data)
    job.warnings += results.warnings

    def draw() -> "Report":
        from cogtransfer.analysis.transfer import chance_metrics
        from cogtransfer.report.analysis_bandit import bandit_report

        return bandit_report(design, source, results, chance_metrics(design, data, seed))

    return job.finish([source, *results.findings], results.tables, draw)


def _grid(job: Job, design: GridDesign, data: Dataset, options: "GridOptions") -> Result:
    from cogtransfer.analysis.grid_results import analyze_grid

    results, source = analyze_grid(design, data, options, job.runner), origin(data)
    job.warnings += results.warnings

    def draw() -> "Report":
        from cogtransfer.report.analysis_grid import grid_report

        return grid_report(design, source, results, options)

    skipped = [f"{name} was not analyzed: {why}." for name, why in results.skipped.items()]
    files = {
        f"posterior-{each.name.replace(' ', '-')}.nc": each.save for each in results.posteriors
    }
    return job.finish([source, *results.findings, *skipped], results.tables, draw, files)
