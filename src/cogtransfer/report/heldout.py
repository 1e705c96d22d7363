"""Fitting on one stage and predicting the others (Malloy et al., Figures 10 to 12)."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.core.family import Dataset
from cogtransfer.inference.anova import comparisons
from cogtransfer.inference.means import t_margin
from cogtransfer.report.page import Listing, Picture, Section
from cogtransfer.report.style import GREY, panels, series, shared_legend


def heldout_section(
    tables: Mapping[str, pl.DataFrame], data: Dataset, title: str, whose: str
) -> Section:
    heldout = tables["heldout"]
    items: list[str | Picture | Listing] = [
        f"These are results for {whose}. "
        "Each model was fitted to one stage of each participant, and scored on the others. "
        "Accuracy is how often its likeliest action was the one taken."
    ]
    for name, models in comparisons(heldout, data.family.model_sets).items():
        caption = f"Held-out accuracy of {name}: means with 95% intervals across participants."
        figure = _accuracy(heldout, models, 1 / data.n_actions)
        items.append(Picture(f"heldout-{name.partition(' (')[0].lower()}", caption, figure))
    if "anova" in tables:
        items.append(Listing("Repeated-measures ANOVA of held-out accuracy", tables["anova"]))
        items.append(Listing("Tukey tests of accuracy, model minus other", tables["tukey"]))
    return Section(title, items)


def _accuracy(heldout: pl.DataFrame, models: Sequence[str], chance: float) -> Figure:
    figure, (panel,) = panels(1, height=2.7, width=6.4)
    accuracy = pl.col("heldout_accuracy")
    for index, model in enumerate(models):
        means = (
            heldout.filter(model=model)
            .group_by("fold", maintain_order=True)
            .agg(mean=accuracy.mean(), sd=accuracy.std(), count=accuracy.count())
        )
        margin = t_margin(means["sd"] / means["count"].sqrt(), means["count"] - 1)
        places = np.arange(len(means)) + 0.7 * ((index + 0.5) / len(models) - 0.5)
        panel.errorbar(places, means["mean"], margin, linestyle="", label=model, **series(index))
        panel.set_xticks(range(len(means)), [f"Fitted on stage {name}" for name in means["fold"]])
    panel.axhline(chance, color=GREY, linestyle=":", label="chance")
    panel.set_ylabel("Accuracy on the other stages")
    shared_legend(figure, columns=3)
    return figure
