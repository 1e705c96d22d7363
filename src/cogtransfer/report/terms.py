"""The report on `fit --explore`."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.report.page import Listing, Picture, Section
from cogtransfer.report.style import COLOURS, GREY, panels, shared_legend

BLANK: dict[str, Any] = {"color": GREY, "ha": "right", "va": "center", "style": "italic"}
CHOSEN, IN_BEST = pl.col("chosen"), pl.col("in_best")
STYLES: list[tuple[pl.Expr, dict[str, Any]]] = [
    (CHOSEN, {"color": COLOURS[0], "marker": "o", "label": "in the chosen sum"}),
    (IN_BEST & ~CHOSEN, {"color": COLOURS[1], "marker": "D", "label": "in the best sum only"}),
    (~IN_BEST & ~CHOSEN, {"color": GREY, "marker": "s", "label": "in neither sum"}),
]


def terms_section(terms: pl.DataFrame, explored: pl.DataFrame) -> Section:
    criterion = explored["criterion"][0]
    caption = (
        f"What each term gains by {criterion} when it is added alone, and loses when it is dropped "
        "from the best sum, which has the highest total. Bars are ± 2 standard errors across "
        "participants. A term that gains alone but is not in the best sum does the same work as "
        "another."
    )
    sums = (
        "The chosen sums (explored.csv). Choosing among many flatters the gain. In the validated "
        "gain, each half of the participants scores the sum that the other half chose."
    )
    items: list[str | Picture | Listing] = [
        Listing(sums, explored.select("base", "chosen", "tied_with", "^.*gain.*$", "halves_chose")),
        Listing("Each term (terms.csv)", terms, folded=True),
    ]
    if len(terms):
        items.insert(0, Picture("terms", caption, _terms_figure(terms, explored)))
    return Section("Which terms earn their place?", items)


def _terms_figure(terms: pl.DataFrame, explored: pl.DataFrame) -> Figure:
    """A row of two panels for each base."""
    parts, best = terms.partition_by("base"), dict(explored["base", "best"].rows())
    height = 1.1 + 0.24 * max(map(len, parts))
    figure, axes = panels(2 * len(parts), 2, height, width=4.0, sharex="row", sharey="row")
    for part, alone, dropped in zip(parts, axes[::2], axes[1::2], strict=True):
        base = part["base"][0]
        for panel, column in (alone, "gain_alone"), (dropped, "loss_dropped"):
            panel.axvline(0, color=GREY, linewidth=0.8)
            for is_kind, style in STYLES:
                rows = part.with_row_index().drop_nulls(column).filter(is_kind)
                errors = 2 * rows[f"{column}_se"].fill_null(0)
                if len(rows):
                    panel.errorbar(rows[column], rows["index"], xerr=errors, ls="", **style)
        alone.set_yticks(np.arange(len(part)), part["term"])
        for row in np.flatnonzero(~part["in_best"].to_numpy()).tolist():
            where = dropped.get_yaxis_transform()
            dropped.text(0.97, row, "not in this sum", transform=where, **BLANK)
        alone.set(title=f"Added alone to\n{base}", ylim=(len(part) - 0.5, -0.5))
        dropped.set(title=f"Dropped from the best sum,\n{best[base]}")
        alone.set_xlabel("Gain in log units, ± 2 SE")
        dropped.set_xlabel("Loss in log units, ± 2 SE")
    shared_legend(figure)
    return figure
