"""Read the rows and columns of a table of parameters."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine.variant import CENTRE
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Family
from cogtransfer.core.model import FITTED, FITTED_SESSION, Model, Population
from cogtransfer.core.parameters import RESERVED, Parameter
from cogtransfer.core.slopes import JOIN, with_named_slopes
from cogtransfer.core.table import Table
from cogtransfer.files.models import find_model, model_files, summands
from cogtransfer.files.parameters.reward_range import REWARD_RANGE

OTHER_COLUMNS = {*RESERVED, *REWARD_RANGE, FITTED, FITTED_SESSION, "session", "n_sessions"}


def row_labels(table: Table, given: Sequence[Model]) -> tuple[pl.Series, pl.Series, pl.Series]:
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


def is_optional(parameter: Parameter) -> bool:
    """Whether a table may lack the parameter, since fits often hold it at its default."""
    return parameter.fixed or (parameter.reward_level and not parameter.always_free)


def models_by_name(
    table: Table, names: pl.Series, family: Family, given: Sequence[Model]
) -> dict[str, Model]:
    """The `given` models, or else the built-in ones that the table names, with its slopes."""
    models = {model.name: model for model in given}
    for name in () if given else names.unique(maintain_order=True):
        # A table is data, so it never decides which file is run.
        if model_files(name) or summands(name)[0].lower() not in family.named_models:
            built_in = ", ".join(family.named_models)
            table.refuse(
                names == name,
                f"not a built-in {family.name} model ({built_in}). For "
                "your own, add --model file.py:name, and give its name here.",
                "model",
            )
        models[name] = find_model(name, family)
    return {
        name: _with_slopes(table.take(np.flatnonzero(names == name)), model)
        for name, model in models.items()
    }


def _with_slopes(fits: Table, model: Model) -> Model:
    """The model with each slope that has a value in its rows."""
    values = {}
    for column in fits.frame.columns:
        parameter, is_slope, _ = column.partition(JOIN)
        nearest = get_close_matches(parameter, [*map(str.lower, model.names)], n=1, cutoff=0.8)
        if is_slope and nearest and len(numbers := parameter_numbers(fits, column).drop_nulls()):
            if nearest != [parameter]:
                raise InputError(
                    f"{fits.source}: {column} is a slope, but {model.name} has no {parameter}. "
                    f"Did you mean '{nearest[0]}'?"
                )
            values[column] = numbers[0]
    model = with_named_slopes(model, values)
    for effect in model.effects:
        if (centre := effect.slope + CENTRE) in model.names and centre.lower() not in values:
            raise InputError(
                f"{fits.source} has {effect.slope}, so it needs a column {centre}: the "
                f"{effect.input} at which {effect.parameter} has the value that is given."
            )
    return model


def column_of(table: Table, parameter: str) -> str:
    return parameter if parameter in table else parameter.lower()


def parameter_numbers(table: Table, parameter: str) -> pl.Series:
    """A parameter's column. Unlike other numbers in a table, these may be infinite."""
    name = column_of(table, parameter)
    plain = table.text(name).cast(pl.Float64, strict=False)
    finite = np.flatnonzero(~plain.is_infinite().fill_null(False))
    return plain.scatter(finite, table.take(finite).numbers(name))


def read_population(fits: Table, model: Model, settings: Mapping[str, float]) -> Population:
    """One model's fitted people, with their intervals where the table has them."""
    sessions = fits.labels("session")
    ends = [
        [parameter_numbers(fits, f"{name}_{end}") for name in model.names]
        for end in ("low", "high")
    ]
    return Population(
        fits.source,
        fits.text("participant").to_list(),
        _values(fits, model, settings),
        sessions.to_list() if sessions.count() else (),
        np.array(ends, np.float64).reshape(2, len(model.names), len(sessions)).swapaxes(1, 2),
    )


def _values(table: Table, model: Model, settings: Mapping[str, float]) -> Floats:
    """[row, parameter], with defaults for empty cells and `settings` over the table's values."""
    values = np.tile(model.defaults(), (len(table.frame), 1))
    for column, parameter in enumerate(model.parameters):
        numbers = parameter_numbers(table, parameter.name)
        for value in numbers.drop_nulls().unique():
            try:
                parameter.check(value)
            except InputError as error:
                table.refuse(numbers == value, str(error))
        values[:, column] = numbers.fill_null(parameter.default).to_numpy()
        if parameter.name in settings and not parameter.locked:
            values[:, column] = parameter.check(settings[parameter.name])
    return values


def check_other_columns(table: Table, models: Sequence[Model]) -> list[str]:
    """Refuse a misspelled parameter, which would take its default. Note other columns."""
    known = {name.lower() for model in models for name in model.names}
    terms = [term for model in models for term in model.known_terms.values() if "model" in table]
    names = known | {name.lower() for term in terms for name in term.names}  # of its other sums
    ours = {f"{name}_{part}" for name in names for part in ("sd", "low", "high")} | names
    others = [
        column for column in table.frame.columns if column.lower() not in ours | OTHER_COLUMNS
    ]
    absent = known - {column.lower() for column in table.frame.columns}
    for column in others:
        if JOIN not in column and (
            nearest := get_close_matches(column.lower(), absent, n=1, cutoff=0.8)
        ):
            raise InputError(
                f"{table.source}: unknown parameter '{column}'. Did you mean '{nearest[0]}'?"
            )
    return [f"{table.source}: no model has the parameters {', '.join(others)}."] if others else []
