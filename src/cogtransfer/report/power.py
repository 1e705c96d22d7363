"""The report of `power`."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.core.designs.design import Design
from cogtransfer.core.model import Model
from cogtransfer.planning.fitted_people import origin
from cogtransfer.planning.power import LARGEST_SAMPLE, Effects, fewest_participants, power_interval
from cogtransfer.report.page import Listing, Picture, Report, Section
from cogtransfer.report.style import GREY, panels, series, shared_legend


def power_report(
    design: Design,
    effects: Effects,
    tables: Mapping[str, pl.DataFrame],
    level: float,
    inattentive: float,
    models: Sequence[Model],
) -> Report:
    pool = next(iter(effects.values())).pool
    group = "order of conditions" if design.is_within else "condition"
    source = (
        f"{pool:,} simulated participants for each model and {group}, with parameters from "
        f"{origin(models)} and {inattentive:.0%} responding at random. Tests are two-sided t "
        f"tests at {level:g}."
    )
    has_against = "against" in tables["sample_sizes"]
    below = ", or below the value that it is tested against" * has_against
    caption = (
        "Power with 95% Monte Carlo intervals. A dashed curve is for an effect opposite to the "
        f"contrast's name{below}. A curve stops where the pool is too small to give the power. "
        "The dotted lines are at 80% and 95%."
    )
    curves = _curves(design, effects, tables["power"]["participants"].unique().to_list(), level)
    needed = (
        "The smallest samples, over all conditions, with their Monte Carlo intervals. An "
        "unresolved effect is one that the pool cannot tell from 0, so it has only a lower bound. "
        f"Any other blank is above {LARGEST_SAMPLE:,}."
    )
    needed += " An effect is measured from chance, which is what random choosers show."
    if has_against:
        needed += " Where a contrast states a value to test against, it is measured from that."
    items: list[Picture | Listing] = [
        Picture("power", caption, curves),
        Listing(needed, tables["sample_sizes"]),
        Listing("Power at each sample size", tables["power"], folded=True),
    ]
    return Report(f"How many people does {design.name} need?", source, [Section("Power", items)])


def _curves(design: Design, effects: Effects, asked: list[int], level: float) -> Figure:
    steps = np.geomspace(fewest_participants(design), max(asked), 30).round().astype(int).tolist()
    sizes = sorted({*steps, *asked})
    models = list(dict.fromkeys(model for model, _ in effects))
    figure, axes = panels(len(design.contrast_names), 3, height=2.8, sharey=True)
    for (model, contrast), effect in effects.items():
        panel, style = axes[design.contrast_names.index(contrast)], series(models.index(model))
        power, low, high = np.transpose([power_interval(design, effect, n, level) for n in sizes])
        panel.fill_between(
            sizes, low, high, np.isfinite(power).tolist(), color=style["color"], alpha=0.15, lw=0
        )
        line = "--" if effect.direction in ("opposite", "below") else "-"
        panel.plot(sizes, power, line, markevery=list(map(sizes.index, asked)), **style)
        panel.plot([], [], label=model, **style)  # the legend's line is never dashed
        title = contrast if effect.against is None else f"{contrast}, against {effect.against:g}"
        panel.set(title=title, xlabel="Participants", ylim=(0, 1.03))
    for panel, contrast in zip(axes, design.contrast_names, strict=True):
        if not any(effects[model, contrast].is_resolved for model in models):
            note = "No effect that the\npool can tell from 0"
            panel.text(0.5, 0.5, note, ha="center", transform=panel.transAxes)
        panel.hlines([0.8, 0.95], 0, max(sizes), color=GREY, linestyle=":")
        panel.locator_params(axis="x", nbins=5)
    axes[0].set_ylabel("Power")
    shared_legend(figure, columns=5)
    return figure
