"""Predict choices that a fit never scored. The model still sees every trial, in order."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.engine.record import Record
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.timed_models import basis_of
from cogtransfer.core.times import NO_TIMES
from cogtransfer.inference.estimates import Estimator, stack, whole_cases
from cogtransfer.inference.fitting import Case, Fit

Holdout = Literal["block", "stage"]

SURPRISING = 1e-6  # one such choice costs 14 log units, and can decide a comparison
TIED = 1e-12  # probabilities this close differ only by rounding


class Split(NamedTuple):
    """One way to divide the choices into fitted and held out."""

    name: str
    fitted: list[Flags]  # for each person, the choices that the fit scores


def make_splits(data: Dataset, holdout: Holdout, folds: int) -> list[Split]:
    """Fit on one stage at a time, or on all but every `folds`th block or run of choices."""
    if holdout == "stage":
        if len(data.stages) < 2:
            raise InputError(
                f"{data.table.source} has one stage, so none can be held out. Use --holdout block."
            )
        stages = [person.stage[person.answered] for person in data.people]
        return [
            Split(name, [stage == index for stage in stages])
            for index, name in enumerate(data.stages)
        ]
    if folds < 2:
        raise InputError(f"--folds must be 2 or more, not {folds}.")
    parts = [_parts(person, folds) for person in data.people]
    folds = min(folds, max(int(part.max(initial=0)) + 1 for part in parts))
    if folds < 2:
        raise InputError(
            f"{data.table.source} has one choice for each participant, so none can be held out."
        )
    return [Split(str(fold + 1), [part % folds != fold for part in parts]) for fold in range(folds)]


def _parts(person: Person, folds: int) -> Integers:
    """Each choice's block. A lone block is cut into `folds` runs of consecutive choices."""
    blocks = person.block[person.answered]
    if len(np.unique(blocks)) > 1:
        return blocks
    return np.arange(len(blocks)) * min(folds, len(blocks)) // max(len(blocks), 1)


def describe_splits(data: Dataset, holdout: Holdout, folds: int) -> str:
    if holdout == "stage":
        return f"Each of the {folds} stages was fitted in turn, and the others were held out."
    kinds = Counter(map(_kind_of_part, data.people))
    parts = " or ".join(
        kind if len(kinds) == 1 else f"{kind} ({count:,} of the participants)"
        for kind, count in kinds.most_common()
    )
    return f"Each of {folds} folds was held out in turn. They are made of {parts}."


def _kind_of_part(person: Person) -> str:
    blocks = len(np.unique(person.block[person.answered]))
    if blocks < 2:
        return "runs of consecutive trials"
    return "whole sessions" if blocks == len(person.episode.session_ends) else "whole blocks"


def predict(
    data: Dataset,
    models: Sequence[Model],
    splits: Sequence[Split],
    groups: Sequence[str],
    estimate: Estimator,
) -> tuple[pl.DataFrame, list[str]]:
    """The table "heldout", and the estimator's warnings.

    A row has one person's estimates from one split, and how well those predicted the rest.
    """
    tables, warnings = [], list[str]()
    for model in models:
        rows, whole = [], whole_cases(data, model, groups)
        for split in splits:
            cases = [
                case._replace(scored=case.scored & fitted)
                for case, fitted in zip(whole, split.fitted, strict=True)
            ]
            estimates = estimate(model, cases)
            warnings += estimates.warnings
            for person, case, fitted, fit in zip(
                data.people, whole, split.fitted, estimates.fits, strict=True
            ):
                scored = case if basis_of(models) == "times" else case._replace(timing=NO_TIMES)
                rows.append(
                    {"participant": person.name, "model": model.name, "fold": split.name}
                    | dict(zip(model.names, fit.values.tolist(), strict=True))
                    | {"log_likelihood": fit.log_likelihood, "n_choices": fit.n_choices}
                    | score_heldout(model, scored, case.scored & ~fitted, fit)
                    | {"warnings": "; ".join(warning.text for warning in fit.warnings)}
                )
        tables.append(pl.DataFrame(rows).fill_nan(None))
    return stack(tables), warnings


def score_heldout(model: Model, case: Case, held: Flags, fit: Fit) -> dict[str, Any]:
    """How well a fit predicts the choices that were `held` out, and any times that the case has."""
    log_likelihood = math.nan if fit.failed else 0.0
    accuracy, probability, surprises = math.nan, math.nan, 0
    if held.any() and not fit.failed:
        record = fit.trace(model, case)
        p_choice = record.p_choice[held]
        log_likelihood, probability = record.log_likelihoods[held].sum(), p_choice.mean()
        accuracy, surprises = _hits(record)[held].mean(), (p_choice < SURPRISING).sum()
    return {
        "heldout_choices": int(held.sum()),
        "heldout_surprises": int(surprises),
        "heldout_log_likelihood": float(log_likelihood),
        "heldout_accuracy": float(accuracy),
        "heldout_probability": float(probability),
    }


def _hits(record: Record) -> Floats:
    """Whether each choice was the model's likeliest, with ties shared."""
    lead = record.p_action - record.p_choice[:, None]
    return np.where(lead.max(axis=1) > TIED, 0.0, 1 / (np.abs(lead) <= TIED).sum(axis=1))


def heldout_warnings(heldout: pl.DataFrame) -> list[str]:
    """Warnings about failed fits, and about choices that a model found nearly impossible."""
    lines = []
    if failed := heldout.filter(pl.col("log_likelihood").is_null())["warnings"].to_list():
        lines.append(f"{len(failed)} fits to part of a person's choices {failed[0]}.")
    surprised = heldout.group_by("model", maintain_order=True).agg(pl.sum("heldout_surprises"))
    if counts := [f"{model} ({count:,})" for model, count in surprised.rows() if count]:
        lines.append(
            f"Some held-out choices were given a probability below {SURPRISING:g}, and can "
            f"dominate the held-out likelihood, though not the accuracy: {', '.join(counts)}. "
            "Fits with a prior and a lapse are less overconfident."
        )
    return lines
