"""The analyses of several experiments, as one set of tables and one report."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from cogtransfer.core.family import Analysis


def combine(analyses: Mapping[str, Analysis], across: Analysis | None) -> Analysis:
    """What was found `across` them comes first. Everything else is labelled with its experiment."""
    first = across or Analysis([], {}, [], list)
    findings, warnings, files = [*first.findings], [*first.warnings], {**first.files}
    parts = {name: [table] for name, table in first.tables.items()}
    for number, (name, own) in enumerate(analyses.items(), 1):
        findings += [f"{name}: {line}" for line in own.findings]
        warnings += [f"{name}: {line}" for line in own.warnings]
        files |= {f"{number}-{file}": write for file, write in own.files.items()}
        for kind, table in own.tables.items():
            kept = table.rename({"experiment": "input_experiment"}, strict=False)
            labelled = kept.with_columns(experiment=pl.lit(name)).select(
                "experiment", *kept.columns
            )
            parts.setdefault(kind, []).append(labelled)

    def draw() -> Any:
        from cogtransfer.report.page import Picture, Report, Section

        sections, sources = list(across.draw().sections if across else ()), []
        for number, (name, own) in enumerate(analyses.items(), 1):
            report = own.draw()
            sources.append(f"{name}: {report.source}")
            for section in report.sections:
                items = [
                    replace(item, name=f"{number}-{item.name}")
                    if isinstance(item, Picture)
                    else item
                    for item in section.items
                ]
                sections.append(Section(f"{name}: {section.title}", items))
        return Report(f"Analysis of {len(analyses)} experiments", " ".join(sources), sections)

    tables = {kind: pl.concat(each, how="diagonal_relaxed") for kind, each in parts.items()}
    return Analysis(findings, tables, warnings, draw, files)
