"""`replay`: follow recorded choices with a model."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from cogtransfer.commands.job import Data, Job, Models, Place
from cogtransfer.commands.result import Result
from cogtransfer.core.family import Dataset
from cogtransfer.core.model import Model
from cogtransfer.core.replaying import hidden_axes, plan_replay, trace, traced_columns
from cogtransfer.core.simulation import trouble
from cogtransfer.files.headers import column_name
from cogtransfer.files.parameters import Assignment, read_assignments
from cogtransfer.files.reading import read_table
from cogtransfer.files.writing import check_table_name

ROWS_A_CHUNK = 50_000


def replay(
    data: Data,
    model: Models = None,
    *,
    parameters: Data = None,
    set: Mapping[str, float] | None = None,
    out: Place | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Give each row the probability that a model gave its choice, and what the model believed.

    `parameters` is a table like fits.csv, or the result of `fit`. Without it, each model runs
    at its defaults. Rows come back in order of participant and trial.
    """
    with Job("replay", locals(), folder=False) as job:
        if job.out:
            check_table_name(job.out)
        dataset = job.data(data)
        if parameters is None:
            models = job.models(model, dataset.family, set)
            job.warnings += _unsuited_defaults(dataset, models)
            assignments = [
                Assignment(person, each, each.defaults())
                for each in models
                for person in range(len(dataset.people))
            ]
        else:
            if isinstance(parameters, Result):
                parameters = parameters["fits" if "fits" in parameters.tables else "parameters"]
            job.note_input(parameters)
            given = job.models(model, dataset.family, None) if model else []
            table = read_table(parameters)
            assignments, notes = read_assignments(table, dataset, given, set or {})
            job.warnings += [*table.notes, *notes]
        totals: dict[str, float] = {}
        counts: Counter[str] = Counter()
        held = job.stream(_replayed(job, dataset, assignments, totals, counts))
        findings = [
            f"{name}: log likelihood {total:,.4f} over {counts[name]:,} choices."
            for name, total in totals.items()
        ]
        return Result(findings, held, job.warnings + trouble(counts[""], 0), job.out)


def _unsuited_defaults(data: Dataset, models: Sequence[Model]) -> list[str]:
    if data.reward_unit == 1 or not any(model.free for model in models):
        return []
    return [
        f"Rewards are about {data.reward_unit:g} in size, but the default parameters suit rewards "
        "of about 1, and were used as they are. Give --parameters from a fit, or --set."
    ]


def _replayed(
    job: Job,
    data: Dataset,
    assignments: Sequence[Assignment],
    totals: dict[str, float],
    counts: Counter[str],
) -> Iterator[pl.DataFrame]:
    """Parts of the table. `counts` gets each model's choices, and under "" the capped runs."""
    starts = np.cumsum([0, *(len(person.answered) for person in data.people)])
    schema = _added_columns(data, assignments)
    source, titles = data.table.frame, _titles(data, ["model", *schema])
    if job.out is None:  # in Python, numbers are more use than the file's own spelling of them
        numeric = [name for name in data.family.columns if name in data.frame.columns]
        source = source.with_columns(
            each for each in data.frame[numeric] if each.dtype.is_numeric()
        )
    size = max(1, ROWS_A_CHUNK * len(data.people) // len(source))
    groups = [assignments[first : first + size] for first in range(0, len(assignments), size)]
    chunks = [
        [plan_replay(data, data.people[each.person], each.model, each.values) for each in group]
        for group in groups
    ]
    for group, traces in zip(
        groups, job.runner.map(trace, chunks, "Replaying", keep=False), strict=True
    ):
        added = [pl.DataFrame(schema=schema)]
        for (index, model, _), (log_likelihood, record) in zip(group, traces, strict=True):
            added.append(traced_columns(data, data.people[index], model, record))
            totals[model.name] = totals.get(model.name, 0.0) + log_likelihood
            counts.update({model.name: len(record.p_choice), "": int(record.capped[0])})
        lengths = [len(data.people[each.person].answered) for each in group]
        names = pl.Series("model", [each.model.name for each in group])
        names = names.gather(np.repeat(np.arange(len(group)), lengths))
        part = pl.concat([source[starts[each.person] : starts[each.person + 1]] for each in group])
        part = part.cast({pl.Categorical: pl.String}).rechunk()
        part.columns = titles
        yield part.hstack([names, *pl.concat(added, how="diagonal", rechunk=True)])


def _added_columns(
    data: Dataset, assignments: Sequence[Assignment]
) -> dict[str, type[pl.DataType]]:
    schema: dict[str, type[pl.DataType]] = {"p_choice": pl.Float64}
    for index, model, _ in assignments:
        for name, entries in hidden_axes(data, data.people[index], model).items():
            if model.hidden[name] == "partition":
                schema[name] = pl.String
            else:
                schema |= {f"{name}_{entry}" if entry else name: pl.Float64 for entry in entries}
    return schema


def _titles(data: Dataset, added: Sequence[str]) -> list[str]:
    """The input's columns under the user's own names, unless a name is needed for ours."""
    ours, titles = {column_name(name) for name in added}, []
    for name in data.table.frame.columns:
        title = name if name in data.family.columns else data.table.titles.get(name, name)
        if name in ours or title in titles:
            while title in titles or column_name(title) in {*ours, *data.table.frame.columns}:
                title = f"input_{title}"
        titles.append(title)
    return titles
