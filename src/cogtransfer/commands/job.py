"""What all commands do alike: find their inputs, keep a record of them, and write results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import polars as pl

from cogtransfer.commands import OnDemand, Result, options
from cogtransfer.core import VERSION
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Family, find_family
from cogtransfer.core.inputs import far_centres
from cogtransfer.core.messages import Count, Detail
from cogtransfer.core.model import Model
from cogtransfer.core.progress import doing
from cogtransfer.core.running.design_inputs import check_design_inputs
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.table import Table
from cogtransfer.core.timed_models import with_time_limits
from cogtransfer.files.designs import design_file, open_design
from cogtransfer.files.models import find_models, model_files
from cogtransfer.files.outputs import Outputs, sha256
from cogtransfer.files.parameters.populations import read_populations
from cogtransfer.files.parameters.reward_range import require_same_rewards
from cogtransfer.files.tables.reading import read_data, read_table
from cogtransfer.files.tables.writing import check_table_name, write_table
from cogtransfer.report.methods.software import methods_text

SESSIONS = "sessions.csv"
MOST_HEADLINES = 5


class Job:
    """One run of a command, as a `with` block. Its files move into place only if it succeeds.

    A command with a `report` argument has a folder as its `out`, and ends with `finish`.

    Attributes:
        remarks: Further details, which come after the headline findings that `finish` is given.
        warnings: For "Take care": only what should change a conclusion.
        counts: Routine counts, for a table, as in `counts["Trials missed"] = "12 of 4,000"`.
        methods: The paragraphs of the Methods by their headings, in the past tense, and true of
            this run. A line of one that starts with two spaces is an equation or a list item.
    """

    def __init__(
        self,
        command: str,
        out: options.Place | None = None,
        seed: int | None = None,
        jobs: int | None = 1,
        scheduler: str | None = None,
        report: bool | None = None,
    ) -> None:
        self.out = None if out is None else Path(out)
        self.runner, self.outputs = Runner(jobs, scheduler), Outputs(command)
        self.warnings: list[str] = []
        self.remarks: list[str] = []
        self.counts: dict[str, object] = {}
        self.methods: dict[str, str] = {}
        self.wants_report = bool(report)  # if not, Matplotlib need not be imported
        self.draw: Callable[[], Any] | None = None  # returns the report
        self.contrast: Callable[..., tuple[list[str], pl.DataFrame]] | None = None
        self._has_folder = report is not None
        options.require_seed(seed)
        if self.out and self._has_folder and self.out.exists() and not self.out.is_dir():
            raise InputError(f"{self.out} is a file, but --out must name a folder here.")
        if self.out and not self._has_folder and self.out.is_dir():
            raise InputError(f"{self.out} is a folder, but --out must name a file here.")

    def __enter__(self) -> Self:
        self.runner.__enter__()
        return self

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        try:
            if error is None and not self._has_folder:
                self.outputs.commit_files()
        finally:
            self.outputs.discard()
            self.runner.__exit__(error, *details)

    def note_input(self, source: object) -> None:
        """Record a file for run.json, and refuse to write over it."""
        if isinstance(source, str | Path):
            self.outputs.inputs.append(Path(source))
            if self.out and self.out.resolve() == Path(source).resolve():
                raise InputError(f"--out would overwrite the input {source}. Choose another name.")

    def data(self, source: options.Data) -> Dataset:
        """Read a table of choices, from a file, a frame or another command's result."""
        if isinstance(source, Result):
            source = source.tables.get("table", source.path)
        self.note_input(source)
        with doing("Reading the choices"):
            data = read_data(source)
        self.warnings += data.notes
        return data

    def design(self, given: options.Design) -> Design:
        self.note_input(design_file(given) if isinstance(given, str | Path) else None)
        design = open_design(given, self.note_input)
        self.warnings += design.warnings
        return design

    def models(
        self, given: options.Models, task: Family | Design | Dataset, set: options.Settings
    ) -> list[Model]:
        """The named models, or else the built-in ones that suit the task."""
        listed = [given] if isinstance(given, str | Model) else list(given or ())
        for model in listed:
            for path in model_files(model) if isinstance(model, str) else ():
                self.note_input(path)
        if isinstance(task, Family):
            return find_models(listed, task, set or {})
        family = task.family if isinstance(task, Dataset) else find_family(task.family)
        if not listed and family.model_support.usual:
            listed = [*family.model_support.usual(task.traits)]
            names = ", ".join(model.name for model in listed if isinstance(model, Model))
            self.remarks.append(f"With no --model, these built-in ones were used: {names}.")
        return [
            family.model_support.adapt(model, task.traits)
            for model in find_models(listed, family, set or {})
        ]

    def parameters(self, source: options.OptionalTable) -> Table:
        """Read a table of parameters. For a fit with sessions, that is its sessions.csv."""
        if isinstance(source, Result):
            if not source.tables.keys() & {"fits", "parameters"}:
                raise InputError("As parameters, give the result of fit or simulate, or a table.")
            source = next(
                source[name] for name in ("sessions", "fits", "parameters") if name in source.tables
            )
        table = self.table(source, "the table of parameters")
        if not (table.numbers("n_sessions") > 1).any():
            return table
        if isinstance(source, str | Path) and (beside := Path(source).with_name(SESSIONS)).exists():
            self.remarks.append(f"Each session has its own estimates, from {beside}.")
            return self.table(beside, SESSIONS)
        raise InputError(
            f"{table.source} has the mean of each person's sessions, and their own estimates are "
            f"in that fit's {SESSIONS}. Give that table, or remove the column n_sessions to use "
            "the means."
        )

    def table(self, source: options.OptionalTable, name: str) -> Table:
        """Read any other table. `name` is what messages call it, if it is not a file."""
        self.note_input(source)
        table = read_table(source)
        self.warnings += table.notes
        return table if isinstance(source, str | Path) else replace(table, source=name)

    def fitted(
        self,
        given: options.Models,
        task: Design | Dataset,
        set: options.Settings,
        parameters: options.OptionalTable,
    ) -> list[Model]:
        """The named models, or else those in `parameters`, each with its people from there."""
        family = task.family if isinstance(task, Dataset) else find_family(task.family)
        named = self.models(given, family, None) if given else []
        table = self.parameters(parameters)
        models, notes = read_populations(table, task, named, set or {})
        require_same_rewards(table, task)
        if isinstance(task, Dataset):
            self.warnings += far_centres(task.table, models)
        self.warnings += notes
        if not given:
            names = ", ".join(model.name for model in models)
            self.remarks.append(f"With no --model, those in {table.source} were used: {names}.")
        return models

    def agents(
        self,
        given: options.Models,
        design: Design,
        set: options.Settings,
        parameters: options.OptionalTable = None,
    ) -> list[Model]:
        """Models that are to be simulated: fitted people, or priors that suit the rewards."""
        if parameters is not None:
            models = self.fitted(given, design, set, parameters)
        else:
            models = [
                design.reward_scale().rescale(with_time_limits(model, design=design))
                for model in self.models(given, design, set)
            ]
        for model in models:
            self.warnings += check_design_inputs(design, model)
        return models

    def stream(self, parts: Iterable[pl.DataFrame]) -> dict[str, pl.DataFrame]:
        """Write the command's one table as it comes, or gather it if there is no `out`."""
        if self.out is None:
            return {"table": pl.concat(parts)}
        write_table(parts, self.table_draft(self.out))
        return {}

    def table_draft(self, path: options.Place) -> Path:
        """Where to write a table, which moves to `path` when the job has succeeded."""
        check_table_name(Path(path))
        return self.outputs.draft(Path(path))

    def finish(
        self,
        arguments: options.Arguments,
        findings: Sequence[str],
        tables: Mapping[str, pl.DataFrame],
        files: Mapping[str, Callable[[Path], object]] | None = None,
    ) -> Result:
        """Write the tables, the report, run.json, and any other `files` with their writers.

        `findings` are short, and the most important first: those past the fifth become details.
        So does any finding or warning that is a `Detail`.
        """
        result = replace(
            self._in_order(findings),
            tables=tables,
            methods=methods_text(self.methods, arguments["seed"]),
            _on_demand=OnDemand(self.draw, files or {}, self.contrast),
        )
        if self.out is None:
            return result
        out, prefix, names = self.out, self.outputs.prefix(self.out), []
        run = {
            "version": VERSION,
            "command": self.outputs.command,
            "arguments": {name: _as_json(value) for name, value in arguments.items()},
            "seed": arguments["seed"],
            "resumed_chunks": self.runner.resumed,
            "inputs": {str(path): sha256(path) for path in self.outputs.inputs},
        }

        def place(name: str) -> Path:
            names.append(name)
            return self.outputs.draft(out / name)

        for name, table in tables.items():
            write_table([table], place(f"{name}.csv"))
        for name, write in (files or {}).items():
            write(place(name))
        if self.draw:
            from cogtransfer.report.page import write_report

            place(f"{prefix}methods.txt").write_text(result.methods + "\n", encoding="utf-8")
            with doing("Drawing the report"):
                write_report(self.draw, result, run, lambda name: place(prefix + name))
        self.outputs.commit_folder(out, names, run)
        path = out / f"{prefix}report.html" if self.draw else out
        return replace(result, path=path)

    def _in_order(self, findings: Sequence[str]) -> Result:
        """Sort all that was said into headlines, warnings, details and counts."""
        notes = list(dict.fromkeys(self.warnings))
        main = [line for line in findings if not isinstance(line, Detail)]
        minor = [line for line in (*findings, *notes) if isinstance(line, Detail)]
        details = [str(line) for line in minor if not isinstance(line, Count)]
        counts = [
            line.rstrip(".").rpartition(": ")[::2] for line in minor if isinstance(line, Count)
        ]
        return Result(
            [*main, *details, *self.remarks],
            warnings=[note for note in notes if not isinstance(note, Detail)],
            n_headlines=min(len(main), MOST_HEADLINES),
            counts=self.counts | dict(counts),
        )


def _as_json(value: Any) -> Any:
    """An argument as run.json records it."""
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, item in value.items()]
    if value is None or isinstance(value, bool | int | float):
        return value
    if isinstance(value, str | Path):
        return str(value)
    name = getattr(value, "name", None)
    return name if isinstance(name, str) else f"a {type(value).__name__} in memory"
