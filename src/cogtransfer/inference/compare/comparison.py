"""Compare fitted models, over the people whom every model could fit."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.timed_models import basis_of

MOST_ROUNDS = 10_000  # of the variational updates, which usually settle in a few dozen
QUANTILES = 20_000  # in the integral of an exceedance probability, for about four decimals


def heldout_by_person(heldout: pl.DataFrame) -> pl.DataFrame:
    """Each person's held-out scores. A choice that several fits predicted counts as their mean."""
    held, score = pl.col("heldout_choices"), pl.col("heldout_log_likelihood")
    choices = (held + pl.col("n_choices")).first()
    return heldout.group_by("participant", "model", maintain_order=True).agg(
        heldout_log_likelihood=pl.when(score.null_count() == 0).then(
            score.sum() * choices / held.sum()
        ),
        heldout_accuracy=(pl.col("heldout_accuracy") * held).sum() / held.sum(),
    )


def compared_fits(fits: pl.DataFrame) -> pl.DataFrame:
    """The fits of the people whom every model could fit."""
    usable = pl.col("log_likelihood").is_not_null() & pl.col(criterion_column(fits)).is_not_null()
    # A model that fits nobody must not take the others' comparison with it.
    shared = fits.filter(usable.any().over("model")).filter(usable.all().over("participant"))
    # One choice comes before any learning, so it says nothing of a model but would count as a tie.
    shared = shared.filter((pl.col("n_choices") > 1) | (pl.max("n_choices") == 1))
    if shared.is_empty():
        failed = fits.filter(pl.col("log_likelihood").is_null())["model", "warnings"].head(1)
        reason = "".join(f" {model} {warning}" for model, warning in failed.rows())
        raise InputError(f"No participant could be fitted by every model.{reason}")
    return shared


def criterion_column(fits: pl.DataFrame) -> str:
    """The column that ranks the models."""
    return "heldout_log_likelihood" if "heldout_log_likelihood" in fits.columns else "log_evidence"


def standard_error(gaps: Floats) -> float:
    """Of the sum over people. It is NaN for one person."""
    return float(gaps.std(ddof=1) * math.sqrt(len(gaps))) if len(gaps) > 1 else math.nan


def ranked(scores: Mapping[str, Floats]) -> list[str]:
    """The models' names, best first, given each person's score under each."""
    return sorted(scores, key=lambda name: -scores[name].sum())


def differences(scores: Mapping[str, Floats], baseline: str | None) -> pl.DataFrame:
    """Each model's total difference from the baseline, or else from the best. Best first."""
    names = ranked(scores)
    baseline = baseline or names[0]
    if baseline not in scores:
        raise InputError(f"The baseline, {baseline}, could not be fitted to anyone.")
    gaps = [scores[name] - scores[baseline] for name in names]
    columns = {
        "model": names,
        "difference": [gap.sum() for gap in gaps],
        "difference_se": [*map(standard_error, gaps)],
        "baseline": baseline,
    }
    return pl.DataFrame(columns).fill_nan(None)


def compare(
    fits: pl.DataFrame, models: Sequence[Model], data: Dataset, baseline: str | None = None
) -> pl.DataFrame:
    """One row a model, best first: by held-out likelihood if `fits` has it, or else by evidence."""
    basis = basis_of(models)
    shared, criterion = compared_fits(fits), criterion_column(fits)
    models = [model for model in models if model.name in shared["model"]]

    def grid(column: str) -> Floats:
        return np.column_stack([shared.filter(model=model.name)[column] for model in models])

    scores, choices = grid(criterion), grid("n_choices")[:, 0]
    chance = data.chance.join(shared, "participant", "semi")
    names = [model.name for model in models]
    columns: dict[str, object] = {
        "model": names,
        "log_likelihood": grid("log_likelihood").sum(axis=0),
        "bic": grid("bic").sum(axis=0),
    }
    if basis != "choices":
        columns["choice_log_likelihood"] = grid("choice_log_likelihood").sum(axis=0)
    if criterion == "heldout_log_likelihood":
        columns["heldout_log_likelihood"] = scores.sum(axis=0)
        columns["heldout_accuracy"] = choices @ grid("heldout_accuracy") / choices.sum()
        columns["chance_accuracy"] = chance["hits"].sum() / choices.sum()
    if len(models) > 1:
        selection = select_models(scores if basis == "mixed" else grid("log_evidence"))
        columns["protected_exceedance"] = selection.protected_exceedance
        columns["frequency"] = selection.frequency
    columns |= {
        "log_evidence": grid("log_evidence").sum(axis=0),
        "chance_log_likelihood": chance["log_likelihood"].sum(),
        "n_parameters": [len(model.free) for model in models],
        "n_participants": len(scores),
        "n_choices": int(choices.sum()),
    }
    if basis == "mixed":  # some of these include times, and some do not
        columns |= dict.fromkeys(["log_likelihood", "bic", "log_evidence"], math.nan)
    gaps = differences(dict(zip(names, scores.T, strict=True)), baseline)
    return pl.DataFrame(columns).fill_nan(None).join(gaps, "model", maintain_order="right")


class Selection(NamedTuple):
    """The result of random-effects Bayesian model selection, by model."""

    frequency: Floats  # the expected share of people who follow each model
    exceedance: Floats  # the chance that each is the commonest
    omnibus_risk: float  # the chance that all are equally common
    protected_exceedance: Floats


def select_models(log_evidence: Floats) -> Selection:
    """Random-effects Bayesian model selection (Stephan et al., 2009; Rigoux et al., 2014).

    `log_evidence` is [person, model], and the prior is a uniform Dirichlet.
    """
    n_models = log_evidence.shape[1]
    log_evidence = log_evidence - log_evidence.max(axis=1, keepdims=True)
    counts = np.ones(n_models)
    for _ in range(MOST_ROUNDS):
        membership = special.softmax(log_evidence + special.digamma(counts), axis=1)
        counts, before = 1 + membership.sum(axis=0), counts
        if np.abs(counts - before).max() < 1e-9:
            break
    # The variational free energy. At the fixed point, its digamma terms cancel.
    unequal = (membership * log_evidence).sum() + special.entr(membership).sum()
    unequal += special.gammaln(counts).sum() - special.gammaln(counts.sum())
    unequal += special.gammaln(n_models)
    equal = (special.logsumexp(log_evidence, axis=1) - np.log(n_models)).sum()
    risk = float(special.expit(equal - unequal))
    exceedance = exceedance_probabilities(counts)
    protected = (1 - risk) * exceedance + risk / n_models
    return Selection(counts / counts.sum(), exceedance, risk, protected)


def exceedance_probabilities(counts: Floats) -> Floats:
    """The chance that each component of a Dirichlet is the largest, by integrating over gammas."""
    shares = (np.arange(QUANTILES) + 0.5) / QUANTILES
    chances = np.empty(len(counts))
    for model, count in enumerate(counts):
        quantiles = special.gammaincinv(count, shares)
        chances[model] = (
            special.gammainc(np.delete(counts, model)[:, None], quantiles).prod(axis=0).mean()
        )
    return np.asarray(chances / chances.sum())
