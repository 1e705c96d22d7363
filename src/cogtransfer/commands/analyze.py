"""`analyze`: the statistics of a study, from its choices and its design."""

from typing import Literal

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError, require_known


@options.recorded
def analyze(
    arguments: options.Arguments,
    data: options.Data,
    design: options.DesignByName,
    *,
    exclude: bool = False,
    screen: Literal["accuracy", "binomial"] = "accuracy",
    keep: Literal["attentive", "largest"] = "attentive",
    slopes: bool = True,
    learning: bool = True,
    similarity: bool = True,
    model: options.Models = None,
    set: options.Settings = None,
    contrast: options.Names = None,
    draws: int = 750,
    warmup: int = 300,
    chains: int = 4,
    out: options.RequiredOutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Estimate a design's contrasts from choices, with the rest of a results section.

    The options from `screen` to `chains` are for task families with Bayesian regressions.

    Args:
        exclude: Drop the participants in exclusions.csv. Without it, they are only listed.
        screen: The second measure of the mixture that finds inattentive people: accuracy, or its
            chance probability.
        keep: Keep each cluster of that mixture that is well above chance, or only the largest.
        slopes: Let participants differ in their effects, not only their intercepts.
        learning: Run the regressions of learning in training.
        similarity: Compare people's effects with those that each --model predicts.
        contrast: A contrast for that comparison; repeat it. The first two if left out.
        draws: Posterior draws kept from each chain.
        warmup: Draws that tune each chain first.
        chains: Chains for each regression.

    Returns:
        The tables "effects" and "exclusions", and those of the task family's own analyses.
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.core.family import find_family
    from cogtransfer.inference.wording import origin

    with Job("analyze", out, seed, jobs, scheduler, report) as job:
        options.require_range("draws", draws, 10, 100_000)
        options.require_range("warmup", warmup, 10, 100_000)
        options.require_range("chains", chains, 1, 64)
        require_known("--screen", "measure", [screen], ["accuracy", "binomial"])
        require_known("--keep", "rule", [keep], ["attentive", "largest"])
        study = job.design(design)
        family = find_family(study.family)
        analysis = family.require(family.analyze, "`analyze`")
        dataset = job.data(data)
        if study.family != dataset.family.name:
            raise InputError(
                f"{dataset.table.source} is a {dataset.family.name} table, but '{study.name}' is "
                f"a {study.family} design. Give the design that was run."
            )
        if not study.contrast_names:
            job.warnings.append(f"Design '{study.name}' has no contrasts, so effects.csv is empty.")
        if len(study.condition_names) == 1 < len({each.condition for each in dataset.people}):
            job.warnings.append(f"Design '{study.name}' has one condition: the table's are pooled.")
        models = job.models(model, family, set)
        found = analysis(study, dataset, arguments | {"models": models}, job.runner)
        job.warnings += found.warnings
        if job.wants_report:
            job.draw = found.draw
        return job.finish(arguments, [origin(dataset), *found.findings], found.tables, found.files)
