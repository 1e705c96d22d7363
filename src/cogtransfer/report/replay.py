"""The table of `replay`: the user's rows, with what a model expected and believed beside them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.running.replay import hidden_axes, plan_replay, trace, traced_columns
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.timed_models import describe_limits
from cogtransfer.files.parameters.assignments import Assignment
from cogtransfer.files.tables.headers import column_name

ROWS_A_CHUNK = 50_000


class Replayed:
    """A replay of some assignments. Its totals by model are complete once `parts` has ended."""

    def __init__(self, data: Dataset, assignments: Sequence[Assignment]) -> None:
        self.data, self.assignments = data, assignments
        self.log_likelihoods: dict[str, float] = defaultdict(float)
        self.of_choices: dict[str, float] = defaultdict(float)  # without any times
        self.choices: Counter[str] = Counter()
        self.capped = 0  # runs that reached a model's cap

    def parts(self, runner: Runner, as_numbers: bool) -> Iterator[pl.DataFrame]:
        """The table in parts. Unless `as_numbers`, cells keep the spelling of the user's file."""
        data, people, assignments = self.data, self.data.people, self.assignments
        starts = np.cumsum([0, *(len(person.answered) for person in people)])
        schema = _added_columns(data, assignments)
        source, titles = data.table.frame, _titles(data, ["model", *schema])
        if as_numbers:
            parsed = data.frame[[name for name in data.family.columns if name in data.frame]]
            source = source.with_columns(column for column in parsed if column.dtype.is_numeric())
        size = max(1, ROWS_A_CHUNK * len(people) // len(source))
        groups = [assignments[first : first + size] for first in range(0, len(assignments), size)]
        seen = {
            model: data.seen_by(model).people
            for model in {assigned.model for assigned in assignments}
        }
        chunks = [
            [
                plan_replay(data, seen[model][index], model, values, session)
                for index, model, values, session in group
            ]
            for group in groups
        ]
        traced = runner.map(trace, chunks, "Replaying", keep=False)
        for group, traces in zip(groups, traced, strict=True):
            added, rows = [pl.DataFrame(schema=schema)], []
            for assignment, (log_likelihood, record) in zip(group, traces, strict=True):
                index, model, _, session = assignment
                kept = True if session is None else session
                added.append(traced_columns(data, people[index], model, record).filter(kept))
                rows.append(source[starts[index] : starts[index + 1]].filter(kept))
                self.log_likelihoods[model.name] += log_likelihood
                self.of_choices[model.name] += float(added[-1]["p_choice"].log().sum())
                self.choices[model.name] += added[-1]["p_choice"].count()
                self.capped += int(record.capped[0])
            names = pl.Series("model", [assigned.model.name for assigned in group])
            names = names.gather(
                np.repeat(np.arange(len(group)), [len(person_rows) for person_rows in rows])
            )
            part = pl.concat(rows).cast({pl.Categorical: pl.String}).rechunk()
            part.columns = titles
            yield part.hstack([names, *pl.concat(added, how="diagonal", rechunk=True)])

    def findings(self) -> list[str]:
        lines = []
        for name, total in self.log_likelihoods.items():
            _, model, values, _ = next(one for one in self.assignments if one.model.name == name)
            line = f"{name}: log likelihood {total:,.4f} over {self.choices[name]:,} choices"
            if model.has_times:
                limits = describe_limits(self.data, dict(zip(model.names, values, strict=True)))
                line += f" and any times that they have, with {limits}"
                line += f". For the choices alone it is {self.of_choices[name]:,.4f}"
            lines.append(f"{line}.")
        return lines


def _added_columns(
    data: Dataset, assignments: Sequence[Assignment]
) -> dict[str, type[pl.DataType]]:
    schema: dict[str, type[pl.DataType]] = dict.fromkeys(["p_choice", "log_likelihood"], pl.Float64)
    if any(assignment.model.returns_error for assignment in assignments):
        schema["prediction_error"] = pl.Float64
    for index, model, *_ in assignments:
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
