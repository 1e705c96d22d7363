"""`fit`: fit models to each participant, and compare them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import polars as pl

from cogtransfer.commands.job import Data, Job, Models, Place
from cogtransfer.commands.result import Result
from cogtransfer.engine.errors import InputError, unknown
from cogtransfer.engine.family import Dataset
from cogtransfer.engine.model import Model
from cogtransfer.inference.comparison import compare, heldout_by_person
from cogtransfer.inference.estimates import METHODS, Estimator, Method, stack
from cogtransfer.inference.fitting import Fit, Fitter, whole_case
from cogtransfer.inference.holdout import Holdout, heldout_warnings, make_splits, predict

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
            whole_case(dataset.family.name, person.session, group)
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
            from cogtransfer.papers.predicting import accuracy_tests

            tables |= accuracy_tests(heldout)
        comparison = compare(fits, models, dataset.n_actions)
        tables = {"fits": fits, "comparison": comparison} | tables
        job.warnings += estimate.warnings + _warnings(fitted, comparison, len(people))

        def draw() -> "Report":
            from cogtransfer.report.fits import fit_report

            return fit_report(dataset, fitted, tables, method, holdout, seed)

        return job.finish(_findings(dataset, comparison, method), tables, draw)


def _check(method: str, holdout: str | None, by_condition: bool) -> None:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if holdout not in (None, "block", "stage"):
        raise unknown("holdout", str(holdout), ["block", "stage"])
    if by_condition and method != "hierarchical":
        raise InputError("--by-condition needs --method hierarchical.")


def _findings(data: Dataset, comparison: pl.DataFrame, method: str) -> list[str]:
    best, *others = comparison.iter_rows(named=True)
    held_out = "heldout_log_likelihood" in best
    findings = []
    if others:
        criterion = "held-out likelihood" if held_out else "BIC" if method == "ml" else "evidence"
        gap, error = -others[0]["difference"], others[0]["difference_se"]
        margin = "" if error is None else f" (standard error {error:,.1f})"
        doubt = "" if error is not None and gap > 2 * error else ", which does not settle it"
        common = comparison.sort("protected_exceedance").row(-1, named=True)
        findings += [
            f"{best['model']} is best by {criterion}, ahead of {others[0]['model']} by {gap:,.1f} "
            f"log units{margin}{doubt}.",
            f"{common['model']} is the likeliest to be the commonest model among these people "
            f"(protected exceedance probability {common['protected_exceedance']:.2f}).",
        ]
    findings.append(
        f"{best['model']}, fitted by {METHODS[method]}, has a total log likelihood of "
        f"{best['log_likelihood']:.2f} over {best['n_choices']:,} choices of "
        f"{best['n_participants']:,} participants: "
        f"{math.exp(best['log_likelihood'] / best['n_choices']):.3f} a choice, where chance is "
        f"{1 / data.n_actions:.3f}."
    )
    if held_out:
        findings.append(
            f"On held-out choices it has a log likelihood of {best['heldout_log_likelihood']:.2f} "
            f"(chance {best['chance_log_likelihood']:.2f}) and an accuracy of "
            f"{best['heldout_accuracy']:.3f} (chance {best['chance_accuracy']:.3f})."
        )
    return findings


def _warnings(
    fitted: Mapping[Model, Sequence[Fit]], comparison: pl.DataFrame, people: int
) -> list[str]:
    lines = []
    if left := people - comparison["n_participants"][0]:
        lines.append(f"{left} participants are left out of the comparison, since a fit failed.")
    for model, fits in fitted.items():
        counts: Counter[str] = Counter()
        for each in fits:
            kinds = (
                "an estimate at a bound" if "bound" in text[-5:] else text for text in each.warnings
            )
            counts.update(list(dict.fromkeys(kinds)))
        if counts:
            flags = "; ".join(f"{text} ({count})" for text, count in counts.most_common(5))
            lines.append(f"{model.name}, of {people} fits: {flags}.")
    return lines
