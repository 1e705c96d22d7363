"""The report on predicting one stage from another (Malloy et al., Figures 10 to 12)."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.core.dataset import Dataset
from cogtransfer.inference.compare.anova import comparisons
from cogtransfer.inference.compare.pairs import ALL, PEOPLE
from cogtransfer.inference.means import t_margin
from cogtransfer.report.page import Listing, Picture, Section
from cogtransfer.report.style import DARK, GREY, panels, series, shared_legend


def heldout_section(
    tables: Mapping[str, pl.DataFrame], data: Dataset, title: str, whose: str
) -> Section:
    heldout = tables["heldout"]
    items: list[str | Picture | Listing] = [
        f"These are results for {whose}. "
        "Each model was fitted to one stage of each participant, and scored on the others. "
        "Accuracy is how often its likeliest action was the one taken."
    ]
    if "directions" in tables:
        caption = (
            "Each direction of prediction (directions.csv). Differences are in held-out log "
            "likelihood, from the baseline, with their standard errors across participants."
        )
        items.append(Listing(caption, tables["directions"].drop("n_participants", "n_choices")))
    for name, models in comparisons(heldout, data.family.model_support.sets).items():
        caption = f"Held-out accuracy of {name}: means with 95% intervals across participants."
        figure = _accuracy_figure(heldout, models, data.chance_accuracy)
        items.append(Picture(f"heldout-{name.partition(' (')[0].lower()}", caption, figure))
    if "pairs" in tables:
        items += _pairs(tables["pairs"], data.stages[0])
    if "anova" in tables:
        items += [*_anova(tables["anova"]), *_tukey(tables["tukey"])]
    return Section(title, items)


def _pairs(pairs: pl.DataFrame, fold: str) -> list[str | Picture | Listing]:
    of_fold = pairs.filter(fold=fold).with_columns(title="Stage " + pl.col("stage"))
    caption = (
        f"Choices in each pair, and what fits to stage {fold} alone predict, with 95% intervals"
    )
    items: list[str | Picture | Listing] = [
        "A model predicts each held-out choice from the person's earlier choices and outcomes."
    ]
    if len(pooled := of_fold.filter(condition=ALL)):
        items.append(Picture("pairs", f"{caption}.", _shares_figure(pooled, "pair")))
    if len(apart := of_fold.remove(condition=ALL)):
        figure = _shares_figure(
            apart.with_columns(title=pl.format("{}: {}", "title", "pair")), "condition"
        )
        items.append(Picture("pairs-by-condition", f"{caption}, by condition.", figure))
    return [*items, Listing("Choices in each pair (pairs.csv)", pairs, folded=True)]


def _shares_figure(pairs: pl.DataFrame, along: str) -> Figure:
    """A panel for each title, with a row for each value of `along`."""
    parts = pairs.partition_by("title")
    sources = pairs["source"].unique(maintain_order=True).to_list()
    rows = max(part[along].n_unique() for part in parts)
    figure, axes = panels(len(parts), 2, height=0.9 + 0.08 * rows * (len(sources) + 2), width=4.6)
    for panel, part in zip(axes, parts, strict=True):
        names = part[along].unique(maintain_order=True).to_list()
        for index, source in enumerate(sources):
            of_source = part.filter(source=source)
            style = {"color": DARK, "marker": "D"} if source == PEOPLE else series(index - 1)
            places = np.add(
                [*map(names.index, of_source[along])], 0.7 * ((index + 0.5) / len(sources) - 0.5)
            )
            margin = (of_source["high"] - of_source["mean"]).to_numpy()
            panel.errorbar(
                of_source["mean"], places, xerr=margin, linestyle="", label=source, **style
            )
        panel.axvline(0.5, color=GREY, linestyle=":")
        panel.set_yticks(range(len(names)), names)
        panel.set(title=part["title"][0], xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
    figure.supxlabel("Share of choices", fontsize="medium")
    shared_legend(figure)
    return figure


def _anova(anova: pl.DataFrame) -> list[str | Listing]:
    kind, factors = "Repeated-measures", "Model and fitted stage are factors within people."
    if "condition" in anova["effect"]:
        kind = "Mixed"
        factors += (
            " Condition is a factor between people. The sums of squares are of Type III, so each "
            "condition counts equally, whatever its size."
        )
    text = (
        f"{factors} Fitted stage is what Malloy et al. call the fitting condition. Report the "
        "corrected p, which multiplies both degrees of freedom by Greenhouse and Geisser's epsilon."
    )
    notes = anova.drop_nulls("note").group_by("note", maintain_order=True)
    return [
        text,
        *(
            f"{note} This holds for {'; '.join(names)}."
            for note, names in notes.agg(pl.col("comparison").unique(maintain_order=True)).rows()
        ),
        Listing(f"{kind} ANOVA of held-out accuracy (anova.csv)", anova.drop("note")),
    ]


def _tukey(tukey: pl.DataFrame) -> list[str | Listing]:
    paired = {name: f"{name}_paired" for name in ("standard_error", "p", "df")}
    return [
        "There are two Tukey tests of each pair, on each person's mean accuracy, with everyone "
        "counting equally. Use the paired test (p in tukey.csv) to say which model predicts "
        "better: every model is scored on the same people, and its error comes from each person's "
        "difference between the two. Use the pooled test (p_pooled) to compare with papers that "
        "report the usual Tukey HSD. It treats the models as separate groups of people with one "
        "variance, so differences between people count as error, and it often misses a small but "
        "consistent lead.",
        Listing("Tukey tests of accuracy, model minus other (tukey.csv)", tukey.rename(paired)),
    ]


def _accuracy_figure(heldout: pl.DataFrame, models: Sequence[str], chance: float) -> Figure:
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
