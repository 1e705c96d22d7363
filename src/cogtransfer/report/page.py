"""A report: what was found first, then sections of text, figures and tables, in one HTML file."""

import base64
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.report.style import SETTINGS, fit_labels, save_figure
from cogtransfer.report.templates import TEMPLATES

MOST_ROWS = 200  # of a table on the page; its CSV file has them all


@dataclass(frozen=True)
class Picture:
    """A figure with its caption."""

    name: str  # of its file in figures/
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Listing:
    """A table with its caption."""

    caption: str
    table: pl.DataFrame
    folded: bool = False  # shown only on a click


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[str | Picture | Listing]


@dataclass(frozen=True)
class Report:
    title: str
    source: str  # where the data came from, and whether they are simulated
    sections: Sequence[Section]


@matplotlib.rc_context(SETTINGS)  # the user's own settings come back afterwards
def write_report(
    draw: Callable[[], Report],
    result: Any,  # the command's
    run: dict[str, Any],
    place: Callable[[str], Path],
) -> None:
    """Write report.html, and each figure to figures/ as SVG. `place` says where each goes."""

    def embed(picture: Picture) -> str:
        name = re.sub(r"[^\w-]+", "-", picture.name)[:100]
        path = place(f"figures/{name}.svg")
        save_figure(picture.figure, path)
        return "data:image/svg+xml;base64," + base64.b64encode(path.read_bytes()).decode()

    page = TEMPLATES.get_template("page.html").render(
        report=draw(),
        result=result,
        run=run,
        embed=embed,
        cell=_cell,
        most_rows=MOST_ROWS,
    )
    place("report.html").write_text(page, encoding="utf-8")


@matplotlib.rc_context(SETTINGS)
def draw_figures(draw: Callable[[], Report]) -> dict[str, Figure]:
    """A report's figures, by name."""
    items = [item for section in draw().sections for item in section.items]
    figures = {item.name: item.figure for item in items if isinstance(item, Picture)}
    for figure in figures.values():
        fit_labels(figure)
    return figures


def _cell(value: object) -> str:
    """A value as a table shows it: rounded, with a true minus sign, and blank if missing."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if not isinstance(value, float):
        return str(value)
    if value and not 1e-3 <= abs(value) < 1e9:
        return f"{value:.1e}".replace("-", "−")
    return (f"{value:,.1f}" if abs(value) >= 100 else f"{value:.3f}").replace("-", "−")
