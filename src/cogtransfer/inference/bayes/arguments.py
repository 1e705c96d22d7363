"""Read and check the arguments that `fit --method bayes` adds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.table import Table
from cogtransfer.inference.bayes import covariates
from cogtransfer.inference.bayes.formulas import Terms, make_terms, read_formulas
from cogtransfer.inference.bayes.hyperpriors import Hyperpriors, read_hyperpriors
from cogtransfer.inference.bayes.posterior import GROUP_TERMS
from cogtransfer.inference.bayes.run import ChainSettings
from cogtransfer.inference.bayes.visits import Visits, find_visits, name_people
from cogtransfer.inference.fitting import Fitter


class BayesAnalysis(NamedTuple):
    """What the fits of all the models share."""

    data: Dataset  # without the people whom --complete-cases leaves out
    visits: Visits
    terms: Mapping[str, Terms]  # by parameter
    hyperpriors: Hyperpriors
    settings: ChainSettings
    fitter: Fitter


def read_analysis(
    data: Dataset,
    models: Sequence[Model],
    people: Table | None,
    fitter: Fitter,
    arguments: Mapping[str, Any],
) -> tuple[BayesAnalysis, list[str]]:
    """The analysis that the arguments ask for, and warnings about its covariates."""
    free = list(dict.fromkeys(parameter.name for model in models for parameter in model.free))
    hyperpriors = read_hyperpriors(_listed(arguments["prior"]), free)
    formulas = read_formulas(_listed(arguments["effect"]), free)
    if unused := sorted(hyperpriors.effects.keys() - formulas):
        raise InputError(f"--prior names effects({unused[0]}), but no --effect gives it any.")
    values, warnings = covariates.read_covariates(data, people, formulas)
    if lacking := covariates.incomplete(values):
        who = "; ".join(
            f"{len(names):,} have no {covariate} ({name_people(names)})"
            for covariate, names in lacking.items()
        )
        left_out = list({name for names in lacking.values() for name in names})
        if not arguments["complete_cases"] or len(left_out) == len(data.people):
            raise InputError(
                f"{(people or data.table).source}: of the participants, {who}. Fill those in, with "
                "IDs as in the choices, or give --complete-cases to leave those people out."
                + "".join(f" {warning}" for warning in warnings)
            )
        warnings.append(f"{len(left_out):,} participants are left out of every result: {who}.")
        is_kept = ~data.frame["participant"].is_in(left_out)
        data = data.family.read(data.table.take(np.flatnonzero(is_kept)))
        values = values.remove(pl.col("participant").is_in(left_out))
    terms = {name: make_terms(name, formula, values) for name, formula in formulas.items()}
    names = [name for parameter in terms for name in terms[parameter].names]
    if taken := [name for name in names if name in GROUP_TERMS]:
        raise InputError(f"--effect: the group has a term {taken[0]} already. Rename that column.")
    warnings += covariates.doubts(values, terms.values())
    for model in models:
        absent = sorted(formulas.keys() - {parameter.name for parameter in model.free})
        if model.free and absent:
            warnings.append(
                f"{model.name} has no free {' or '.join(absent)}, so it is fitted and compared "
                "without those effects."
            )
    settings = ChainSettings(arguments["chains"], arguments["draws"], fitter.seed)
    return BayesAnalysis(data, find_visits(data), terms, hyperpriors, settings, fitter), warnings


def _listed(given: str | Sequence[str] | None) -> Sequence[str]:
    return [given] if isinstance(given, str) else given or ()
