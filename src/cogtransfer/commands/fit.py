"""`fit`: fit models to each participant, and compare them."""

from functools import partial
from typing import Literal

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError, unknown


@options.recorded
def fit(
    arguments: options.Arguments,
    data: options.Data,
    model: options.Models = None,
    *,
    method: Literal["ml", "map", "hierarchical"] | None = None,
    holdout: Literal["block", "stage"] | None = None,
    folds: int = 5,
    by_condition: bool = False,
    set: options.Settings = None,
    out: options.OutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Fit models to each participant, and compare them.

    Args:
        method: Maximum likelihood, maximum a posteriori, or with a fitted group distribution.
            If left out it is ml, or map with --holdout.
        holdout: Also score choices that a fit did not see: folds of blocks, or other stages.
        folds: How many folds of blocks. A person's only block is cut into that many runs of trials.
        by_condition: With the hierarchical method, one group distribution for each condition.

    Returns:
        The tables "fits", always from all choices, and "comparison". With `holdout` also
        "heldout", and for stages "anova", "tukey" and, if options come in fixed pairs, "pairs".
        With the hierarchical method also "groups".
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.inference.comparison import compare, heldout_by_person
    from cogtransfer.inference.estimates import METHODS, Estimator, stack
    from cogtransfer.inference.findings import findings
    from cogtransfer.inference.fitting import Fitter, whole_case
    from cogtransfer.inference.holdout import heldout_warnings, make_splits, predict
    from cogtransfer.inference.pairs import pair_findings, predicted_pairs
    from cogtransfer.inference.units import unit_notes
    from cogtransfer.report.summaries import fit_warnings

    # Maximum likelihood on part of the data is overconfident about the rest.
    method = arguments["method"] = method or ("map" if holdout else "ml")
    with Job("fit", out, seed, jobs, scheduler, report) as job:
        if method not in METHODS:
            raise unknown("method", method, METHODS)
        if holdout not in (None, "block", "stage"):
            raise unknown("holdout", str(holdout), ["block", "stage"])
        if by_condition and method != "hierarchical":
            raise InputError("--by-condition needs --method hierarchical.")
        dataset = job.data(data)
        people, models = dataset.people, job.models(model, dataset, set)
        if by_condition and not any(person.condition for person in people):
            raise InputError(f"--by-condition needs a condition column in {dataset.table.source}.")
        splits = make_splits(dataset, holdout, folds) if holdout else []
        groups = [person.condition if by_condition else "" for person in people]
        estimate = Estimator(Fitter(job.runner, seed, dataset.reward_unit), method)
        fitted, parts = {}, []
        for each in models:
            seen = dataset.seen_by(each).people
            episodes = [person.episode for person in seen]
            fitted[each] = estimate(
                each, [*map(partial(whole_case, each.family), episodes, groups)]
            )
            parts.append(estimate.fits_table(each, seen, fitted[each]))
        fits = stack(parts)
        tables = {"groups": estimate.groups_table(models)} if method == "hierarchical" else {}
        if splits:
            heldout = stack([predict(dataset, each, splits, groups, estimate) for each in models])
            keys = ["participant", "model"]
            fits = fits.join(heldout_by_person(heldout), keys, "left", maintain_order="left")
            tables["heldout"] = heldout
            job.warnings += heldout_warnings(heldout)
        if holdout == "stage":
            from cogtransfer.inference.anova import accuracy_tests

            tables |= accuracy_tests(heldout, dataset.family.model_sets, people)
            if (pairs := predicted_pairs(dataset, models, heldout)) is not None:
                tables["pairs"] = pairs
                job.remarks[:0] = pair_findings(dataset, pairs)
        comparison = compare(fits, models, dataset)
        tables = {"fits": fits, "comparison": comparison} | tables
        job.warnings += unit_notes(dataset, models) + estimate.warnings
        job.warnings += fit_warnings(len(people), comparison, estimate.warning_counts)
        if job.wants_report:
            from cogtransfer.report.fits import fit_report

            job.draw = partial(fit_report, dataset, fitted, tables, method, holdout, seed)
        return job.finish(arguments, findings(dataset, fits, comparison, method), tables)
