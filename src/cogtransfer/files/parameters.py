"""Read a table of each participant's model and parameters, such as fits.csv."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.agent import run
from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Dataset, Family
from cogtransfer.core.model import FITTED, Model, Population
from cogtransfer.core.parameters import RESERVED
from cogtransfer.core.record import scoring
from cogtransfer.core.table import Table
from cogtransfer.files.importing.fields import some
from cogtransfer.files.models import find_model, find_models, model_file


class Assignment(NamedTuple):
    person: int
    model: Model
    values: Floats


def read_assignments(
    table: Table, data: Dataset, given: Sequence[Model], settings: Mapping[str, float]
) -> tuple[list[Assignment], list[str]]:
    """The model and parameters under which to replay each person, and notes on what was left out.

    If models are `given`, only the rows with their names are read.
    """
    participants, names, failed = _rows(table, given)
    models = _models(table, names, data.family, given)
    for model in models.values():
        data.family.adapt(model, data.traits)  # refuses one that cannot run on these trials
    find_models(list(models.values()), data.family, settings)  # refuses an unknown setting
    place = {person.name: index for index, person in enumerate(data.people)}
    wanted = participants.is_in(list(place)) & ~failed
    assignments, notes = [], []
    for name, model in models.items():
        rows = (wanted & (names == name)).to_numpy()
        fits = table.take(np.flatnonzero(rows))
        values = _values(fits, model, settings)
        own = [
            Assignment(place[participant], model, each)
            for participant, each in zip(participants.filter(rows), values, strict=True)
        ]
        assignments += own
        if own and not settings:
            notes += _other_likelihood(fits, own[0], data)
    if not assignments:
        raise InputError(
            f"{table.source} has no row for these models and the participants of "
            f"{data.table.source}, such as '{data.people[0].name}'."
        )
    notes += _unread_columns(table, [*models.values(), *data.family.models])
    if left := sorted(place.keys() - {data.people[each.person].name for each in assignments}):
        notes.append(
            f"{len(left)} participants, such as '{left[0]}', have no parameters and were left out."
        )
    return assignments, notes


def read_populations(
    table: Table,
    family: Family,
    traits: frozenset[str],
    given: Sequence[Model],
    settings: Mapping[str, float],
) -> tuple[list[Model], list[str]]:
    """The `given` models or else the table's, each with its fitted people, and notes on those."""
    participants, names, failed = _rows(table, given)
    if table.frame.is_empty():
        raise InputError(f"{table.source} has a header but no rows.")
    named = _models(table, names, family, given)
    notes, models = _unread_columns(table, [*named.values(), *family.models]), []
    held = find_models(list(named.values()), family, settings)
    for name, model in zip(named, held, strict=True):
        if lost := participants.filter(failed & (names == name)).to_list():
            notes.append(f"{name}: the fit failed for {some(lost)}, who did not play.")
        rows = ~failed & (names == name)
        if not rows.any():
            usable = ", ".join(names.filter(~failed).unique().sort()) or "no model"
            raise InputError(
                f"{table.source} has no successful fit of {name}. It has fits of {usable}, and "
                "--model chooses among those."
            )
        fits = table.take(np.flatnonzero(rows))
        values = _values(fits, model, settings)
        model = family.adapt(model, traits)
        notes += _not_their_own(fits, model, values, settings)
        # What the fits held, such as a switch, is held when the simulated people are fitted too.
        alike = {
            each.name: own[0]
            for each, own in zip(model.parameters, values.T, strict=True)
            if each.fixed and not np.ptp(own)
        }
        people = Population(table.source, participants.filter(rows).to_list(), values)
        models.append(replace(model.fix(**alike), population=people))
    return models, notes


def _rows(table: Table, given: Sequence[Model]) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Each row's participant and model, and whether its fit failed."""
    table.require(["participant"] if len(given) == 1 else ["participant", "model"])
    participants = table.text("participant", required=True)
    if "model" in table:
        names = table.text("model", required=True)
    else:
        names = pl.Series("model", [given[0].name] * len(participants), pl.String)
    repeated = pl.DataFrame([participants, names]).is_duplicated()
    table.refuse(repeated, "one participant has two rows for one model.", "participant")
    return participants, names, table.text("warnings").str.starts_with("failed").fill_null(False)


