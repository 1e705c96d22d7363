"""The steps of `fit`. They are apart from the command so that `--help` need not import them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from cogtransfer.commands import options
from cogtransfer.commands.fit_models import choose_models
from cogtransfer.commands.job import Job
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.slopes import Slope
from cogtransfer.core.timed_models import basis_of
from cogtransfer.files.parameters.reward_range import with_reward_range
from cogtransfer.inference.compare.comparison import compare, heldout_by_person
from cogtransfer.inference.compare.directions import directions
from cogtransfer.inference.compare.findings import findings
from cogtransfer.inference.compare.holdout import (
    Holdout,
    Split,
    describe_splits,
    heldout_warnings,
    make_splits,
    predict,
)
from cogtransfer.inference.compare.pairs import pair_findings, predicted_pairs
from cogtransfer.inference.compare.timed import ON_CHOICES, with_choice_likelihoods
from cogtransfer.inference.contrast import contrast
from cogtransfer.inference.estimates import Estimates, Estimator, Method, estimate, fit_dataset
from cogtransfer.inference.explore.exploration import (
    Exploration,
    exploration_tables,
    finding,
    with_caveat,
)
from cogtransfer.inference.fitting import Fitter
from cogtransfer.inference.optimise.standard_rewards import coding_warnings
from cogtransfer.inference.slopes import group
from cogtransfer.inference.slopes.reading import (
    absent_slopes,
    refuse_other_link,
    refuse_stage_holdout,
    split_effects,
)
from cogtransfer.report.methods.fitting import data_counts, fit_methods, holdout_method
from cogtransfer.report.summaries import fit_warnings

Tables = dict[str, pl.DataFrame]


class FitPlan(NamedTuple):
    """What will be fitted, and how."""

    data: Dataset
    models: list[Model]  # with their priors in the units of the rewards
    method: Method
    groups: list[str]  # for each person, the group whose distribution they share
    splits: list[Split]  # none without --holdout
    fit_dataset: Callable[[Model], Estimates]  # fits all the choices, with intervals and tables
    estimate: Estimator  # fits the choices that it is given
    baseline: str | None  # the model that differences are from, if not the best
    holdout: Holdout | None
    explored: Sequence[Exploration]  # none without --explore
    slopes: Sequence[Slope]  # the effects within a session


def prepare(
    job: Job, arguments: options.Arguments, check: Callable[[options.Arguments], None]
) -> FitPlan:
    """Read the inputs, and refuse what cannot work before any time is spent on fitting."""
    data, holdout, people = job.data(arguments["data"]), arguments["holdout"], arguments["people"]
    people = None if people is None else job.table(people, "the table of people")
    slopes, between, warnings = split_effects(arguments["effect"], data, people)
    job.warnings += warnings
    method: Method = arguments["method"] or ("bayes" if between else "hierarchical")
    arguments["method"] = method  # for run.json
    recorded, arguments = arguments, arguments | {"effect": between}
    check(arguments)
    if holdout == "stage":
        refuse_stage_holdout(data, slopes)
    models, baseline, explored = choose_models(job, data, arguments, slopes)
    if basis_of(models) == "mixed" and not holdout:  # their evidence is not for the same data
        holdout = recorded["holdout"] = "block"
    job.warnings += absent_slopes(models, slopes)
    models = [data.reward_scale.rescale(model) for model in models]
    fitter = Fitter(job.runner, arguments["seed"], data.reward_scale)
    if method == "bayes":
        from cogtransfer.inference.bayes import estimator as bayes
        from cogtransfer.inference.bayes.arguments import read_analysis

        analysis, warnings = read_analysis(data, models, people, fitter, arguments)
        job.warnings += warnings
        for model in models:
            refuse_other_link(model, analysis.hyperpriors.applied(model))
        data, models = analysis.data, [analysis.hyperpriors.applied(model) for model in models]
        groups = [""] * len(data.people)
        fit_all, fit_part = partial(bayes.fit_dataset, analysis), partial(bayes.estimate, analysis)
    else:
        groups = [person.condition if arguments["by_condition"] else "" for person in data.people]
        if arguments["by_condition"] and not any(groups):
            raise InputError(f"--by-condition needs a condition column in {data.table.source}.")
        fit_all = partial(fit_dataset, fitter, method, data, groups)
        fit_part = partial(estimate, fitter, method)
    splits = make_splits(data, holdout, arguments["folds"]) if holdout else []
    return FitPlan(
        data, models, method, groups, splits, fit_all, fit_part, baseline, holdout, explored, slopes
    )


def hold_out(job: Job, plan: FitPlan, holdout: Holdout, tables: Tables) -> tuple[Tables, list[str]]:
    """The tables with the held-out scores added, and the estimator's warnings."""
    data, keys = plan.data, ["participant", "model"]
    heldout, warnings = predict(data, plan.models, plan.splits, plan.groups, plan.estimate)
    fits = tables["fits"].join(heldout_by_person(heldout), keys, "left", maintain_order="left")
    tables = tables | {"fits": fits, "heldout": heldout}
    job.warnings += heldout_warnings(heldout)
    job.remarks.insert(0, describe_splits(data, holdout, len(plan.splits)))
    if holdout == "stage":
        from cogtransfer.inference.compare.anova import accuracy_tests  # SciPy's stats is slow

        tables |= accuracy_tests(heldout, data.family.model_support.sets, data.people)
        if (pairs := predicted_pairs(data, plan.models, heldout)) is not None:
            tables["pairs"] = pairs
            job.remarks[:0] = pair_findings(data, pairs)
    return tables, warnings


