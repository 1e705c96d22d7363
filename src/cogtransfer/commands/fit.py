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
    explore: bool = False,
    baseline: options.OneModel = None,
    holdout: Literal["block", "stage"] | None = None,
    folds: int = 5,
    by: options.By = None,
    design: options.OptionalDesign = None,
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
            with a sampled one. If left out it is hierarchical, or bayes with an --effect between
            people.
        explore: Try the terms that suit the table on each model, and add the simplest sum that is
            not clearly beaten.
        baseline: The model that differences are from, in place of the best. It is fitted too.
        holdout: Also score choices that a fit did not see: folds of blocks, or other stages.
        folds: How many folds of blocks, at most. A person's only block is cut into that many runs
            of trials.
        design: For checking the models, the design that tells what unchosen options would pay. A
            model with diffusion takes its deadline too.
        by_condition: With the hierarchical method, one group distribution for each condition.
        people: A table with participant, optionally session, and columns for --effect or --by.
        effect: What explains a parameter, as in "learning_rate ~ group + age". A column that
            changes within a session, such as stage, gives each person a slope. Repeat for more.
        complete_cases: Leave out, and name, the people who lack a column that --effect names.
        prior: For bayes, another link or hyperprior, as in "learning_rate ~ probit(0, 1)" or
            "sd(learning_rate) ~ halfnormal(0.5)". Repeat for more.
        chains: For bayes, how many.
        draws: For bayes, the most in each chain. Sampling stops sooner if it has converged.

    Returns:
        The tables "fits", always from all choices, "comparison" and "checks". With `holdout` also
        "heldout", and for stages "directions", "anova", "tukey" and, if options come in fixed
        pairs, "pairs". With the hierarchical method also "groups". With bayes also "effects" and,
        if people came more than once, "sessions". With `explore` also "terms" and "explored". With
        an effect within a session also "slopes". With diffusion also "quantiles".
    """
    from cogtransfer.commands.fit_checks import prepare_checks, run_checks
    from cogtransfer.commands.fit_steps import (
        compare_models,
        hold_out,
        mean_slopes,
        prepare,
        write_up,
    )
    from cogtransfer.commands.job import Job
    from cogtransfer.inference.estimates import combined_tables
    from cogtransfer.report.summaries import of_best_model

    with Job("fit", out, seed, jobs, scheduler, report) as job:
        plan = prepare(job, arguments, _check_arguments)
        method, holdout = plan.method, plan.holdout
        prepared = prepare_checks(job, plan.data, arguments)
        fitted = list(map(plan.fit_dataset, plan.models))
        tables = combined_tables(fitted)
        doubts = [warning for estimates in fitted for warning in estimates.warnings]
        if holdout:
            tables, heldout_doubts = hold_out(job, plan, holdout, tables)
            doubts += heldout_doubts
        tables, findings = compare_models(job, plan, fitted, tables)
        job.warnings[:0] = doubts
        if plan.slopes:
            tables["slopes"], slope_findings = mean_slopes(job, plan, fitted, seed)
            after_winner = len(plan.explored) + (len(fitted) > 1)
            findings[after_winner:after_winner] = of_best_model(
                slope_findings, tables["comparison"]
            )
        files = {}
        if method == "bayes":
            from cogtransfer.inference.bayes import results

            tables["comparison"] = results.with_evidence_errors(tables["comparison"], fitted)
            effects = of_best_model(results.effect_findings(fitted), tables["comparison"])
            findings = [*doubts[:1], *findings[:2], *effects, *findings[2:]]
            files = results.draw_files(fitted)
        checks = run_checks(job, prepared, fitted, tables, findings, arguments)
        write_up(job, plan, fitted, tables, arguments)
        if job.wants_report:
            from cogtransfer.report.fits import fit_report

            job.draw = partial(fit_report, plan.data, fitted, tables, method, holdout, checks)
        return job.finish(arguments, findings, tables, files)


def _check_arguments(given: options.Arguments) -> None:
    from cogtransfer.inference.estimates import METHODS

    if given["method"] not in METHODS:
        raise unknown("method", given["method"], METHODS)
    if given["holdout"] not in (None, "block", "stage"):
        raise unknown("holdout", str(given["holdout"]), ["block", "stage"])
    if given["explore"] and given["effect"]:
        raise InputError(
            "--explore cannot be combined with an --effect between people. Explore first, and then "
            "give the sum that it names as --model."
        )
    if given["by_condition"] and given["method"] != "hierarchical":
        raise InputError("--by-condition needs --method hierarchical.")
    if given["people"] is not None and not (given["effect"] or given["by"]):
        raise InputError('--people needs an --effect, such as "learning_rate ~ age", or --by.')
    if given["method"] == "bayes":
        require_extra("bayes", "arviz_stats")
        options.require_range("chains", given["chains"], 2, 64)
        options.require_range("draws", given["draws"], 100, 1_000_000)
    elif given["effect"] or given["prior"]:
        raise InputError(
            "--prior and an --effect that is constant within each session need --method bayes."
        )
    elif given["complete_cases"] or (given["chains"], given["draws"]) != (USUAL_CHAINS, MOST_DRAWS):
        raise InputError("--chains, --draws and --complete-cases need --method bayes.")
