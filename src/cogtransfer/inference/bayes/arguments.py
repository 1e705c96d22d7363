"""From the arguments of `fit` to a Bayesian estimator, and from its effects to words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.table import Table
from cogtransfer.inference.bayes import covariates
from cogtransfer.inference.bayes.estimator import BayesEstimator
from cogtransfer.inference.bayes.hyperpriors import read_hyperpriors
from cogtransfer.inference.bayes.posterior import GROUP_TERMS, RELIABILITY, is_indicator
from cogtransfer.inference.bayes.run import Sampling
from cogtransfer.inference.fitting import Fitter
from cogtransfer.inference.wording import interval, number, verdict


def prepare(
    data: Dataset,
    models: Sequence[Model],
    people: Table | None,
    fitter: Fitter,
    given: Mapping[str, Any],
) -> tuple[BayesEstimator, list[Model]]:
    """The estimator, whose `data` may have fewer people, and the models with their priors."""
    free = list(dict.fromkeys(each.name for model in models for each in model.free))
    hyperpriors = read_hyperpriors(_listed(given["prior"]), free)
    formulas = covariates.read_formulas(_listed(given["effect"]), free)
    if idle := sorted(hyperpriors.effects.keys() - formulas):
        raise InputError(f"--prior names effects({idle[0]}), but no --effect gives it any.")
    values, warnings = covariates.read_covariates(data, people, formulas)
    if lacking := covariates.incomplete(values):
        who = "; ".join(
            f"{len(own):,} have no {name} ({covariates.name_them(own)})"
            for name, own in lacking.items()
        )
        left = {name for own in lacking.values() for name in own}
        if not given["complete_cases"] or len(left) == len(data.people):
            raise InputError(
                f"{(people or data.table).source}: of the participants, {who}. Fill those in, with "
                "IDs as in the choices, or give --complete-cases to leave those people out."
                + "".join(f" {each}" for each in warnings)
            )
        warnings.append(f"{len(left):,} participants are left out of every result: {who}.")
        is_kept = ~data.frame["participant"].is_in(list(left))
        data = data.family.read(data.table.take(np.flatnonzero(is_kept)))
        values = values.remove(pl.col("participant").is_in(list(left)))
    terms = {name: covariates.make_terms(name, own, values) for name, own in formulas.items()}
    if taken := [name for own in terms.values() for name in own.names if name in GROUP_TERMS]:
        raise InputError(f"--effect: the group has a term {taken[0]} already. Rename that column.")
    warnings += covariates.doubts(values, terms.values())
    for model in models:
        if model.free and (absent := sorted(formulas.keys() - {each.name for each in model.free})):
            warnings.append(
                f"{model.name} has no free {' or '.join(absent)}, so it is fitted and compared "
                "without those effects."
            )
    estimator = BayesEstimator(
        fitter,
        "bayes",
        warnings=warnings,
        data=data,
        terms=terms,
        hyperpriors=hyperpriors,
        sampling=Sampling(given["chains"], given["draws"], fitter.seed),
    )
    return estimator, [hyperpriors.applied(model) for model in models]


def _listed(given: str | Sequence[str] | None) -> Sequence[str]:
    return [given] if isinstance(given, str) else given or ()


def effect_findings(estimator: BayesEstimator) -> list[str]:
    lines, count = [], 0
    for effects in estimator.effects.values():
        for row in effects.filter(~pl.col("term").is_in(GROUP_TERMS)).to_dicts():
            terms, own = estimator.terms[row["parameter"]], row["own_mean"]
            column = terms.values[:, terms.names.index(row["term"])]
            per = "" if is_indicator(column) else ", for each unit"
            if row["term"] in terms.references:
                per = f", against {terms.references[row['term']]}"
            lines.append(
                f"{row['model']}, {row['parameter']} by {row['term']}{per}: {verdict(row)}."
                + ("" if own is None else f" That is {number(own)} on its own scale.")
            )
            count += 1
        for row in effects.filter(term=RELIABILITY).to_dicts():
            lines.append(
                f"{row['model']}, test-retest reliability of {row['parameter']}: {interval(row)}."
            )
    if count:
        several = f" They are not corrected for there being {count} effects." if count > 1 else ""
        lines.append(
            f"Effects are on the normal scale, with central 95% credible intervals.{several}"
        )
    if errors := ", ".join(f"{name} {own:.1f}" for name, own in estimator.evidence_errors.items()):
        lines.append(f"The Monte Carlo error of the log evidence is: {errors}.")
    return lines
