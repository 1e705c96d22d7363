"""The report of `fit`."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.model import Model
from cogtransfer.core.timed_models import basis_of
from cogtransfer.inference.behaviour.checks import Checks
from cogtransfer.inference.estimates import Estimates
from cogtransfer.report.behaviour import check_sections
from cogtransfer.report.page import Listing, Picture, Report, Section
from cogtransfer.report.style import COLOURS, DARK, GREY, panels
from cogtransfer.report.terms import terms_section
from cogtransfer.report.times import times_section

SHOWN_COLUMNS = (
    "model",
    "n_parameters",
    "log_likelihood",
    "choice_log_likelihood",
    "bic",
    "log_evidence",
    "heldout_log_likelihood",
    "heldout_accuracy",
    "log_evidence_error",
    "difference",
    "difference_se",
    "protected_exceedance",
)
EVIDENCE = {"ml": "−BIC / 2", "bayes": "log evidence, by importance sampling"}
MOST_VECTOR_DOTS = 500  # more are drawn as pixels, to keep the file small
LOG_AXIS_RATIO = 50  # of the largest estimate to the smallest, beyond which a plain axis hides most


def fit_report(
    data: Dataset,
    fitted: Sequence[Estimates],
    tables: Mapping[str, pl.DataFrame],
    method: str,
    holdout: str | None,
    checks: Checks,
) -> Report:
    comparison, fits = tables["comparison"], tables["fits"]
    by_name = {estimates.model.name: estimates for estimates in fitted}
    ranked = {by_name[name].model: by_name[name].fits for name in comparison["model"]}
    evidence = EVIDENCE.get(method, "log evidence, by Laplace's approximation")
    criterion = "held-out log likelihood" if holdout else evidence
    unused = "log_evidence" if method == "ml" else "bic"  # the two can disagree
    totals, baseline = comparison.drop(unused), comparison["baseline"][0]
    title, caption = "Goodness of fit", "Totals over participants."
    if (basis := basis_of(list(ranked))) == "times":
        caption = "Totals over participants, for choices and times."
    elif basis == "mixed":
        caption, evidence = "Totals over participants, for the choices alone.", criterion
        totals = totals.drop(
            "log_likelihood", "bic", "log_evidence", "log_evidence_error", strict=False
        )
    if len(comparison) > 1:
        title = "Comparison"
        caption += (
            f" Differences are in {criterion}, from {baseline}, with their standard errors across "
            f"participants. Protected exceedance uses {evidence}."
        )
    else:
        totals = totals.drop("difference", "difference_se", "protected_exceedance", strict=False)
    compared: list[str | Picture | Listing] = [
        Listing(caption, totals.select(name for name in SHOWN_COLUMNS if name in totals.columns))
    ]
    if len(comparison) > 1:
        caption = f"Differences from {baseline}, ± 2 standard errors, and shares of people."
        compared.insert(
            0, Picture("comparison", caption, _comparison_figure(comparison, criterion))
        )
    parameters: list[str | Picture | Listing] = []
    if measured := _measured(fits, list(ranked)):
        caption = "Each dot is one participant's estimate, and each bar a median."
        parameters.append(Picture("parameters", caption, _parameters_figure(measured)))
    if "slopes" in tables:
        caption = "The group's mean slopes on the normal scale, with 95% intervals (slopes.csv)"
        slopes = tables["slopes"]["model", "slope", "mean", "low", "high", "own_from", "own_to"]
        parameters.append(Listing(caption, slopes))
    if "groups" in tables:
        caption = "Group distributions. 95% of people lie between low and high."
        parameters.append(Listing(caption, tables["groups"]))
    shown = fits.select("participant", "model", "log_likelihood", "n_choices", "warnings")
    parameters.append(Listing("Each fit and its warnings", shown, folded=True))
    sections = [Section(title, compared), Section("Parameters", parameters)]
    sections[1:1] = check_sections(checks, ranked)
    if checks.quantiles is not None:
        sections.insert(3, times_section(checks.quantiles, list(ranked), checks.measures))
    if holdout == "stage":
        from cogtransfer.report.heldout import heldout_section  # SciPy's stats is slow to import

        title, whose = "Predicting other stages", f"the participants of {data.table.source}"
        sections.insert(1, heldout_section(tables, data, title, whose))
    if "terms" in tables:
        sections.insert(0, terms_section(tables["terms"], tables["explored"]))
    if "effects" in tables:
        from cogtransfer.report.bayes import bayes_sections  # it needs the extra

        sections[:0] = bayes_sections(fitted)
    source = f"{len(data.people):,} participants from {data.table.source}."
    if "model" in data.table:
        source += " It has a model column, so these look like simulated participants."
    return Report("Which model explains these choices?", source, sections)


def _comparison_figure(comparison: pl.DataFrame, criterion: str) -> Figure:
    height = 0.9 + 0.24 * len(comparison)
    figure, (gaps, shares) = panels(2, height=height, width=4.2, sharey=True, width_ratios=[3, 2])
    rows, errors = np.arange(len(comparison)), comparison["difference_se"].fill_null(0)
    gaps.axvline(0, color=GREY, linewidth=0.8)
    gaps.errorbar(comparison["difference"], rows, xerr=2 * errors, fmt="o", color=COLOURS[0])
    gaps.set_yticks(rows, comparison["model"])
    gaps.invert_yaxis()
    gaps.set_xlabel(f"Difference in {criterion.partition(',')[0]} from {comparison['baseline'][0]}")
    shares.barh(rows, comparison["frequency"], color=COLOURS[0], height=0.6)
    shares.set(xlim=(0, 1), xlabel="Estimated share of people")
    return figure


def _measured(fits: pl.DataFrame, models: Sequence[Model]) -> dict[str, dict[str, Floats]]:
    """The estimates by parameter and model, without those of a parameter that did nothing."""
    estimates: dict[str, dict[str, Floats]] = {}
    for model in models:
        for name in (parameter.name for parameter in model.free):
            has_no_effect = (
                pl.col("warnings").str.split("; ").list.contains(f"{name} has no effect")
            )
            values = fits.filter(~has_no_effect, model=model.name)[name].drop_nulls().to_numpy()
            if len(values):
                estimates.setdefault(name, {})[model.name] = values
    return estimates


def _parameters_figure(estimates: Mapping[str, Mapping[str, Floats]]) -> Figure:
    height = 0.9 + 0.2 * max(map(len, estimates.values()))
    figure, axes = panels(len(estimates), 3, height=height, width=3.4)
    jitter = np.random.default_rng(0)
    for panel, (name, by_model) in zip(axes, estimates.items(), strict=True):
        values = [*by_model.values()]
        panel.locator_params(axis="x", nbins=4)
        for row, of_model in enumerate(values):
            heights = row + jitter.uniform(-0.2, 0.2, len(of_model))
            as_pixels = len(of_model) > MOST_VECTOR_DOTS
            panel.plot(of_model, heights, ".", color=COLOURS[0], alpha=0.5, rasterized=as_pixels)
            panel.vlines(np.median(of_model), row - 0.35, row + 0.35, color=DARK, zorder=3)
        everyone = np.concatenate(values)
        if everyone.min() > 0 and everyone.max() > max(2, LOG_AXIS_RATIO * everyone.min()):
            panel.set_xscale("log")
            panel.xaxis.set_major_formatter("{x:g}")
        panel.set_yticks(range(len(values)), [*by_model])
        panel.set(xlabel=name.replace("__", "\n", 1), ylim=(len(values) - 0.5, -0.5))
    return figure
