"""The public functions, one for each command, and the `Result` that each returns.

`--help` imports every command's module, so each imports its work inside its function.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cogtransfer.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


class OnDemand(NamedTuple):
    """What a result works out only if it is asked."""

    draw: Callable[[], Any] | None = None  # returns the report
    files: Mapping[str, Callable[[Path], object]] = {}  # their writers, by name
    contrast: Callable[[str, str, str | None], tuple[list[str], "pl.DataFrame"]] | None = None


@dataclass(frozen=True)
class Result:
    """The tables that a command made, and what it found in words.

    `result["fits"]` is the table written to fits.csv, and so on. Where a command makes one table,
    as `simulate` does, it is `result.table`, and the result can be given to any other command
    as its data.

    Attributes:
        findings: All that it found: the `headlines`, and then the `details`.
        headlines: The main findings. A command with a report has at most five.
        figures: The report's Matplotlib figures by name, drawn when they are first asked for.
        warnings: What should change a conclusion.
        counts: Routine counts, by what is counted.
        methods: How this run was done, as text for a paper.
    """

    findings: Sequence[str]
    tables: Mapping[str, "pl.DataFrame"] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    path: Path | None = None  # the report, or else the file or folder that was written
    _: KW_ONLY
    n_headlines: int | None = None  # all the findings, if None
    counts: Mapping[str, object] = field(default_factory=dict)
    methods: str = field(default="", repr=False)
    _on_demand: OnDemand = field(default=OnDemand(), repr=False, compare=False)

    @property
    def headlines(self) -> Sequence[str]:
        return self.findings[: self.n_headlines]

    @property
    def details(self) -> Sequence[str]:
        return self.findings[len(self.headlines) :]

    def __getitem__(self, name: str) -> "pl.DataFrame":
        if name not in self.tables:
            raise KeyError(f"No table '{name}'. There are: {', '.join(self.tables)}.")
        return self.tables[name]

    @property
    def table(self) -> "pl.DataFrame":
        """The command's one table. If it was streamed to a file, it is read back as text."""
        if "table" in self.tables or self.path is None or self.path.is_dir():
            return self["table"]
        from cogtransfer.files.tables.reading import read_table

        return read_table(self.path).frame

    @functools.cached_property
    def figures(self) -> Mapping[str, "Figure"]:
        if not self._on_demand.draw:
            raise InputError("Only a command that has a report, with report=True, has figures.")
        from cogtransfer.report.page import draw_figures

        return draw_figures(self._on_demand.draw)

    def posterior(self, name: str | None = None) -> Any:
        """The draws of a sampled model or regression, for ArviZ. If there are several, name one."""
        if not any(file.endswith(".nc") for file in self._on_demand.files):
            raise InputError('Nothing was sampled. For a posterior, fit with method="bayes".')
        from cogtransfer.inference.draws import open_draws

        return open_draws(self._on_demand.files, name)

    def contrast(self, first: str, second: str, model: str | None = None) -> "Result":
        """After `fit`, one parameter less another, by default in the best model that has both."""
        if not self._on_demand.contrast:
            raise InputError("A contrast of parameters needs a result that `fit` has just given.")
        findings, table = self._on_demand.contrast(first, second, model)
        return Result(findings, {"table": table}, self.warnings)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle keeps the tables and the words, without the run behind them."""
        return {name: value for name, value in vars(self).items() if name != "figures"} | {
            "_on_demand": OnDemand()
        }

    def _repr_html_(self) -> str:
        from cogtransfer.report.templates import TEMPLATES

        macros: Any = TEMPLATES.get_template("summary.html").module
        return str(macros.notebook(self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __str__(self) -> str:
        warnings = [f"Warning: {line}" for line in self.warnings if line not in self.headlines]
        lines = [*self.headlines, *warnings]
        if rest := [*self.details, *(f"{what}: {count}" for what, count in self.counts.items())]:
            lines += ["", "In detail:", *(f"  {line}" for line in rest)]
        return "\n".join([*lines, str(self.path.resolve())] if self.path else lines)
