"""Match fitted parameters to the people and sessions in a table of choices."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import scoring
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.table import Table
from cogtransfer.core.timed_models import with_time_limits
from cogtransfer.files.models import find_models, with_settings
from cogtransfer.files.parameters.table import (
    check_other_columns,
    column_of,
    is_optional,
    models_by_name,
    parameter_numbers,
    read_population,
    row_labels,
)


class Assignment(NamedTuple):
    """A model and its parameters, for one person or for one of their sessions."""

    person: int
    model: Model
    values: Floats
    rows: Flags | None = None  # those of the person's that the values are for, if not all


def assign(data: Dataset, model: Model) -> tuple[list[Assignment], list[str]]:
    """Match a model's population to a table's people and sessions, and name those left over."""
    assert model.population
    source, names, values, sessions, _ = model.population
    fitted: dict[str, dict[str | None, Floats]] = {}
    for name, session, row in zip(names, sessions or [None] * len(names), values, strict=True):
        fitted.setdefault(name, {})[session] = row
    labels, start = data.table.labels("session"), 0
    assignments, lacking = [], []
    for index, person in enumerate(data.people):
        played, estimates = labels.slice(start, len(person.answered)), fitted.get(person.name, {})
        start += len(played)
        if not estimates:
            lacking.append(person.name)
        elif len(estimates) == 1 and (None in estimates or played.has_nulls()):
            assignments.append(Assignment(index, model, next(iter(estimates.values()))))
        elif played.has_nulls():
            raise InputError(
                f"{source} has several sessions of '{person.name}', but {data.table.source} does "
                "not say which session their trials are from. Give it a column session."
            )
        else:
            for session in played.unique(maintain_order=True):
                if session in estimates:
                    rows = (played == session).to_numpy(writable=True)
                    assignments.append(Assignment(index, model, estimates[session], rows))
                else:
                    lacking.append(f"{person.name} in session {session}")
    return assignments, lacking


def read_assignments(
    table: Table, data: Dataset, given: Sequence[Model], settings: Mapping[str, float]
) -> tuple[list[Assignment], list[str]]:
    """The model and parameters under which to replay each person, and notes on what was left out.

    If models are `given`, only the rows with their names are read.
    """
    participants, names, failed = row_labels(table, given)
    models = models_by_name(table, names, data.family, given)
    models = {
        name: with_time_limits(with_settings(settings, model), data)
        for name, model in models.items()
    }
    for model in models.values():
        data.family.model_support.adapt(model, data.traits)  # refuses one that does not suit
    find_models(list(models.values()), data.family, settings)  # refuses an unknown setting
    notes = check_other_columns(table, [*models.values(), *data.family.models])
    wanted = participants.is_in([person.name for person in data.people]) & ~failed
    assignments, unmatched = [], []
    for name, model in models.items():
        fits = table.take(np.flatnonzero(wanted & (names == name)))
        if fits.frame.is_empty():
            continue
        notes += _require_values(fits, model, settings)
        fitted, lacking = assign(
            data, replace(model, population=read_population(fits, model, settings))
        )
        assignments += [assignment._replace(model=model) for assignment in fitted]
        unmatched.append(lacking)
        if fitted and not settings:
            longest = max(
                fitted, key=lambda assignment: data.people[assignment.person].answered.sum()
            )
            notes += _likelihood_mismatch(fits, longest, data)
    if not assignments:
        raise InputError(
            f"{table.source} has no row for these models and the participants of "
            f"{data.table.source}, such as '{data.people[0].name}'."
        )
    if left_out := sorted(set.intersection(*map(set, unmatched))):
        notes.append(
            f"{len(left_out)} participants, such as '{left_out[0]}', have no parameters and were "
            "left out."
        )
    return assignments, notes


def _require_values(fits: Table, model: Model, settings: Mapping[str, float]) -> list[str]:
    """Refuse an empty cell among a parameter's values, and note the parameters with no column."""
    defaults = []
    for parameter in model.parameters:
        name, numbers = column_of(fits, parameter.name), parameter_numbers(fits, parameter.name)
        if parameter.name in settings or (is_optional(parameter) and not numbers.count()):
            continue
        if name in fits:
            fits.refuse(numbers.is_null(), f"{name} is empty. Fill it in, or remove the row.")
        else:
            defaults.append(f"{parameter.name} = {parameter.default:g}")
    note = f"{model.name}: {fits.source} lacks some parameters, which took their defaults"
    return [f"{note}: {', '.join(defaults)}."] if defaults else []


def _likelihood_mismatch(fits: Table, assignment: Assignment, data: Dataset) -> list[str]:
    """A warning if the fitted values no longer give the likelihood recorded beside them."""
    person = data.seen_by(assignment.model).people[assignment.person]
    rows = fits.take(np.flatnonzero(fits.text("participant") == person.name))
    recorded = rows.numbers("log_likelihood")[0] if assignment.rows is None else None
    record = scoring(timing=person.timing)
    replayed = run(assignment.model, assignment.values, person.episode, record)
    if recorded is None or math.isclose(replayed, recorded, rel_tol=1e-3, abs_tol=0.01):
        return []
    return [
        f"{fits.source} records a log likelihood of {recorded:,.2f} for '{person.name}' under "
        f"{assignment.model.name}, but those parameters give {replayed:,.2f} here. They were "
        "fitted to other choices or rewards, or before the model's rule was changed."
    ]
