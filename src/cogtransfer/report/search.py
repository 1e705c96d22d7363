"""The report of `search`."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.core.designs.design import Design
from cogtransfer.core.family import find_family
from cogtransfer.files.designs import format_design
from cogtransfer.report.page import Listing, Picture, Report, Section
from cogtransfer.report.style import GREY, panels, series, shared_legend


def search_report(
    original: Design, best: Design | None, tables: Mapping[str, pl.DataFrame]
) -> Report:
    """`best` is None if the original won."""
    method = (
        "Separation is the squared Mahalanobis distance between two models' predicted contrasts, "
        "for one participant. A design scores that of its closest pair. Scores made during the "
        "search flatter the winner, so it was scored again on seeds that played no part."
    )
    caption = "Left: each candidate's score in the search. Right: fresh seeds, with 95% intervals."
    needed = "On fresh seeds, with the participants needed for 80% power"
    scores = Section(
        "How well the models are separated",
        [
            method,
            Picture("search", caption, _scores_figure(tables)),
            Listing(needed, tables["confirmation"]),
        ],
    )
    note = (
        "The winner is in best.toml. Contrasts keep their names and cells, so check their meaning."
    )
    winner: list[str | Picture | Listing] = [note, _show_design("best", best)] if best else []
    designs = Section("The designs", [*winner, _show_design("original", original)])
    source = f"{len(tables['candidates']) - 1:,} variants, scored on simulated participants."
    return Report(f"A search around {original.name}", source, [scores, designs])


def _show_design(role: str, design: Design) -> Picture | Listing:
    show = find_family(design.family).analysis.show_design
    shown = show(design) if show else pl.DataFrame({"toml": [format_design(design)]})
    if isinstance(shown, Figure):
        return Picture(f"design-{role}", f"The {role} design.", shown)
    return Listing(f"The {role} design", shown)


def _scores_figure(tables: Mapping[str, pl.DataFrame]) -> Figure:
    tried, fresh = tables["candidates"], tables["confirmation"]
    pairs = fresh["pair"].unique(maintain_order=True)
    figure, (history, confirmed) = panels(2, height=max(2.6, 0.25 * len(pairs)), width=4.4)
    history.plot(tried["candidate"], tried["separation"], ".", color=GREY)
    history.set(xlabel="Candidate", ylabel="Separation of the closest pair")
    marked = {"original": tried.head(1), "best": tried.filter("winner")}
    roles = fresh["design"].unique(maintain_order=True)
    for index, role in enumerate(roles):
        style, of_design, row = series(index), fresh.filter(design=role), marked[role]
        style.update(linestyle="", label=role)
        history.plot(row["candidate"], row["separation"], markersize=7, **style)
        rows = np.arange(len(pairs)) + 0.25 * (index - (len(roles) - 1) / 2)
        confirmed.hlines(rows, of_design["low"], of_design["high"], color=style["color"])
        confirmed.plot(of_design["separation"], rows, **style)
    confirmed.set_yticks(range(len(pairs)), pairs)
    confirmed.set(xlabel="Separation", ylim=(len(pairs) - 0.5, -0.5))
    shared_legend(figure)
    return figure
