"""The look of every figure: sized for a journal's page, and safe for colour-blind readers."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe & Ito's palette. Series also differ in marker, so that colour is never the only cue.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7A6A00", "#000000")
MARKERS = "os^DvPX*<>"
GREY, DARK = "#8A929B", "#1C2127"
PAGE_WIDTH = 9.5

_SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.4,
    "text.parse_math": False,  # users' labels stay text
    "svg.hashsalt": "cogtransfer",
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this. The user's own Matplotlib settings are left alone."""
    with matplotlib.rc_context(_SETTINGS):
        yield


def series(index: int) -> dict[str, Any]:
    """The colour and marker of the `index`th series."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def panels(
    count: int, columns: int = 3, height: float = 2.5, width: float = 3.2, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels, row by row. `height` and `width` are a panel's, in inches."""
    columns = max(1, min(columns, count))
    rows = max(1, math.ceil(count / columns))
    size = min(PAGE_WIDTH, width * columns + 0.6), height * rows + 0.3
    figure = Figure(figsize=size, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for index, spare in enumerate(axes[count:], count):
        spare.set_visible(False)
        axes[index - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def shared_legend(figure: Figure, columns: int = 6) -> None:
    """One legend above all the panels, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns)


def save_figure(figure: Figure, path: Path) -> None:
    figure.savefig(path, metadata={"Date": None})
