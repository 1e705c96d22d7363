"""The look of every figure: sized for a journal's page, and safe for colour-blind readers."""

import io
import math
import textwrap
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryLocator
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator

# Okabe & Ito's palette. Series also differ in marker, so that colour is never the only cue.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7A6A00", "#000000")
MARKERS = "os^DvPX*<>"
GREY, DARK = "#8A929B", "#1C2127"
PAGE_WIDTH = 9.5  # inches
LABEL_WIDTH = 2.0  # inches, at which a name in a legend or beside an axis wraps
NARROWEST = 1.1  # inches, below which nothing wraps
POINTS_AN_INCH = 72
LINE = 0.16  # inches, the height of a line of text
KEY_WIDTH = 0.6  # inches, of a legend's line and marker with the gaps around them

SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.4,
    "text.parse_math": False,  # users' labels stay text
    "svg.hashsalt": "cogtransfer",
    "svg.fonttype": "none",  # text can then be searched and edited, in a PDF too
    "pdf.fonttype": 42,
}


class ReportFigure(Figure):
    """A figure that keeps these settings when a user saves it, and shows itself in a notebook."""

    def savefig(self, *arguments: Any, **named: Any) -> None:
        with matplotlib.rc_context(SETTINGS):
            super().savefig(*arguments, **named)

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


def series(index: int) -> dict[str, Any]:
    """The colour and marker of the `index`th series."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def band(axes: Axes, x: Any, mean: Any, margin: Any, style: dict[str, Any]) -> None:
    """A line in the `style` of a series, with mean ± margin shaded."""
    axes.fill_between(x, mean - margin, mean + margin, color=style["color"], alpha=0.15, lw=0)
    axes.plot(x, mean, **style)


def panels(
    count: int, columns: int = 3, height: float = 2.5, width: float = 3.2, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels, row by row. `height` and `width` are a panel's, in inches."""
    columns = max(1, min(columns, count))
    rows = max(1, math.ceil(count / columns))
    size = min(PAGE_WIDTH, width * columns + 0.6), height * rows + 0.3
    figure = ReportFigure(figsize=size, layout="constrained")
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
    if not entries:
        return
    labels = [_wrap(label, LABEL_WIDTH) for label in entries]
    widths = sorted((_width(label) + KEY_WIDTH for label in labels), reverse=True)
    while columns > 1 and sum(widths[:columns]) > figure.get_figwidth():
        columns -= 1
    figure.legend(entries.values(), labels, loc="outside upper center", ncols=columns)
    # The layout would take a tall legend's room from the panels.
    lines = math.ceil(len(labels) / columns) * max(map(_lines, labels))
    figure.set_figheight(figure.get_figheight() + LINE * (lines - 1))


def save_figure(figure: Figure, path: Path) -> None:
    fit_labels(figure)
    figure.savefig(path, metadata={"Date": None})


def fit_labels(figure: Figure) -> None:
    """Wrap long labels, and grow the figure to hold them."""
    shown = [axes for axes in figure.axes if axes.get_visible() and axes.get_subplotspec()]
    wrapped = [_wrap_labels(axes) for axes in shown]
    if any(wrapped):
        _make_room(figure, shown)


def _width(text: str) -> float:
    """The width of the longest line in inches, at the size of a title."""
    font = FontProperties(size=SETTINGS["axes.titlesize"])
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / POINTS_AN_INCH


def _lines(text: str) -> int:
    return text.count("\n") + 1


def _wrap(text: str, inches: float) -> str:
    """Break at spaces and hyphens, and inside a word only if it is too long by itself."""
    lines, wrapped, letters = text.split("\n"), text, len(text)
    while (excess := _width(wrapped) / max(inches, NARROWEST)) > 1:
        letters = min(letters - 1, math.ceil(max(map(len, wrapped.split("\n"))) / excess))
        wrapped = "\n".join(textwrap.fill(line, letters) for line in lines)
    return wrapped


def _size(axes: Axes) -> tuple[float, float]:
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi


def _names(axis: Axis) -> list[str]:
    """The tick labels, if they are names and this panel shows them."""
    if not isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator):
        return []
    return [label.get_text() for label in axis.get_ticklabels()]


def _is_slanted(axis: Axis) -> bool:
    return any(label.get_rotation() for label in axis.get_ticklabels())


def _wrap_labels(axes: Axes) -> bool:
    """Wrap a panel's title, labels and legend, and say whether any needed it."""
    # Before the layout, a panel lacks about a fifth of the room that it will get.
    width, height = (1.25 * side for side in _size(axes))
    rooms = {axes.title: width, axes.xaxis.label: max(width, 3), axes.yaxis.label: max(height, 3)}
    if legend := axes.get_legend():
        rooms |= dict.fromkeys(legend.get_texts(), min(width - 2 * KEY_WIDTH, LABEL_WIDTH))
    changed = False
    for text, inches in rooms.items():
        wrapped = _wrap(text.get_text(), inches)
        changed |= wrapped != text.get_text()
        text.set_text(wrapped)
    for axis in (axes.xaxis, axes.yaxis):
        names = _names(axis)
        side_by_side = axis is axes.xaxis and not _is_slanted(axis)
        labels = [
            _wrap(name, width / len(names) if side_by_side else LABEL_WIDTH) for name in names
        ]
        if labels != names:
            changed = True
            # Slanted labels of several lines would run into each other.
            upright = {"rotation": 90, "ha": "center", "ma": "right"} if _is_slanted(axis) else {}
            axis.set_ticks(axis.get_majorticklocs(), labels, **upright)  # type: ignore[arg-type]
    return changed


def _least_size(axes: Axes) -> tuple[float, float]:
    """The inches that a panel needs with its labels, and no less than it was meant to have."""
    width, height = _size(axes)
    whole = axes.get_tightbbox(for_layout_only=True) or axes.bbox
    beside = whole.width / axes.figure.dpi - width + LINE
    around = whole.height / axes.figure.dpi - height + LINE
    across, down = _names(axes.xaxis), _names(axes.yaxis)
    upright = _is_slanted(axes.xaxis)
    slots = [LINE * _lines(name) if upright else _width(name) for name in across]
    widths = [_width(axes.get_title()), _width(axes.get_xlabel())]
    widths += [len(across) * (slot + LINE / 2) for slot in slots]
    heights = [_width(axes.get_ylabel())]
    heights += [len(down) * LINE * (_lines(name) + 1) for name in down]
    return max(width, *widths) + beside, max(height, *heights) + around


def _make_room(figure: Figure, shown: list[Axes]) -> None:
    """Enlarge the figure until each row and column of panels holds its labels."""
    columns: dict[float, float] = {}
    rows: dict[float, float] = {}
    for axes in shown:
        (width, height), place = _least_size(axes), axes.get_position(original=True)
        columns[place.x0] = max(width, columns.get(place.x0, 0))
        rows[place.y0] = max(height, rows.get(place.y0, 0))
    legends = sum(legend.get_window_extent().height for legend in figure.legends) / figure.dpi
    figure.set_figwidth(max(figure.get_figwidth(), sum(columns.values())))
    figure.set_figheight(max(figure.get_figheight(), sum(rows.values()) + legends))