def _not_their_own(
    fits: Table, model: Model, values: Floats, settings: Mapping[str, float]
) -> Iterator[str]:
    """Notes on each parameter in which the simulated people are not as a fit found them."""
    for parameter, own in zip(model.parameters, values.T, strict=True):
        name, source = parameter.name, fits.source
        stated = fits.text(_column(fits, name)).cast(pl.Float64, strict=False)
        if name in settings and (stated != own[0]).any():
            yield f"{model.name}: --set holds {name} at {own[0]:g}, over the values in {source}."
        elif not parameter.fixed and stated.has_nulls():
            yield (
                f"{model.name}: {source} has no {name} for {stated.null_count():,} of "
                f"{len(own):,} people, who were given the default, {parameter.default:g}."
            )
        elif not parameter.fixed and len(own) > 1 and not np.ptp(own):
            yield f"{model.name}: {name} is {own[0]:g} for everyone in {source}, and so here too."


def _other_likelihood(fits: Table, first: Assignment, data: Dataset) -> list[str]:
    """A table of fits records a likelihood, which shows whether its numbers still mean the same."""
    person, recorded = data.seen_by(first.model).people[first.person], fits.text("log_likelihood")
    then = recorded.cast(pl.Float64, strict=False)[0]
    now = run(first.model, first.values, person.episode, scoring())
    if then is None or math.isclose(now, then, rel_tol=1e-3, abs_tol=0.01):
        return []
    return [
        f"{fits.source} records a log likelihood of {then:,.2f} for '{person.name}' under "
        f"{first.model.name}, but those parameters give {now:,.2f} here. They were fitted to other "
        "choices, or before the model's rule was changed."
    ]


def _models(
    table: Table, names: pl.Series, family: Family, given: Sequence[Model]
) -> dict[str, Model]:
    if given:
        return {model.name: model for model in given}
    models = {}
    for name in names.unique(maintain_order=True):
        # A table is data, so it never decides which file is run.
        if model_file(name) or name.lower() not in family.named_models:
            built_in = ", ".join(family.named_models)
            table.refuse(
                names == name,
                f"not a built-in {family.name} model ({built_in}). For "
                "your own, add --model file.py:name, and give its name here.",
                "model",
            )
        models[name] = find_model(name, family)
    return models


def _column(table: Table, parameter: str) -> str:
    return parameter if parameter in table else parameter.lower()


def _values(table: Table, model: Model, settings: Mapping[str, float]) -> Floats:
    values = np.tile(model.defaults(), (len(table.frame), 1))
    for column, parameter in enumerate(model.parameters):
        name = _column(table, parameter.name)
        cells = table.text(name)
        numbers = cells.cast(pl.Float64, strict=False)
        table.refuse(cells.is_not_null() & numbers.is_null(), f"{name} must be a number.", name)
        for value in numbers.drop_nulls().unique():
            try:
                parameter.check(value)
            except InputError as error:
                table.refuse(numbers == value, str(error))
        values[:, column] = numbers.fill_null(parameter.default).to_numpy()
        if parameter.name in settings and not parameter.locked:
            values[:, column] = parameter.check(settings[parameter.name])
    return values


def _unread_columns(table: Table, models: Sequence[Model]) -> list[str]:
    """A misspelled parameter would silently take its default, so it is refused."""
    known = {name.lower() for model in models for name in model.names}
    ours = {f"{name}_{part}" for name in known for part in ("sd", "low", "high")} | known | RESERVED
    others = [column for column in table.frame.columns if column.lower() not in {*ours, FITTED}]
    absent = known - {column.lower() for column in table.frame.columns}
    for column in others:
        if nearest := get_close_matches(column.lower(), absent, n=1, cutoff=0.8):
            raise InputError(
                f"{table.source}: unknown parameter '{column}'. Did you mean '{nearest[0]}'?"
            )
    return [f"{table.source}: no model has the parameters {', '.join(others)}."] if others else []
