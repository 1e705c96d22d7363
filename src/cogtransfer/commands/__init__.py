"""The public functions, one for each command, and the `Result` that each returns.

`--help` imports every command's module, so each imports its work inside its function.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Result:
    """The tables that a command made, and what it found in words.

    `result["fits"]` is the table written to fits.csv, and so on. Where a command makes one table,
    as `simulate` does, it is `result.table`, and the result can be given to any other command
    as its data.

    Attributes:
        findings: All that it found: the `headlines`, and then the `details`.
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

    def __str__(self) -> str:
        lines = [*self.headlines, *(f"Warning: {warning}" for warning in self.warnings)]
        if rest := [*self.details, *(f"{what}: {count}" for what, count in self.counts.items())]:
            lines += ["", "In detail:", *(f"  {line}" for line in rest)]
        return "\n".join([*lines, str(self.path.resolve())] if self.path else lines)