def mean_slopes(
    job: Job, plan: FitPlan, fitted: Sequence[Estimates], seed: int
) -> tuple[pl.DataFrame, list[str]]:
    """The table "slopes", and its findings."""
    fitter = Fitter(job.runner, seed, plan.data.reward_scale)
    table = group.slopes_table(fitter, plan.method, plan.data, plan.groups, fitted, plan.slopes)
    lines, remarks = group.slope_findings(table, plan.slopes)
    job.remarks += remarks
    job.methods["Effects within a session"] = group.describe_method(plan.method, plan.slopes)
    return table, lines


def compare_models(
    job: Job, plan: FitPlan, fitted: Sequence[Estimates], tables: Tables
) -> tuple[Tables, list[str]]:
    """The tables as they are written, with "comparison" among them, and the findings."""
    fits, basis = tables["fits"], basis_of(plan.models)
    if basis != "choices":
        fits = with_choice_likelihoods(plan.data, fitted, fits)
    comparison = compare(fits, plan.models, plan.data, plan.baseline)
    job.warnings += coding_warnings(plan.data, plan.models) + fit_warnings(fitted, comparison)
    others = {name: table for name, table in tables.items() if name != "fits"}
    tables = {"fits": fits, "comparison": comparison, **others}
    for name in tables.keys() & {"fits", "sessions"}:
        tables[name] = with_reward_range(tables[name], plan.data)
    lines = findings(plan.data, fits, comparison, plan.method, plan.baseline, basis)
    if plan.holdout == "stage":
        tables["directions"], by_direction = directions(
            plan.data, plan.splits, tables["heldout"], plan.baseline, basis == "times"
        )
        if len(comparison) > 1:
            lines[0] = f"With the directions pooled: {lines[0]}"
        at = int(len(by_direction) > 3)  # so many would push the pooled result out of the headlines
        lines[at:at] = by_direction
    if basis == "mixed":
        lines.insert(1, ON_CHOICES)
    if plan.explored:
        tables |= exploration_tables(plan.explored)
        lines = [*map(finding, plan.explored), *map(partial(with_caveat, plan.explored), lines)]
    return tables, lines


def write_up(
    job: Job,
    plan: FitPlan,
    fitted: Sequence[Estimates],
    tables: Tables,
    arguments: options.Arguments,
) -> None:
    """Give the job its Methods, ahead of any that it has, its counts, and its contrasts."""
    methods = fit_methods(plan.data, fitted, tables, arguments)
    if "Response times" in methods:
        job.remarks.insert(0, methods["Response times"])
    if plan.holdout:
        splits = describe_splits(plan.data, plan.holdout, len(plan.splits))
        methods["Cross-validation"] = holdout_method(splits, plan.holdout, tables)
    job.methods, job.counts = methods | job.methods, data_counts(plan.data) | job.counts
    by_name = {estimates.model.name: estimates for estimates in fitted}
    # The job's runner will be closed by the time that a contrast is asked for.
    fitter = Fitter(Runner(), arguments["seed"], plan.data.reward_scale)
    means = partial(group.draw_means, fitter, plan.method, plan.data, plan.groups)
    job.contrast = partial(
        contrast, [by_name[name] for name in tables["comparison"]["model"]], means
    )
