"""Response times in the report of `fit`."""

from collections.abc import Sequence

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cogtransfer.core.model import Model
from cogtransfer.inference.behaviour.measures import Measures
from cogtransfer.inference.behaviour.quantiles import QUANTILES
from cogtransfer.inference.wording import listed
from cogtransfer.report.page import Listing, Picture, Section
from cogtransfer.report.style import COLOURS, DARK, band, panels, shared_legend

MOST_MODELS = 3
MARKERS = "vo^"  # by quantile


def times_section(quantiles: pl.DataFrame, models: Sequence[Model], measures: Measures) -> Section:
    """`models` has the best first."""
    items: list[str | Picture | Listing] = []
    what = "time of the first step" if measures.data.family.rule.has_steps else "response time"
    names = [model.name for model in models if model.name in quantiles["model"]]
    for number, name in enumerate(names[:MOST_MODELS], 1):
        caption = (
            f"The {listed([*map(str, QUANTILES)])} quantiles of the {what}, from the bottom "
            f"up, over all participants' trials. Bands are where {name} would put them 95 times "
            "in 100."
        )
        figure = _quantiles_figure(quantiles.filter(model=name), measures.step_name, what)
        items.append(Picture(f"quantiles-{number}" if items else "quantiles", caption, figure))
    items.append(Listing("Quantiles in milliseconds (quantiles.csv)", quantiles, folded=True))
    return Section("Response times", items)


def _quantiles_figure(table: pl.DataFrame, step_name: str, what: str) -> Figure:
    """A panel for each stage and kind of response."""
    parts = table.partition_by("stage", "response")
    figure, axes = panels(len(parts), 2, height=2.8, width=3.8, sharey=True)
    for panel, rows in zip(axes, parts, strict=True):
        for curve in rows.partition_by("quantile"):
            marker = MARKERS[QUANTILES.index(curve["quantile"][0])]
            step, people, mean, high = curve["step", "people", "mean", "high"].to_numpy().T
            band(panel, step, mean, high - mean, {"color": COLOURS[0], "label": curve["model"][0]})
            panel.plot(
                step, people, marker, color=DARK, label=f"participants, {curve['quantile'][0]}"
            )
        stage = f", stage {rows['stage'][0]}" if table["stage"].n_unique() > 1 else ""
        panel.set_title(f"{rows['response'][0].capitalize()} responses{stage}")
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    figure.supxlabel(step_name, fontsize="medium")
    figure.supylabel(f"{what.capitalize()} (ms)", fontsize="medium")
    shared_legend(figure)
    return figure
