"""What `fit --method bayes` adds to its report: effects, and shrinkage toward the group."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.inference.bayes.posterior import GROUP_TERMS, GroupPosterior
from cogtransfer.inference.bayes.results import sampled
from cogtransfer.inference.estimates import Estimates
from cogtransfer.report.figures import listing
from cogtransfer.report.page import Listing, Picture, Section
from cogtransfer.report.style import COLOURS, DARK, GREY, panels

SHOWN_COLUMNS = (
    "parameter",
    "term",
    "mean",
    "low",
    "high",
    "r_hat",
    "ess",
    "own_mean",
    "own_low",
    "own_high",
)


def bayes_sections(fitted: Sequence[Estimates]) -> list[Section]:
    """A section for each model that has a posterior."""
    sections = []
    for name, estimates in sampled(fitted).items():
        posterior = estimates.posterior
        effects, (chains, draws) = posterior.effects, posterior.draws.scales.shape[:2]
        items: list[str | Picture | Listing] = [
            f"From {chains} chains of {draws:,} draws. Estimates are on the scale where the "
            "parameter's prior is normal, with central 95% credible intervals. The columns named "
            "own are on the parameter's own scale, for the median person."
        ]
        if len(terms := effects.remove(pl.col("term").is_in(GROUP_TERMS))):
            caption = "Each effect with its 95% interval. That of a number is for one unit of it."
            items.append(Picture(f"effects-{name}", caption, _effects_figure(terms)))
        items.append(
            listing("The group and its effects (effects.csv)", effects.select(SHOWN_COLUMNS))
        )
        caption = (
            "Shrinkage: each dot is one person in one session, fitted alone by MAP and within the "
            "group. Dots on the diagonal did not move. The dotted line is the group's median."
        )
        items.append(Picture(f"shrinkage-{name}", caption, _shrinkage_figure(posterior)))
        sections.append(Section(f"The group under {name}", items))
    return sections


def _effects_figure(terms: pl.DataFrame) -> Figure:
    """A panel for each term, since their units differ."""
    parts = terms.partition_by("term")
    figure, axes = panels(len(parts), 2, height=0.9 + 0.25 * max(map(len, parts)), width=4.4)
    for panel, part in zip(axes, parts, strict=True):
        rows = np.arange(len(part))
        panel.axvline(0, color=GREY, linewidth=1)
        panel.hlines(rows, part["low"].to_numpy(), part["high"].to_numpy(), color=COLOURS[0])
        panel.plot(part["mean"], rows, "o", color=COLOURS[0])
        panel.set_yticks(rows, part["parameter"])
        panel.set(title=part["term"][0], ylim=(len(part) - 0.4, -0.6))
    figure.supxlabel("Effect, on the normal scale", fontsize="medium")
    return figure


def _shrinkage_figure(posterior: GroupPosterior) -> Figure:
    free = posterior.choices.model.free
    alone, within = posterior.map_points, posterior.of_visits.mean(axis=(0, 1))
    figure, axes = panels(len(free), 3, height=2.7, width=2.9)
    for axis, (panel, parameter) in enumerate(zip(axes, free, strict=True)):
        centre = posterior.named[parameter.name, GROUP_TERMS[0]].mean()
        panel.axline((centre, centre), slope=1, color=GREY, linewidth=0.8)
        panel.axhline(centre, color=DARK, linestyle=":", linewidth=1)
        panel.plot(
            alone[:, axis], within[:, axis], ".", color=COLOURS[0], alpha=0.5, rasterized=True
        )
        panel.set_title(parameter.name)
    figure.supxlabel("Alone, on the normal scale", fontsize="medium")
    figure.supylabel("Within the group", fontsize="medium")
    return figure
