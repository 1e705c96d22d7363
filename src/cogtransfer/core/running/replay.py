"""Follow people's choices with a model, and write down what it expected and believed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import Record, tracing
from cogtransfer.core.errors import unknown
from cogtransfer.core.model import Model
from cogtransfer.core.rule import Episode
from cogtransfer.core.times import Timing


class Replay(NamedTuple):
    """One person under one model."""

    model: Model
    values: Floats
    episode: Episode
    n_choices: int
    hidden_width: int
    scored: Flags  # the choices that count toward the log likelihood
    timing: Timing


def hidden_axes(data: Dataset, person: Person, model: Model) -> dict[str, Sequence[str]]:
    """The entries of each of a model's hidden variables, for one person."""
    axes = {}
    for name, axis in model.hidden.items():
        entries = {"one": [""], **data.labels, **person.labels}.get(axis)
        if entries is None:
            raise unknown("axis of a hidden variable", axis, ["one", *data.labels])
        axes[name] = entries
    return axes


def plan_replay(
    data: Dataset, person: Person, model: Model, values: Floats, rows: Flags | None = None
) -> Replay:
    """The model follows all of the person's rows, but only `rows` are scored, if given."""
    width = sum(map(len, hidden_axes(data, person, model).values()))
    scored = (person.answered if rows is None else rows)[person.answered]
    return Replay(model, values, person.episode, len(scored), width, scored, person.timing)


def trace(replays: Sequence[Replay]) -> list[tuple[float, Record]]:
    traces = []
    for model, values, episode, n_choices, hidden_width, scored, timing in replays:
        record = tracing(n_choices, hidden_width, timing=timing)._replace(scored=scored)
        traces.append((run(model, values, episode, record), record))
    return traces


def traced_columns(data: Dataset, person: Person, model: Model, record: Record) -> pl.DataFrame:
    """Likelihoods and hidden variables, with a row for each of the person's, missed or not."""
    is_free, first = data.family.open_actions(person.episode) > 1, 0
    scores = {"p_choice": record.p_choice, "log_likelihood": record.log_likelihoods}
    columns = [
        pl.Series(name, np.where(is_free, values, np.nan), nan_to_null=True)
        for name, values in scores.items()
    ]
    if model.returns_error:
        columns.append(pl.Series("prediction_error", record.errors, nan_to_null=True))
    for name, entries in hidden_axes(data, person, model).items():
        values = record.hidden[:, first : first + len(entries)]
        first += len(entries)
        if model.hidden[name] == "partition":
            columns.append(_spell_partitions(values, entries).alias(name))
        else:
            columns += [
                pl.Series(f"{name}_{entry}" if entry else name, column, nan_to_null=True)
                for entry, column in zip(entries, np.ascontiguousarray(values.T), strict=True)
            ]
    table = pl.DataFrame(columns)
    if person.answered.all():
        return table
    rows = pl.Series(np.cumsum(person.answered) - 1).set(pl.Series(~person.answered), None)
    return table.select(pl.all().gather(rows))


def _spell_partitions(labels: Floats, members: Sequence[str]) -> pl.Series:
    """Rows of cluster labels as text like "a + b | c". NaN is a member not yet met."""
    changes = np.r_[True, (np.diff(np.nan_to_num(labels, nan=-1), axis=0) != 0).any(axis=1)]
    spelled = [
        " | ".join(
            " + ".join(
                member for member, cluster in zip(members, row, strict=True) if cluster == label
            )
            for label in np.unique(row[~np.isnan(row)])
        )
        for row in labels[changes]
    ]
    return pl.Series(spelled).gather(np.cumsum(changes) - 1)
