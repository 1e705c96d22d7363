"""What all commands do alike: find their inputs, keep a record of them, and write results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from cogtransfer.commands.result import Result
from cogtransfer.core import VERSION
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Dataset, Family, find_family
from cogtransfer.core.model import Model
from cogtransfer.core.running import Runner
from cogtransfer.files.models import find_models, model_file
from cogtransfer.files.outputs import Outputs, sha256
from cogtransfer.files.reading import read_data
from cogtransfer.files.writing import check_table_name, write_table

if TYPE_CHECKING:
    from cogtransfer.core.design import Design
    from cogtransfer.report.page import Report

Place = str | Path
Data = Any  # a file, a Polars or pandas frame, or another command's result
Models = str | Model | Sequence[str | Model] | None

MOST_PARTICIPANTS = 10_000_000


class Job:
    """One run of a command. `arguments` are the command's own, as `locals()` gives them."""

    def __init__(self, command: str, arguments: Mapping[str, Any], folder: bool = True) -> None:
        self.command, self.arguments = command, dict(arguments)
        self.out = None if arguments.get("out") is None else Path(arguments["out"])
        self.runner = Runner(arguments.get("jobs", 1), arguments.get("scheduler"))
        self.warnings: list[str] = []
        self.outputs, self._is_folder = Outputs(command), folder
        if arguments.get("seed", 0) < 0:
            raise InputError(f"--seed must be 0 or more, not {arguments['seed']}.")
        if self.out and folder and self.out.exists() and not self.out.is_dir():
            raise InputError(f"{self.out} is a file, but --out must name a folder here.")
        if self.out and not folder and self.out.is_dir():
            raise InputError(f"{self.out} is a folder, but --out must name a file here.")

    def __enter__(self) -> Self:
        self.runner.__enter__()
        return self

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        try:
            if error is None and not self._is_folder:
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

    def data(self, source: Data) -> Dataset:
        if isinstance(source, Result):
            source = source.tables.get("table", source.path)
        self.note_input(source)
        data = read_data(source)
        self.warnings += data.notes
        return data

    def design(self, given: "Place | Design") -> "Design":
        from cogtransfer.files.designs import design_file, load_design

        self.note_input(design_file(given) if isinstance(given, str | Path) else None)
        return load_design(given)

    def models(
        self, given: Models, family: Family, settings: Mapping[str, float] | None
    ) -> list[Model]:
        listed = [given] if isinstance(given, str | Model) else list(given or ())
        for each in listed:
            self.note_input(model_file(each) if isinstance(each, str) else None)
        return find_models(listed, family, settings or {})

    def players(
        self, given: Models, design: "Design", settings: Mapping[str, float] | None
    ) -> list[Model]:
        """Models that are to be simulated on a design."""
        models, spread = (
            self.models(given, find_family(design.family), settings),
            design.reward_spread(),
        )
        scaled = sorted({each.name for model in models for each in model.free if each.reward_power})
        if scaled and not 0.2 <= spread <= 5:
            self.warnings.append(
                f"The priors of {' and '.join(scaled)} assume rewards that differ by about 1, but "
                f"this design's differ by about {spread:g}. So simulated people choose too "
                f"{'greedily' if spread > 1 else 'randomly'}. Rescale the rewards, or use --set."
            )
        return models

    def stream(self, parts: Iterable[pl.DataFrame]) -> dict[str, pl.DataFrame]:
        """Write the command's one table as it comes, or gather it if there is no `out`."""
        if self.out is None:
            return {"table": pl.concat(parts)}
        write_table(parts, self.table_draft(self.out))
        return {}

    def table_draft(self, path: Place) -> Path:
        """Where to write a table, which moves to `path` when the job has succeeded."""
        check_table_name(Path(path))
        return self.outputs.draft(Path(path))

    def finish(
        self,
        findings: Sequence[str],
        tables: Mapping[str, pl.DataFrame],
        draw: "Callable[[], Report]",
        files: Mapping[str, Callable[[Path], object]] | None = None,
    ) -> Result:
        """Write the tables, the report and run.json. `files` are other files and their writers."""
        warnings = list(dict.fromkeys(self.warnings))
        if self.out is None:
            return Result(findings, tables, warnings)
        out, prefix, run = self.out, self.outputs.prefix(self.out), self._record()
        names = []

        def place(name: str) -> Path:
            names.append(name)
            return self.outputs.draft(out / name)

        for name, table in tables.items():
            write_table([table], place(f"{name}.csv"))
        for name, write in (files or {}).items():
            write(place(name))
        if self.arguments["report"]:
            from cogtransfer.report.page import write_report
            from cogtransfer.report.style import house_style

            with house_style():
                write_report(draw(), findings, warnings, run, lambda name: place(prefix + name))
        self.outputs.commit_folder(out, names, run)
        path = out / f"{prefix}report.html" if self.arguments["report"] else out
        return Result(findings, tables, warnings, path)

    def _record(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "command": self.command,
            "arguments": {name: _plain(value) for name, value in self.arguments.items()},
            "seed": self.arguments.get("seed"),
            "resumed_chunks": self.runner.resumed,
            "inputs": {str(path): sha256(path) for path in self.outputs.inputs},
        }


def check_participants(count: int, fewest: int = 1) -> None:
    if not fewest <= count <= MOST_PARTICIPANTS:
        raise InputError(
            f"--participants must be from {fewest} to {MOST_PARTICIPANTS:,}, not {count}."
        )


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Mapping):
        return [f"{name}={each}" for name, each in value.items()]
    if value is None or isinstance(value, bool | int | float):
        return value
    if isinstance(value, str | Path):
        return str(value)
    name = getattr(value, "name", None)
    return name if isinstance(name, str) else f"a {type(value).__name__} in memory"
