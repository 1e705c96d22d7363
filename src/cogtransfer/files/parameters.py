"""Read a table of each participant's model and parameters, such as fits.csv."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.agent import run
from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.design import FEW_AMOUNTS, Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Family
from cogtransfer.core.messages import first_few
from cogtransfer.core.model import FITTED, FITTED_SESSION, Model, Population
from cogtransfer.core.parameters import RESERVED, Parameter
from cogtransfer.core.record import scoring
from cogtransfer.core.table import Table
from cogtransfer.files.models import find_model, find_models, model_file

PAID = ("lowest_reward", "highest_reward")  # of the table that was fitted
OTHER_COLUMNS = {*RESERVED, *PAID, FITTED, FITTED_SESSION, "session", "n_sessions"}


class Assignment(NamedTuple):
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
    participants, names, failed = _rows(table, given)
    models = _models(table, names, data.family, given)
    for model in models.values():
        data.family.model_support.adapt(
            model, data.traits
        )  # refuses one that cannot run on these trials
    find_models(list(models.values()), data.family, settings)  # refuses an unknown setting
    notes = _unread_columns(table, [*models.values(), *data.family.models])
    wanted = participants.is_in([person.name for person in data.people]) & ~failed
    assignments, unmatched = [], []
    for name, model in models.items():
        fits = table.take(np.flatnonzero(wanted & (names == name)))
        if fits.frame.is_empty():
            continue
        notes += _require_values(fits, model, settings)
        fitted, lacking = assign(data, replace(model, population=_people(fits, model, settings)))
        assignments += [assignment._replace(model=model) for assignment in fitted]
        unmatched.append(lacking)
        if fitted and not settings:
            longest = max(fitted, key=lambda each: data.people[each.person].answered.sum())
            notes += _other_likelihood(fits, longest, data)
    if not assignments:
        raise InputError(
            f"{table.source} has no row for these models and the participants of "
            f"{data.table.source}, such as '{data.people[0].name}'."
        )
    if left := sorted(set.intersection(*map(set, unmatched))):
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
            notes.append(f"{name}: the fit failed for {first_few(lost)}, who did not play.")
        rows = ~failed & (names == name)
        if not rows.any():
            usable = ", ".join(names.filter(~failed).unique().sort()) or "no model"
            raise InputError(
                f"{table.source} has no successful fit of {name}. It has fits of {usable}, and "
                "--model chooses among those."
            )
        fits = table.take(np.flatnonzero(rows))
        people = _people(fits, model, settings)
        model = family.model_support.adapt(model, traits)
        notes += _not_their_own(fits, model, people.values, settings)
        # What the fits held, such as a switch, is held when the simulated people are fitted too.
        alike = {
            each.name: own[0]
            for each, own in zip(model.parameters, people.values.T, strict=True)
            if (each.fixed or (each.reward_level and len(own) > 1)) and not np.ptp(own)
        }
        models.append(replace(model.fix(**alike), population=people))
    return models, notes


def with_pay(fits: pl.DataFrame, data: Dataset) -> pl.DataFrame:
    """Estimates are in the unit of the rewards, so their table says what those were."""
    if data.reward_range is None:
        return fits
    return fits.with_columns(**dict(zip(PAID, data.reward_range, strict=True)))


def require_same_pay(fits: Table, task: Design | Dataset) -> None:
    """Refuse to let people play for other rewards than those that they were fitted to."""
    low, high = (fits.numbers(column).to_numpy() for column in PAID)
    if not (high > low).any():
        return
    if isinstance(task, Dataset):
        name, rewards = task.table.source, np.array(task.reward_range or ())
        pays_amounts = task.has_two_rewards
    else:
        name, rewards = f"design '{task.name}'", task.sample_rewards()
        pays_amounts = len(np.unique(rewards)) <= FEW_AMOUNTS
    if not (len(rewards) and np.ptp(rewards)):
        return
    # The extremes of noisy rewards vary from sample to sample, and with a design's bonus.
    slack = 0.01 if pays_amounts else 0.5
    gap = np.maximum(np.abs(low - rewards.min()), np.abs(high - rewards.max()))
    if (wrong := (gap > slack * np.minimum(high - low, np.ptp(rewards))) & (high > low)).any():
        raise InputError(
            f"{fits.source} was fitted to rewards from {low[wrong][0]:.3g} to "
            f"{high[wrong][0]:.3g}, but {name} pays from {rewards.min():.3g} to "
            f"{rewards.max():.3g}, and the estimates are in the unit of reward. Make the two pay "
            "alike: a design's [reward] takes win and loss, as in win = 1, loss = -1. If the unit "
            f"is the same and the stakes are meant to differ, remove the column {PAID[0]}."
        )


def _rows(table: Table, given: Sequence[Model]) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Each row's participant and model, and whether its fit failed."""
    table.require(["participant"] if len(given) == 1 else ["participant", "model"])
    participants = table.text("participant", required=True)
    if "model" in table:
        names = table.text("model", required=True)
    else:
        names = pl.Series("model", [given[0].name] * len(participants), pl.String)
    # Letter case does not count, except between given models that differ in nothing else.
    spellings = {name.lower(): name for name in reversed([*names.unique(maintain_order=True)])}
    spellings |= {model.name.lower(): model.name for model in given}
    folded = names.str.to_lowercase().replace(spellings)
    names = names.zip_with(names.is_in([model.name for model in given]), folded)
    repeated = pl.DataFrame([participants, names, table.labels("session")]).is_duplicated()
    table.refuse(repeated, "one participant has two rows for one model.", "participant")
    return participants, names, table.text("warnings").str.starts_with("failed").fill_null(False)


