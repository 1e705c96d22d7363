"""`fit`: fit models to each participant, and compare them."""

from functools import partial
from typing import Literal

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError, require_extra, unknown

USUAL_CHAINS, MOST_DRAWS = 4, 10_000


@options.recorded
def fit(
    arguments: options.Arguments,
    data: options.Data,
    model: options.Models = None,
    *,
    method: Literal["ml", "map", "hierarchical", "bayes"] | None = None,
    holdout: Literal["block", "stage"] | None = None,
    folds: int = 5,
    by_condition: bool = False,
    people: options.OptionalTable = None,
    effect: options.Names = None,
    complete_cases: bool = False,
    prior: options.Names = None,
    chains: int = USUAL_CHAINS,
    draws: int = MOST_DRAWS,
    set: options.Settings = None,
    out: options.OutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Fit models to each participant, and compare them.

    Args:
        method: Maximum likelihood, maximum a posteriori, with a fitted group distribution, or
            with a sampled one. If left out it is hierarchical, or bayes with --effect.
        holdout: Also score choices that a fit did not see: folds of blocks, or other stages.
        folds: How many folds of blocks, at most. A person's only block is cut into that many runs
            of trials.
        by_condition: With the hierarchical method, one group distribution for each condition.
        people: A table with participant, optionally session, and the columns that --effect names.
        effect: What explains a parameter, as in "learning_rate ~ group + age". Repeat for more.
        complete_cases: Leave out, and name, the people who lack a column that --effect names.
        prior: For bayes, another link or hyperprior, as in "learning_rate ~ probit(0, 1)" or
            "sd(learning_rate) ~ halfnormal(0.5)". Repeat for more.
        chains: For bayes, how many.
        draws: For bayes, the most in each chain. Sampling stops sooner if it has converged.

    Returns:
        The tables "fits", always from all choices, and "comparison". With `holdout` also
        "heldout", and for stages "anova", "tukey" and, if options come in fixed pairs, "pairs".
        With the hierarchical method also "groups". With bayes also "effects" and, if people came
        more than once, "sessions".
    """
    import polars as pl

    from cogtransfer.commands.job import Job
    from cogtransfer.files.parameters import with_pay
    from cogtransfer.inference.compare.comparison import compare, heldout_by_person
    from cogtransfer.inference.compare.findings import findings
    from cogtransfer.inference.compare.holdout import (
        describe_splits,
        heldout_warnings,
        make_splits,
        predict,
    )
    from cogtransfer.inference.compare.pairs import pair_findings, predicted_pairs
    from cogtransfer.inference.estimates import METHODS, Estimator, stack
    from cogtransfer.inference.fitting import Fitter, whole_case
    from cogtransfer.inference.optimise.standard_rewards import coding_warnings
    from cogtransfer.report.summaries import fit_warnings

    method = arguments["method"] = method or ("bayes" if effect else "hierarchical")
    with Job("fit", out, seed, jobs, scheduler, report) as job:
        if method not in METHODS:
            raise unknown("method", method, METHODS)
        if holdout not in (None, "block", "stage"):
            raise unknown("holdout", str(holdout), ["block", "stage"])
        if by_condition and method != "hierarchical":
            raise InputError("--by-condition needs --method hierarchical.")
        _check_bayes(arguments)
        dataset = job.data(data)
        models = [*map(dataset.reward_scale.rescale, job.models(model, dataset, set))]
        fitter = Fitter(job.runner, seed, dataset.reward_scale)
        estimate, bayes = Estimator(fitter, method), None
        if method == "bayes":
            from cogtransfer.inference.bayes.arguments import effect_findings, prepare

            roster = None if people is None else job.table(people, "the table of people")
            bayes, models = prepare(dataset, models, roster, fitter, arguments)
            estimate, dataset = bayes, bayes.data
        people = dataset.people
        if by_condition and not any(person.condition for person in people):
            raise InputError(f"--by-condition needs a condition column in {dataset.table.source}.")
        splits = make_splits(dataset, holdout, folds) if holdout else []
        groups = [person.condition if by_condition else "" for person in people]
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
        if holdout:
            heldout = stack([predict(dataset, each, splits, groups, estimate) for each in models])
            keys = ["participant", "model"]
            fits = fits.join(heldout_by_person(heldout), keys, "left", maintain_order="left")
            tables["heldout"] = heldout
            job.warnings += heldout_warnings(heldout)
            job.remarks.insert(0, describe_splits(dataset, holdout, len(splits)))
        if holdout == "stage":
            from cogtransfer.inference.compare.anova import accuracy_tests

            tables |= accuracy_tests(heldout, dataset.family.model_support.sets, people)
            if (pairs := predicted_pairs(dataset, models, heldout)) is not None:
                tables["pairs"] = pairs
                job.remarks[:0] = pair_findings(dataset, pairs)
        comparison = compare(fits, models, dataset)
        said, files = findings(dataset, fits, comparison, method), {}
        if bayes:
            error = pl.col("model").replace_strict(bayes.evidence_errors, default=0.0)
            comparison = comparison.with_columns(log_evidence_error=error)
            said, tables = (
                [*bayes.distrust, *said, *effect_findings(bayes)],
                bayes.tables() | tables,
            )
            files = bayes.files()
            job.warnings[:0] = bayes.distrust
        tables = {"fits": fits, "comparison": comparison} | tables
        for name in tables.keys() & {"fits", "sessions"}:
            tables[name] = with_pay(tables[name], dataset)
        job.warnings += coding_warnings(dataset, models) + estimate.warnings
        job.warnings += fit_warnings(len(people), comparison, estimate.warning_counts)
        if job.wants_report:
            from cogtransfer.report.fits import fit_report

            job.draw = partial(fit_report, dataset, fitted, tables, estimate, holdout, seed)
        return job.finish(arguments, said, tables, files)


def _check_bayes(given: options.Arguments) -> None:
    if given["method"] == "bayes":
        require_extra("bayes", "arviz_stats")
        options.require_range("chains", given["chains"], 2, 64)
        options.require_range("draws", given["draws"], 100, 1_000_000)
        if given["people"] is not None and not given["effect"]:
            raise InputError('--people needs an --effect, such as "learning_rate ~ age".')
    elif given["effect"] or given["prior"] or given["people"] is not None:
        raise InputError("--effect, --people and --prior need --method bayes.")
    elif given["complete_cases"] or (given["chains"], given["draws"]) != (USUAL_CHAINS, MOST_DRAWS):
        raise InputError("--chains, --draws and --complete-cases need --method bayes.")
