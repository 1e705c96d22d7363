"""`fit`: fit models to each participant, and compare them."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

import polars as pl

from cogtransfer.commands.job import Data, Job, Models, Place
from cogtransfer.commands.result import Result
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.inference.comparison import compare, heldout_by_person
from cogtransfer.inference.estimates import METHODS, Estimator, Method, stack
from cogtransfer.inference.findings import findings
from cogtransfer.inference.fitting import Fitter, whole_case
from cogtransfer.inference.holdout import Holdout, heldout_warnings, make_splits, predict
from cogtransfer.inference.units import unit_notes

if TYPE_CHECKING:
    from cogtransfer.report.page import Report


def fit(
    data: Data,
    model: Models = None,
    *,
    method: Method | None = None,
    holdout: Holdout | None = None,
    folds: int = 5,
    by_condition: bool = False,
    set: Mapping[str, float] | None = None,
    out: Place | None = None,
    report: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Fit each model to each participant: by maximum likelihood, or with `holdout` by MAP.

    The tables are "fits" and "comparison"; with `holdout` also "heldout", and for stages "anova"
    and "tukey"; with the hierarchical method also "groups". "fits" always comes from all choices.
    """
    # Maximum likelihood on part of the data is overconfident about the rest.
    method = method or ("map" if holdout else "ml")
    with Job("fit", locals()) as job:
        _check(method, holdout, by_condition)
        dataset = job.data(data)
        people, models = dataset.people, job.models(model, dataset.family, set)
        if by_condition and not any(person.condition for person in people):
            raise InputError(f"--by-condition needs a condition column in {dataset.table.source}.")
        splits = make_splits(dataset, holdout, folds) if holdout else []
        groups = [person.condition if by_condition else "" for person in people]
        cases = [
            whole_case(dataset.family.name, person.episode, group)
            for person, group in zip(people, groups, strict=True)
        ]
        estimate = Estimator(Fitter(job.runner, seed, dataset.reward_unit), method)
        fitted = {each: estimate(each, cases) for each in models}
        fits = stack([estimate.fits_table(each, people, own) for each, own in fitted.items()])
        tables = {"groups": estimate.groups_table(models)} if method == "hierarchical" else {}
        if splits:
            heldout = stack([predict(dataset, each, splits, groups, estimate) for each in models])
            keys = ["participant", "model"]
            fits = fits.join(heldout_by_person(heldout), keys, "left", maintain_order="left")
            tables["heldout"] = heldout
            job.warnings += heldout_warnings(heldout)
        if holdout == "stage":
            from cogtransfer.inference.anova import accuracy_tests

            tables |= accuracy_tests(heldout, dataset.family.model_sets)
        comparison = compare(fits, models, dataset.n_actions)
        tables = {"fits": fits, "comparison": comparison} | tables
        job.warnings += unit_notes(dataset, models)
        job.warnings += estimate.warnings + _warnings(fits, comparison)

        def draw() -> "Report":
            from cogtransfer.report.fits import fit_report

            return fit_report(dataset, fitted, tables, method, holdout, seed)

        return job.finish(findings(dataset, fits, comparison, method), tables, draw)


def _check(method: str, holdout: str | None, by_condition: bool) -> None:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if holdout not in (None, "block", "stage"):
        raise unknown("holdout", str(holdout), ["block", "stage"])
    if by_condition and method != "hierarchical":
        raise InputError("--by-condition needs --method hierarchical.")


def _warnings(fits: pl.DataFrame, comparison: pl.DataFrame) -> list[str]:
    lines, people = [], fits["participant"].n_unique()
    if left := people - comparison["n_participants"][0]:
        lines.append(f"{left} participants are left out of the comparison, since a fit failed.")
    for (model,), own in fits.group_by("model", maintain_order=True):
        texts = own["warnings"].str.replace_all(r"\w+ at its \w+ bound", "an estimate at a bound")
        kinds = texts.str.split("; ").list.unique(maintain_order=True).explode()
        if counts := Counter(filter(None, kinds)):
            flags = "; ".join(f"{text} ({count})" for text, count in counts.most_common(5))
            lines.append(f"{model}, of {people} fits: {flags}.")
    return lines
