"""The report of `fit`."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cogtransfer.engine.family import Dataset
from cogtransfer.engine.model import Model
from cogtransfer.inference.curves import OBSERVED, learning_curves
from cogtransfer.inference.fitting import Fit
from cogtransfer.report.heldout import heldout_section
from cogtransfer.report.page import Listing, Picture, Report, Section
from cogtransfer.report.style import COLOURS, DARK, GREY, panels, shared_legend

MOST_PANELS = 6
_SHOWN = (
    "model",
    "n_parameters",
    "log_likelihood",
    "bic",
    "heldout_log_likelihood",
    "heldout_accuracy",
    "difference",
    "difference_se",
    "protected_exceedance",
)


def describe_source(data: Dataset) -> str:
    simulated = " It has a model column, so these look like simulated participants."
    return f"{len(data.people):,} participants from {data.table.source}." + simulated * (
        "model" in data.table
    )


def fit_report(
    data: Dataset,
    fitted: Mapping[Model, Sequence[Fit]],
    tables: Mapping[str, pl.DataFrame],
    method: str,
    holdout: str | None,
    seed: int,
) -> Report:
    comparison, fits = tables["comparison"], tables["fits"]
    ranked = [model for name in comparison["model"] for model in fitted if model.name == name]
    evidence = "−BIC / 2" if method == "ml" else "log evidence, by Laplace's approximation"
    criterion = "held-out log likelihood" if holdout else evidence
    curves, note = learning_curves(data, {model: fitted[model] for model in ranked}, seed)
    compared: list[str | Picture | Listing] = [
        Listing(
            f"Totals over participants. Differences are in {criterion}, from the best model, with "
            f"their standard errors across participants. Protected exceedance uses {evidence}.",
            comparison.select(name for name in _SHOWN if name in comparison.columns),
        )
    ]
    if len(comparison) > 1:
        caption = (
            "Each model's distance from the best, ± 2 standard errors, and its share of people."
        )
        compared.insert(0, Picture("comparison", caption, _comparison(comparison, criterion)))
    estimates: list[str | Picture | Listing] = []
    if any(model.free for model in ranked):
        caption = "Each dot is one participant's estimate, and each bar a median."
        estimates.append(Picture("parameters", caption, _parameters(fits, ranked)))
    if "groups" in tables:
        caption = "Group distributions. 95% of people lie between low and high."
        estimates.append(Listing(caption, tables["groups"]))
    shown = fits.select("participant", "model", "log_likelihood", "n_choices", "warnings")
    estimates.append(Listing("Each fit and its warnings", shown, folded=True))
    caption = f"Observed means (± 2 standard errors) beside each fitted model's simulation. {note}"
    sections = [
        Section("Comparison", compared),
        Section("Learning curves", [Picture("learning-curves", caption, _curves(data, curves))]),
        Section("Parameters", estimates),
    ]
    if holdout == "stage":
        title, whose = "Predicting other stages", f"the participants of {data.table.source}"
        sections.insert(1, heldout_section(tables, data.n_actions, title, whose))
    return Report("Which model explains these choices?", describe_source(data), sections)


def _comparison(comparison: pl.DataFrame, criterion: str) -> Figure:
    height = 0.9 + 0.24 * len(comparison)
    figure, (gaps, shares) = panels(2, height=height, width=4.2, sharey=True, width_ratios=[3, 2])
    rows, errors = np.arange(len(comparison)), comparison["difference_se"].fill_null(0)
    gaps.axvline(0, color=GREY, linewidth=0.8)
    gaps.errorbar(comparison["difference"], rows, xerr=2 * errors, fmt="o", color=COLOURS[0])
    gaps.set_yticks(rows, comparison["model"])
    gaps.invert_yaxis()
    gaps.set_xlabel(f"Difference in {criterion.partition(',')[0]}")
    shares.barh(rows, comparison["frequency"], color=COLOURS[0], height=0.6)
    shares.set(xlim=(0, 1), xlabel="Estimated share of people")
    return figure


def _curves(data: Dataset, curves: pl.DataFrame) -> Figure:
    observed = curves.filter(source=OBSERVED)
    # Late steps that many people never reached are mostly noise.
    observed = observed.filter(pl.col("people") >= pl.max("people").over("panel") * 0.75)
    names = observed["panel"].unique(maintain_order=True).to_list()[:MOST_PANELS]
    models = curves.filter(pl.col("source") != OBSERVED)["source"].unique(maintain_order=True)
    cells = [(model, name) for model in models for name in names]
    columns = len(names) * max(1, 4 // len(names))
    figure, axes = panels(len(cells), columns, height=1.9, width=2.6, sharey=True)
    for panel, (model, name) in zip(axes, cells, strict=True):
        people = observed.filter(panel=name).sort("step").fill_null(0)
        simulated = (
            curves.filter(source=model, panel=name).join(people, "step", "semi").sort("step")
        )
        step, mean, reach = people["step"], people["mean"], 2 * people["se"]
        panel.fill_between(step, mean - reach, mean + reach, color=GREY, alpha=0.3, linewidth=0)
        panel.plot(step, mean, color=DARK, label="observed")
        panel.plot(simulated["step"], simulated["mean"], "--", color=COLOURS[5], label="simulated")
        panel.set_title(f"{model}, {name.lower()}" if len(names) > 1 else model)
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.supxlabel(data.family.curve_axes[0], fontsize=9)
    figure.supylabel(data.family.curve_axes[1], fontsize=9)
    shared_legend(figure)
    return figure


def _parameters(fits: pl.DataFrame, models: Sequence[Model]) -> Figure:
    owners: dict[str, list[str]] = {}
    for model in models:
        for parameter in model.free:
            owners.setdefault(parameter.name, []).append(model.name)
    height = 0.9 + 0.2 * max(map(len, owners.values()))
    figure, axes = panels(len(owners), 3, height=height, width=3.4)
    jitter = np.random.default_rng(0)
    for panel, (name, own) in zip(axes, owners.items(), strict=True):
        values = [fits.filter(model=model)[name].drop_nulls().to_numpy() for model in own]
        for row, each in enumerate(values):
            spread = row + jitter.uniform(-0.2, 0.2, len(each))
            panel.plot(each, spread, ".", color=COLOURS[0], alpha=0.5, rasterized=len(each) > 500)
            panel.vlines(np.median(each), row - 0.35, row + 0.35, color=DARK, zorder=3)
        everyone = np.concatenate(values)
        if everyone.min() > 0 and everyone.max() > max(2, 50 * everyone.min()):
            panel.set_xscale("log")
            panel.xaxis.set_major_formatter("{x:g}")
        panel.set_yticks(range(len(own)), own)
        panel.set(xlabel=name, ylim=(len(own) - 0.5, -0.5))
    return figure
