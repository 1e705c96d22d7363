"""The report of Malloy et al.'s simulations."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cogtransfer.bandit.analysis.figures import block_figure, metric_figure
from cogtransfer.bandit.analysis.metrics import metrics_table
from cogtransfer.bandit.family import FAMILY
from cogtransfer.papers.transfer.claims import CLAIMS, FAILS, HOLDS, TESTED_SCALES, UNSETTLED
from cogtransfer.papers.transfer.readings import (
    BARELY,
    FIELDS,
    PRIORS,
    SOURCES,
    SWITCHES,
    TUNED,
    questions,
    usual_reading,
)
from cogtransfer.papers.transfer.simulations import TransferReproduction, learning_table
from cogtransfer.report.heldout import heldout_section
from cogtransfer.report.page import Listing, Picture, Section
from cogtransfer.report.style import COLOURS, GREY, PAGE_WIDTH, ReportFigure, shared_legend

FIGURES = {"frl": 2, "cucb": 3, "ibl": 4, "cc-rl": 6}
MARKS = {HOLDS: ("o", COLOURS[0]), UNSETTLED: (".", GREY), FAILS: ("x", COLOURS[5])}
LETTERS = dict(zip(SWITCHES, "RDCMF", strict=True))
KEY = """Rows: a model, with its own Eq. 6, and
  R   a reversed link is not pruned
  D   Φ belongs to a dimension, not a feature
  C   outcomes are centred
  M   memory lasts across blocks
  F   values start from the first outcome
A switch with no letter is off, so cc-rl-centred
at its defaults is the row cc-rl-centred D C

Columns: when targets are drawn,
and how their bonuses combine"""


def transfer_sections(study: TransferReproduction) -> list[Section]:
    design, scores, readings = study.design, study.scores, study.tables["readings"]
    agents = scores["random"].shape[1]
    conditions = np.repeat(design.condition_names, agents).tolist()
    names = [str(index) for index in range(len(conditions))]
    metrics = {
        model: metrics_table(design, names, conditions, of_model)
        for model, of_model in scores.items()
    }
    scales = (
        "The conditions pay differently, so even a random chooser shows differences in reward and "
        "in the paper's adjusted reward. Gain over chance removes them. In adjusted reward, even "
        "a perfect chooser scores higher in null than in positive transfer, under both readings of "
        "the utilities. So that scale works against the order in claim 4, whatever the model."
    )
    evidence = usual_reading(readings)["claim", "parameters", "scale", "verdict", "evidence"]
    pictures = [
        Picture(
            f"malloy-figure-{number}-{model}",
            f"Figure {number}: {model.upper()} by block, tuned, beside a random chooser.",
            block_figure(metrics[model], metrics["random"]),
        )
        for model, number in FIGURES.items()
    ]
    caption = "Figure 7: CC-RL's jumpstart, episodic and asymptotic performance."
    figure = metric_figure(metrics["cc-rl"], metrics["random"])
    return [
        Section(
            "Malloy et al.: the five claims",
            [
                scales,
                Listing("The verdicts under the usual reading", _verdicts(readings)),
                Listing("The tuned parameters, and the gain over chance", _parameters(study)),
                Listing("The intervals behind the verdicts", evidence, folded=True),
                *(_other_readings(readings) if study.all_readings else []),
            ],
        ),
        Section(
            "Malloy et al.: simulated performance under the usual reading",
            [*pictures, Picture("malloy-figure-7-cc-rl", caption, figure)],
        ),
        heldout_section(
            study.tables, study.people, "Malloy et al.: predicting choices", study.whose
        ),
    ]


def _verdicts(readings: pl.DataFrame) -> pl.DataFrame:
    texts = {number: f"{number}. {claim.text}" for number, claim in CLAIMS.items()}
    usual = usual_reading(readings).with_columns(
        pl.col("claim").replace_strict(texts), case=pl.format("{}: {}", "scale", "parameters")
    )
    return usual.sort("scale", maintain_order=True).pivot("case", index="claim", values="verdict")


def _parameters(study: TransferReproduction) -> pl.DataFrame:
    readings = usual_reading(study.tables["readings"]).filter(parameters=TUNED)
    chosen = {
        row["model"]: ", ".join(
            f"{parameter.name} {row[parameter.name]:.3g}"
            for parameter in FAMILY.named_models[row["model"]].free
        )
        for row in readings.iter_rows(named=True)
    }
    return learning_table(study.tables["readings"]).select(
        "model",
        tuned_parameters=pl.col("model").replace_strict(chosen),
        gain_when_tuned=TUNED,
        gain_from_priors=PRIORS,
    )


def _other_readings(readings: pl.DataFrame) -> Iterator[str | Picture | Listing]:
    for source, name in ((TUNED, "malloy-readings"), (PRIORS, "malloy-readings-priors")):
        caption = (
            f"Which claims hold under which readings, with {SOURCES[source]} (simulated). Each "
            "claim's usual reading is its first row and column."
        )
        yield Picture(name, caption, readings_figure(readings.filter(parameters=source)))
    yield (
        "To settle the claims, we would need the parameters that the authors simulated, and the "
        "answers to these questions."
    )
    yield Listing("What the text leaves open", questions(readings))


def readings_figure(readings: pl.DataFrame) -> Figure:
    figure = ReportFigure(figsize=(PAGE_WIDTH - 1, 15.5), layout="constrained")
    grid = figure.subplot_mosaic("1K;2K;3K;45", height_ratios=[2, 1, 4, 48])
    for number in CLAIMS:
        _verdict_panel(grid[str(number)], readings.filter(claim=number))
        grid[str(number)].set_title(f"Claim {number}", loc="left", fontweight="bold")
    grid["5"].set_yticks([])
    grid["K"].set_axis_off()
    grid["K"].text(0.05, 1, KEY, va="top")
    for panel in "12":
        grid[panel].set_xticks([])
    for panel in "345":
        scales = grid[panel].secondary_xaxis("bottom")
        scales.set_xticks([1.5, 6.5], list(TESTED_SCALES.values()))
        scales.tick_params(length=0, pad=92)  # in points, to clear the columns' labels
        scales.spines[:].set_visible(False)
    shared_legend(figure)
    return figure


def _verdict_panel(axes: Axes, readings: pl.DataFrame) -> None:
    """A mark for each reading, with a gap between the two scales."""
    changes = [pl.when(pl.col(name) == 1).then(pl.lit(mark)) for name, mark in LETTERS.items()]
    readings = readings.with_columns(
        row=pl.concat_str("model", *changes, separator=" ", ignore_nulls=True),
        column=pl.concat_str(*FIELDS, separator=", "),
    )
    rows, columns = (
        readings[key].unique(maintain_order=True).to_list() for key in ("row", "column")
    )
    y = np.array([rows.index(row) for row in readings["row"]])
    x = np.array([columns.index(column) for column in readings["column"]])
    x += (len(columns) + 1) * (readings["scale"] == "gain").to_numpy()
    barely = (readings["share_learned"] < BARELY).to_numpy()
    axes.plot(x[barely], y[barely], "s", color="#DDE1E5", ms=11, label="agents barely learn")
    for verdict, (marker, colour) in MARKS.items():
        has_verdict = (readings["verdict"] == verdict).to_numpy()
        axes.plot(x[has_verdict], y[has_verdict], marker, color=colour, ms=6, label=verdict)
    axes.set_xticks(np.unique(x), columns * len(TESTED_SCALES), rotation=90)
    axes.set_yticks(range(len(rows)), rows)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlim=(-0.6, x.max() + 0.6))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
