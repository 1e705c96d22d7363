"""The analyses of several experiments or sessions, as one set of tables and one report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import polars as pl

from cogtransfer.core.analysis import Analysis
from cogtransfer.core.messages import Detail


def combine(
    analyses: Mapping[str, Analysis], across: Analysis | None = None, kind: str = "experiment"
) -> Analysis:
    """One analysis of several, each labelled with its name. Findings `across` them come first."""
    titles = {name: name if kind == "experiment" else f"{kind.title()} {name}" for name in analyses}
    first = across or Analysis([], {}, [], list)
    findings, warnings, files = [*first.findings], [*first.warnings], {**first.files}
    methods: dict[str, str] = {}
    parts = {name: [table] for name, table in first.tables.items()}
    for number, (name, analysis) in enumerate(analyses.items(), 1):
        warnings += _titled(titles[name], analysis.warnings)
        for heading, text in analysis.methods.items():
            is_shared = all(other.methods.get(heading) == text for other in analyses.values())
            methods[heading if is_shared else f"{titles[name]}: {heading}"] = text
        files |= {f"{number}-{file}": write for file, write in analysis.files.items()}
        for title, table in analysis.tables.items():
            kept = table.rename({kind: f"input_{kind}"}, strict=False)
            labelled = kept.with_columns(pl.lit(name).alias(kind)).select(kind, *kept.columns)
            parts.setdefault(title, []).append(labelled)
    # They take turns, so that the headlines are not all of the first.
    by_part = [_titled(titles[name], analysis.findings) for name, analysis in analyses.items()]
    main = [[line for line in lines if not isinstance(line, Detail)] for lines in by_part]
    findings += filter(None, chain(*zip_longest(*main)))
    findings += [line for line in chain(*by_part) if isinstance(line, Detail)]

    def draw() -> Any:
        from cogtransfer.report.page import Picture, Report, Section

        sections, sources = list(across.draw().sections if across else ()), []
        for number, (name, analysis) in enumerate(analyses.items(), 1):
            report = analysis.draw()
            sources.append(f"{titles[name]}: {report.source}")
            for section in report.sections:
                items = [
                    replace(item, name=f"{number}-{item.name}")
                    if isinstance(item, Picture)
                    else item
                    for item in section.items
                ]
                sections.append(Section(f"{titles[name]}: {section.title}", items))
        return Report(f"Analysis of {len(analyses)} {kind}s", " ".join(sources), sections)

    tables = {title: pl.concat(pieces, how="diagonal_relaxed") for title, pieces in parts.items()}
    return Analysis(findings, tables, warnings, draw, files, methods={**methods, **first.methods})


def _titled(title: str, lines: Sequence[str]) -> list[str]:
    """A `Detail` stays one."""
    return [type(line)(f"{title}: {line}") for line in lines]