def _is_optional(parameter: Parameter) -> bool:
    """Whether a fit may well have held it at its default."""
    return parameter.fixed or parameter.reward_level


def _not_their_own(
    fits: Table, model: Model, values: Floats, settings: Mapping[str, float]
) -> Iterator[str]:
    """Notes on each parameter in which the simulated people are not as a fit found them."""
    for parameter, own in zip(model.parameters, values.T, strict=True):
        name, source = parameter.name, fits.source
        stated = _numbers(fits, name)
        if name in settings and (stated != own[0]).any():
            yield f"{model.name}: --set holds {name} at {own[0]:g}, over the values in {source}."
        elif stated.has_nulls() and (stated.count() or not _is_optional(parameter)):
            yield (
                f"{model.name}: {source} has no {name} for {stated.null_count():,} of "
                f"{len(own):,} people, who were given the default, {parameter.default:g}."
            )
        elif not _is_optional(parameter) and len(own) > 1 and not np.ptp(own):
            yield f"{model.name}: {name} is {own[0]:g} for everyone in {source}, and so here too."


def _other_likelihood(fits: Table, tried: Assignment, data: Dataset) -> list[str]:
    """A table of fits records a likelihood, which shows whether its numbers still mean the same."""
    person = data.seen_by(tried.model).people[tried.person]
    rows = fits.take(np.flatnonzero(fits.text("participant") == person.name))
    then = rows.numbers("log_likelihood")[0] if tried.rows is None else None
    now = run(tried.model, tried.values, person.episode, scoring())
    if then is None or math.isclose(now, then, rel_tol=1e-3, abs_tol=0.01):
        return []
    return [
        f"{fits.source} records a log likelihood of {then:,.2f} for '{person.name}' under "
        f"{tried.model.name}, but those parameters give {now:,.2f} here. They were fitted to other "
        "choices or rewards, or before the model's rule was changed."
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


def _numbers(table: Table, parameter: str) -> pl.Series:
    """As any table's numbers, but a parameter may be infinite."""
    name = _column(table, parameter)
    plain = table.text(name).cast(pl.Float64, strict=False)
    finite = np.flatnonzero(~plain.is_infinite().fill_null(False))
    return plain.scatter(finite, table.take(finite).numbers(name))


def _people(fits: Table, model: Model, settings: Mapping[str, float]) -> Population:
    sessions = fits.labels("session")
    ends = [[_numbers(fits, f"{name}_{end}") for name in model.names] for end in ("low", "high")]
    return Population(
        fits.source,
        fits.text("participant").to_list(),
        _values(fits, model, settings),
        sessions.to_list() if sessions.count() else (),
        np.array(ends, np.float64).reshape(2, len(model.names), len(sessions)).swapaxes(1, 2),
    )


def _require_values(fits: Table, model: Model, settings: Mapping[str, float]) -> list[str]:
    """Refuse an empty cell among a parameter's values, and note the parameters with no column."""
    defaults = []
    for parameter in model.parameters:
        name, numbers = _column(fits, parameter.name), _numbers(fits, parameter.name)
        if parameter.name in settings or (_is_optional(parameter) and not numbers.count()):
            continue
        if name in fits:
            fits.refuse(numbers.is_null(), f"{name} is empty. Fill it in, or remove the row.")
        else:
            defaults.append(f"{parameter.name} = {parameter.default:g}")
    note = f"{model.name}: {fits.source} lacks some parameters, which took their defaults"
    return [f"{note}: {', '.join(defaults)}."] if defaults else []


def _values(table: Table, model: Model, settings: Mapping[str, float]) -> Floats:
    values = np.tile(model.defaults(), (len(table.frame), 1))
    for column, parameter in enumerate(model.parameters):
        numbers = _numbers(table, parameter.name)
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
    ours = {f"{name}_{part}" for name in known for part in ("sd", "low", "high")} | known
    others = [
        column for column in table.frame.columns if column.lower() not in ours | OTHER_COLUMNS
    ]
    absent = known - {column.lower() for column in table.frame.columns}
    for column in others:
        if nearest := get_close_matches(column.lower(), absent, n=1, cutoff=0.8):
            raise InputError(
                f"{table.source}: unknown parameter '{column}'. Did you mean '{nearest[0]}'?"
            )
    return [f"{table.source}: no model has the parameters {', '.join(others)}."] if others else []
