"""Read fitted people, for a model to simulate in place of draws from its priors."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.messages import first_few
from cogtransfer.core.model import Model
from cogtransfer.core.table import Table
from cogtransfer.core.terms.diffusion import DEADLINE, LAPSE_WINDOW
from cogtransfer.core.timed_models import deadline_of, with_time_limits
from cogtransfer.files.models import find_models
from cogtransfer.files.parameters.table import (
    check_other_columns,
    is_optional,
    models_by_name,
    parameter_numbers,
    read_population,
    row_labels,
)


def read_populations(
    table: Table,
    task: Design | Dataset,
    given: Sequence[Model],
    settings: Mapping[str, float],
) -> tuple[list[Model], list[str]]:
    """The `given` models or else the table's, each with its fitted people, and notes on those."""
    family = task.family if isinstance(task, Dataset) else find_family(task.family)
    participants, names, failed = row_labels(table, given)
    if table.frame.is_empty():
        raise InputError(f"{table.source} has a header but no rows.")
    named = models_by_name(table, names, family, given)
    notes, models = check_other_columns(table, [*named.values(), *family.models]), []
    with_settings = find_models(list(named.values()), family, settings)
    for name, model in zip(named, with_settings, strict=True):
        if failures := participants.filter(failed & (names == name)).to_list():
            notes.append(f"{name}: the fit failed for {first_few(failures)}, who did not play.")
        rows = ~failed & (names == name)
        if not rows.any():
            usable = ", ".join(names.filter(~failed).unique().sort()) or "no model"
            raise InputError(
                f"{table.source} has no successful fit of {name}. It has fits of {usable}, and "
                "--model chooses among those."
            )
        fits = table.take(np.flatnonzero(rows))
        if isinstance(task, Design) and model.has_times:  # its deadline holds, not the old study's
            model = with_time_limits(model, design=task)
            old = [DEADLINE.name] + ([LAPSE_WINDOW.name] if deadline_of(model) < math.inf else [])
            fits = replace(fits, frame=fits.frame.drop(old, strict=False))
        people = read_population(fits, model, settings)
        model = family.model_support.adapt(model, task.traits)
        notes += _replacement_notes(fits, model, people.values, settings)
        # What the fits held, such as a switch, is held when the simulated people are fitted too.
        shared = {
            parameter.name: values[0]
            for parameter, values in zip(model.parameters, people.values.T, strict=True)
            if (parameter.fixed or (parameter.reward_level and len(values) > 1))
            and (values == values[0]).all()
        }
        models.append(replace(model.fix(**shared), population=people))
    return models, notes


def _replacement_notes(
    fits: Table, model: Model, values: Floats, settings: Mapping[str, float]
) -> Iterator[str]:
    """Notes on each parameter that the simulated people do not take from their fits."""
    for parameter, used in zip(model.parameters, values.T, strict=True):
        name, source = parameter.name, fits.source
        stated = parameter_numbers(fits, name)
        if name in settings and (stated != used[0]).any():
            yield f"{model.name}: --set holds {name} at {used[0]:g}, over the values in {source}."
        elif stated.has_nulls() and (stated.count() or not is_optional(parameter)):
            yield (
                f"{model.name}: {source} has no {name} for {stated.null_count():,} of "
                f"{len(used):,} people, who were given the default, {parameter.default:g}."
            )
        elif not is_optional(parameter) and len(used) > 1 and not np.ptp(used):
            yield f"{model.name}: {name} is {used[0]:g} for everyone in {source}, and so here too."
