"""The Methods of `fit`: the data, the estimator and the comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.deadlines import IN_TIME, PAUSE, stated_deadlines
from cogtransfer.core.messages import first_few
from cogtransfer.core.model import Model
from cogtransfer.core.people import count_returners
from cogtransfer.core.timed_models import (
    basis_of,
    deadline_of,
    describe_limits,
    is_in_time,
    table_deadline,
)
from cogtransfer.inference.compare.comparison import compared_fits
from cogtransfer.inference.compare.timed import ON_CHOICES
from cogtransfer.inference.estimates import Estimates, Method
from cogtransfer.inference.intervals import DRAWS, ROUNDS
from cogtransfer.inference.optimise.search import MOST_STARTS
from cogtransfer.inference.optimise.space import SAME_COST
from cogtransfer.inference.wording import counted, exact, listed, origin
from cogtransfer.report.methods.models import NORMAL_SCALE, model_methods

SEARCH = (
    f"Each optimum was sought from up to {MOST_STARTS} starts, until the best had been found again "
    f"to within {SAME_COST} log units."
)
ESTIMATORS = {
    "ml": "Each participant was fitted by maximum likelihood, within the stated ranges.",
    "map": f"{NORMAL_SCALE} Each participant's estimate is the posterior mode of z, under the "
    "stated independent normal priors, whose second number is an SD.",
    "hierarchical": f"{NORMAL_SCALE} Across participants, each z was independently normal. Its "
    "mean and SD were estimated by expectation-maximisation with Laplace approximations (Huys et "
    "al., 2011), in which the stated prior, whose second number is an SD, counted as one more "
    "participant. Each participant's estimate is the posterior mode of z.",
}
EVIDENCE = {
    "ml": "Each participant's log evidence was taken as −BIC / 2, where BIC = k ln n − 2 × log "
    "likelihood, for n scored choices and k free parameters that had an effect on them.",
    "map": "Each participant's log evidence came from Laplace's approximation.",
    "hierarchical": "Each participant's log evidence came from Laplace's approximation, less an "
    "equal share of the cost of integrating out the group's means and SDs. For that, a mean had "
    "the stated prior, and a log SD a normal prior with SD 1 about the log of the stated SD.",
    "bayes": "The log evidence came from Bayes' rule at the group's posterior median (Chib, 1995), "
    "with each participant's parameters integrated out by importance sampling, and the posterior "
    "density estimated from the draws under a normal copula.",
}


def fit_methods(
    data: Dataset,
    fitted: Sequence[Estimates],
    tables: Mapping[str, pl.DataFrame],
    arguments: Mapping[str, Any],
) -> dict[str, str]:
    method, models = arguments["method"], [estimates.model for estimates in fitted]
    methods = {"Data": data_method(data, method, models)}
    if timed := [model for model in models if model.has_times]:
        methods["Response times"] = _times(data, timed[0])
    methods |= model_methods(models, method)
    if method == "bayes":
        from cogtransfer.report.methods.sampling import sampling_methods  # it needs the extra

        methods |= sampling_methods(fitted, arguments)
    else:
        methods["Estimation"] = _estimation(data, models, method, arguments["by_condition"])
    methods["Comparison of models"] = _comparison(data, tables, method, basis_of(models) == "mixed")
    return methods


def data_counts(data: Dataset) -> dict[str, object]:
    scored, forced, missed = _count_choices(data)
    counts = {
        "Participants": len(data.people),
        "Participants with several sessions": count_returners(data.table),
        "Choices scored": scored,
        "Choices forced, and not scored": forced,
        "Rows of missed trials": missed,
    }
    return {what: f"{count:,}" for what, count in counts.items() if count}


def _count_choices(data: Dataset) -> tuple[int, int, int]:
    """The rows that are scored, forced and missed."""
    scored, answered = int(data.chance["choices"].sum()), int(data.answered.sum())
    return scored, answered - scored, len(data.answered) - answered


def data_method(data: Dataset, method: Method, models: Sequence[Model]) -> str:
    scored, forced, missed = _count_choices(data)
    others = [counted(forced, "forced one")] * bool(forced)
    others += [f"no response on {counted(missed, 'trial')}"] * bool(missed)
    text = f"The data were the choices of {origin(data)} "
    text += f"They made {listed([counted(scored, 'free choice'), *others])}."
    if returners := count_returners(data.table):
        text += f" {returners:,} of them had several sessions."
    if not data.reward_range:
        return text
    (low, high), (zero, unit, is_binary) = map(exact, data.reward_range), data.reward_scale
    text += f" The rewards shown {f'were {low} and' if is_binary else f'ran from {low} to'} {high}."
    if data.reward_scale.is_standard:
        return text
    text += " Models took them as they are."
    if scaled := [m.name for m in models if any(p.reward_level or p.reward_power for p in m.free)]:
        text += (
            f" In {listed(scaled)}, some parameters' units depend on the reward's. Their "
            f"{'ranges' if method == 'ml' else 'priors'} below are in the table's units: built-in "
            f"ones were converted from a scale on which {exact(zero)} is 0 and "
            f"{exact(zero + unit)} is 1."
        )
    return text


def _times(data: Dataset, model: Model) -> str:
    n_open = np.concatenate([data.family.open_actions(person.episode) for person in data.people])
    is_scored = is_in_time(data, model)[data.answered][n_open > 1]
    limits = describe_limits(data, dict(zip(model.names, model.defaults(), strict=True)))
    text = (
        f"Response times were modelled for {is_scored.sum():,} of the {len(is_scored):,} free "
        f"choices, with {limits}."
    )
    is_inferred = deadline_of(model) == table_deadline(data) < np.inf
    if (is_inferred or np.isfinite(data.deadlines).any()) and np.isnan(
        stated_deadlines(data.table)
    ).any():
        text += (
            " Deadlines were estimated from the data. Where trials were missed or times stopped "
            f"abruptly, one was put where {IN_TIME:.1%} of the answers had come, and pauses of "
            f"over {PAUSE} times the 99th percentile were taken to be late."
        )
    return text


def _estimation(data: Dataset, models: Sequence[Model], method: Method, by_condition: bool) -> str:
    sentences = [ESTIMATORS[method]]
    jumping = {free.name: None for model in models for free in model.free if not free.smooth}
    if jumping and method == "hierarchical":
        sentences.append(
            f"Where the likelihood jumps along {listed([*jumping])}, z kept its stated prior."
        )
    if by_condition:
        sentences.append("Each condition had a group distribution of its own.")
    if count_returners(data.table):
        sentences.append("A participant had one set of parameters for all their sessions.")
    sentences.append(SEARCH)
    if method != "ml":
        widened = ", under a prior widened by the uncertainty of the group's mean and SD"
        sentences.append(
            f"Central 95% intervals came from {DRAWS} to {ROUNDS * DRAWS:,} importance-sampled "
            f"draws for each participant{widened if method == 'hierarchical' else ''}."
        )
    return " ".join(sentences)


def _comparison(
    data: Dataset, tables: Mapping[str, pl.DataFrame], method: Method, is_mixed: bool
) -> str:
    comparison, sentences = tables["comparison"], [ON_CHOICES if is_mixed else EVIDENCE[method]]
    selected_by = "the same scores" if is_mixed else "the log evidence"
    criterion = "held-out log likelihood" if "heldout" in tables else "log evidence"
    if len(comparison) > 1:
        sentences.append(
            f"Models were ranked by their {criterion}, summed over participants. Differences are "
            f"from {comparison['baseline'][0]}, with standard errors and 95% t intervals from "
            "participants' paired differences. The share of participants who follow each model, "
            "and its protected exceedance probability, came from random-effects model selection on "
            f"{selected_by}, with a uniform Dirichlet prior (Stephan et al., 2009; Rigoux et "
            "al., 2014)."
        )
    compared = set(compared_fits(tables["fits"])["participant"])
    if left_out := [person.name for person in data.people if person.name not in compared]:
        sentences.append(
            f"The totals leave out {counted(len(left_out), 'participant')}, whose fit failed or "
            f"who made only one choice: {first_few(left_out, 20)}."
        )
    else:
        sentences.append(f"The totals are over all {counted(len(compared), 'participant')}.")
    return " ".join(sentences)


def holdout_method(splits: str, holdout: str, tables: Mapping[str, pl.DataFrame]) -> str:
    """`splits` is a sentence on what was held out."""
    sentences = [splits]
    if holdout == "block":
        sentences.append("With k folds, each had every kth of those, in the order played.")
    sentences.append(
        "A model learned from every trial in order, but held-out choices counted in no fit, of a "
        "participant or of the group. They were scored at each participant's point estimate. A "
        "choice that several fits predicted counted as their mean. Accuracy is the share of "
        "choices that were the model's likeliest, with ties shared."
    )
    if len(tables.get("anova", ())):
        sentences.append(
            "Accuracy was compared by a repeated-measures analysis of variance of model and fitted "
            "stage, with Greenhouse–Geisser corrections, and by Tukey's tests."
        )
    return " ".join(sentences)
