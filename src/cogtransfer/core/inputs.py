"""Read a model's `inputs` from a table: columns of numbers, and indicators such as stage=test."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.model import Model
from cogtransfer.core.table import Table

# Columns that give away a choice or its outcome, in any family's table.
OUTCOME_COLUMNS = r"reward|outcome_?\d+|(expected|chance)_reward|choice|correct(_choice)?"
COUNTING_COLUMNS = ("participant", "session", "block", "trial", "step")
FAR_CENTRE = 2  # SDs outside the range of a column


def level_name(label: str) -> str:
    """A label as it can stand in a parameter's name: Test-2 is test_2, and CS+ is cs_plus."""
    signed = re.sub(r"(?<!\w)[-−]|[-−](?!\w)", " minus ", label.replace("+", " plus "))
    return "_".join(re.findall(r"[^\W_]+", signed)).lower()


def input_columns(model: Model) -> list[str]:
    """The column behind each input."""
    return [name.lower().partition("=")[0] for name in model.inputs]


def is_off_limits(column: str, family_columns: Sequence[str]) -> bool:
    """Whether a column is the family's own account of the situation, the choice or its outcome."""
    is_familys = column in family_columns and column not in COUNTING_COLUMNS
    return is_familys or bool(re.fullmatch(OUTCOME_COLUMNS, column))


def read_inputs(table: Table, model: Model) -> Floats:
    """[row, input], with NaN for an empty cell."""
    columns = []
    for name in model.inputs:
        column, _, level = name.lower().partition("=")
        cells = _levels(table, column) == level if level else table.numbers(column)
        columns.append(cells.cast(pl.Float64).alias(name))
    return pl.DataFrame(columns).to_numpy(order="c")


def check_inputs(table: Table, model: Model, family_columns: Sequence[str]) -> None:
    """Refuse an input that the model may not see, or that no row has."""
    for name in input_columns(model):
        if is_off_limits(name, family_columns):
            raise InputError(
                f"Model '{model.name}' cannot have {name} among its inputs, which it sees "
                "before the choice. It is given the situation already, and learn is given the "
                "choice and its outcome."
            )
    if model.has_times and "rt_ms" in input_columns(model):
        raise InputError(
            f"Model '{model.name}' predicts rt_ms, so it cannot also be given it, as an input or "
            "in an --effect."
        )
    table.require(input_columns(model))
    for effect in model.effects:
        column, _, level = effect.input.partition("=")
        if level and not effect.step:
            levels = _levels(table, column).drop_nulls().unique(maintain_order=True)
            require_known(f"{table.source}, for {effect.slope}", column, [level], levels)


def far_centres(table: Table, models: Iterable[Model]) -> list[str]:
    """A warning for each slope that is centred far from all the numbers in its column."""
    warnings = []
    for effect in dict.fromkeys(effect for model in models for effect in model.effects):
        if effect.input in table and len(cells := table.numbers(effect.input).drop_nulls()):
            numbers = cells.to_numpy()
            low, high = numbers.min(), numbers.max()
            if max(low - effect.centre, effect.centre - high) > FAR_CENTRE * numbers.std():
                warnings.append(
                    f"{effect.slope} is centred on {effect.centre:g}, but {effect.input} runs from "
                    f"{low:g} to {high:g}, so {effect.parameter} is never near its own value. To "
                    f"centre it, add --set {effect.slope}_centre={numbers.mean():g}."
                )
    return warnings


def _levels(table: Table, column: str) -> pl.Series:
    labels = table.labels(column)
    return labels.replace({label: level_name(label) for label in labels.drop_nulls().unique()})
