"""The report of `recover`."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.inference.estimates import METHODS
from cogtransfer.planning.fitted_people import origin
from cogtransfer.planning.recovery import CONSTANT, RECOVERED, Recovery
from cogtransfer.report.page import Listing, Picture, Report, Section
from cogtransfer.report.style import COLOURS, DARK, GREY, panels


def recovery_report(
    task: str, found: Sequence[Recovery], tables: Mapping[str, pl.DataFrame], method: str
) -> Report:
    table = tables["parameter_recovery"]
    items: list[str | Picture | Listing] = [
        "True against fitted, on each parameter's own scale. Low and high are the 95% interval of "
        f"the rank correlation, and the verdict compares it with {RECOVERED}."
        + " A constant parameter has one true value, and so no correlation."
        * (CONSTANT in table["verdict"])
    ]
    shown = [
        "parameter",
        "verdict",
        "rank_correlation",
        "low",
        "high",
        "correlation",
        "bias",
        "rmse",
    ]
    shown += ["participants"] * (table["no_effect"] > 0).any()
    for recovery in (recovery for recovery in found if recovery.model.free):
        name = recovery.model.name
        items.append(Listing(name, table.filter(model=name)[shown]))
        items.append(
            Picture(f"recovery-{name}", f"{name}: fitted against true.", _scatter(recovery))
        )
    items.append(Listing("Trade-offs, with 95% intervals", tables["trade_offs"], folded=True))
    parameters = Section("Parameter recovery", items)
    caption = (
        "Left: of the people that a model made, the share that each model fits best. Right: of "
        "those that a model fits best, the share that each model made."
    )
    models = Section(
        "Model recovery",
        [
            Picture("confusion", caption, _confusion(tables["model_recovery"])),
            Listing("Those shares, with 95% intervals", tables["model_recovery"], folded=True),
            Listing(
                "The share of a model's people who go to it against one other, with 95% intervals",
                tables["model_pairs"],
                folded=True,
            ),
        ],
    )
    source = (
        f"{len(found[0].true):,} simulated participants for each model, with parameters from "
        f"{origin([recovery.model for recovery in found])}. Their simulated choices were fitted "
        f"by {METHODS[method]}."
    )
    sections = [models, parameters] if len(found) > 1 else [parameters]
    return Report(f"What can {task} recover?", source, sections)


def _scatter(found: Recovery) -> Figure:
    figure, axes = panels(len(found.model.free), 4, height=2.2, width=2.3)
    for index, (panel, parameter) in enumerate(zip(axes, found.model.free, strict=True)):
        people = found.counted[:, index]
        true, fitted = found.true[people, index], found.fitted[people, index]
        ends = [min(true.min(), fitted.min()), max(true.max(), fitted.max())]
        panel.plot(ends, ends, color=GREY, linewidth=0.8)
        panel.plot(true, fitted, ".", color=COLOURS[0], alpha=0.6)
        panel.set(title=parameter.name.replace("__", "\n", 1), xlabel="True")
    axes[0].set_ylabel("Fitted")
    return figure


def _confusion(table: pl.DataFrame) -> Figure:
    names = table["simulated"].unique(maintain_order=True).to_list()
    side = 2.2 + 0.22 * len(names)
    figure, axes = panels(2, height=side, width=side + 0.3, sharey=True)
    titles = {"share": "P(selected | simulated)", "inverse": "P(simulated | selected)"}
    for panel, (column, title) in zip(axes, titles.items(), strict=True):
        shares = table[column].to_numpy().reshape(len(names), -1)
        panel.imshow(shares, vmin=0, vmax=1, cmap="Blues", interpolation="none")
        for (row, place), share in np.ndenumerate(shares):
            text = "" if np.isnan(share) else f"{share:.2f}"
            colour = "white" if share > 0.55 else DARK  # legible on dark and on pale blue
            panel.text(place, row, text, ha="center", va="center", color=colour, fontsize=7.5)
        panel.set_xticks(range(len(names)), names, rotation=40, ha="right")
        panel.set_yticks(range(len(names)), names)
        panel.set(title=title, xlabel="Selected")
    axes[0].set_ylabel("Simulated")
    return figure
