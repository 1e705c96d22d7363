"""A grid world's sections in the report of `analyze`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from cogtransfer.gridworld.analysis import figures
from cogtransfer.gridworld.analysis.design_figures import popularity_figure
from cogtransfer.gridworld.analysis.guessers import SECOND_MEASURES, Screening
from cogtransfer.gridworld.analysis.scoring import normalised_mutual_information
from cogtransfer.gridworld.analysis.similarity import AGENTS
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.inference.regression.mixed_effects import Sampling
from cogtransfer.report.figures import forest_figure, listing
from cogtransfer.report.page import Listing, Picture, Report, Section

Items = Iterator[str | Picture | Listing]
BANDS = "Bands are 95% intervals over participants."


class Results(NamedTuple):
    tables: Mapping[str, pl.DataFrame]
    trials: pl.DataFrame  # of those who were kept
    screening: Screening
    screen: str
    sampling: Sampling
    directions: Sequence[str]  # the contrasts on which people are compared with the models


def grid_sections(design: GridDesign, results: Results) -> list[Section]:
    sections = {
        "Contrasts": _contrasts(design, results),
        "Goals in training": _popularity(design, results),
        "First goals": _first_goals(design, results),
        "Similarity to the models": _similarity(results),
        "Learning": _learning(results),
        "Finding guessers": _guessers(design, results),
        "Regressions and their checks": _regressions(results),
    }
    return [Section(title, list(items)) for title, items in sections.items()]


def comparison_report(
    tables: Mapping[str, pl.DataFrame], experiments: Mapping[str, Mapping[str, pl.DataFrame]]
) -> Report:
    """`experiments` has each one's own tables."""
    designs = tables["experiments"]
    items: list[str | Picture | Listing] = [listing("The experiments (experiments.csv)", designs)]
    cosines = [
        results["similarity"]
        .select("model", "mean", "low", "high")
        .with_columns(experiment=pl.lit(name))
        for name, results in experiments.items()
        if "similarity" in results
    ]
    if cosines and len(
        known := pl.concat(cosines).drop_nulls().join(designs, "experiment", maintain_order="left")
    ):
        caption = (
            "Similarity of the contrasts to each model's, with 95% intervals. The experiments are "
            "in order of the normalised mutual information (NMI) of goals and mappings."
        )
        items.append(Picture("similarity", caption, figures.similarity_figure(known)))
    curves = {name: results["training"] for name, results in experiments.items()}
    caption = (
        f"Accuracy in training. {BANDS} The dotted lines are chance. On the right, a curve drops "
        "where contexts with fewer trials have their first visit."
    )
    items += [
        Picture("training", caption, figures.experiments_figure(curves, designs["chance"])),
        listing(
            "The first experiment minus the second (differences.csv). Accuracies have Welch's "
            "test, with no correction. Intercepts are in log odds, from the posteriors.",
            tables["differences"],
        ),
    ]
    return Report("Across experiments", "", [Section("Across experiments", items)])


def _contrasts(design: GridDesign, results: Results) -> Items:
    effects = results.tables["effects"]
    visits = f"first {design.scored_visits} visits" if design.scored_visits else "visits"
    random_effects = (
        "an intercept and an effect in each context" if results.sampling.slopes else "an intercept"
    )
    yield (
        f"A hierarchical logistic regression of accuracy on each context's {visits}, controlling "
        f"for the visit and for repeats of a context. Each participant has {random_effects}. "
        "A contrast is coded ±1, so its coefficient is half the difference in log odds."
    )
    if len(known := effects.drop_nulls("mean")):
        figure = forest_figure(known, "effect", "Coefficient (log odds, coded ±1)")
        yield Picture("effects", "Posterior means, with 95% highest-density intervals.", figure)
    shown = effects.drop("r_hat", "ess", "ess_tail", "divergences")
    yield listing("The coefficients, and the plain differences in accuracy (effects.csv)", shown)
    test = results.trials.filter(stage="test")
    if len(test):
        test = test.sort(
            pl.col("context").cast(pl.Enum(list(design.contexts))), maintain_order=True
        )
        panes = {name: test.filter(condition=name) for name in design.condition_names}
        panes = {name: pane for name, pane in panes.items() if len(pane)}
        figure = figures.visit_figure(panes, 1 / len(design.goals))
        yield Picture("test", f"Accuracy in the test. {BANDS} The dotted line is chance.", figure)


def _popularity(design: GridDesign, results: Results) -> Items:
    caption = (
        "How many training contexts each goal pays in: with each mapping, as a joint agent counts "
        "them, and with all, as an independent agent does (popularity.csv)."
    )
    yield Picture("popularity", caption, popularity_figure(results.tables["popularity"]))
    if not math.isnan(information := normalised_mutual_information(design)):
        yield f"The normalised mutual information of goals and mappings is {information:.2f}."


def _first_goals(design: GridDesign, results: Results) -> Items:
    table = results.tables.get("first_goals")
    if table is None or table.is_empty():
        return
    single = pl.col("contexts").is_in(list(design.contexts))
    yield Picture(
        "first-goals",
        "The goal reached on the first visit to a test context, with 95% highest-density "
        "intervals. The dotted line is chance.",
        figures.first_goal_figure(table.filter(~single, pl.col("chance") > 0)),
    )
    leads = table.filter(~single, chance=0).drop("chance")
    yield listing("The lead of training's most popular goal over the next two", leads)
    yield listing(
        "Transfer: the chance that a context's first trial is correct. p above is the probability "
        "that it is above chance.",
        table.filter("pays").drop("pays"),
    )
    yield listing("Every goal and context (first_goals.csv)", table, folded=True)


def _similarity(results: Results) -> Items:
    if (table := results.tables.get("similarity")) is None:
        return
    yield (
        f"The cosine between the coefficients of {', '.join(results.directions)} and the same "
        f"contrasts in {AGENTS:,} simulated agents for each model and condition. It compares "
        "directions only: 1 is the same pattern, however large or small."
    )
    if len(known := table.drop_nulls("mean")):
        figure = forest_figure(known, "model", "Cosine")
        figure.axes[0].set_xlim(-1.05, 1.05)
        yield Picture("similarity", "Similarity to each model, with 95% intervals.", figure)
    yield listing("Cosines, and simulated differences in accuracy (similarity.csv)", table)


def _learning(results: Results) -> Items:
    yield listing("Accuracy against chance, one-sided (accuracy.csv)", results.tables["accuracy"])
    if len(curves := results.tables["training"]):
        caption = (
            "Training (training.csv). Later visits come only from the contexts with most trials. "
            f"{BANDS}"
        )
        yield Picture("training", caption, figures.training_figure(curves))


def _guessers(design: GridDesign, results: Results) -> Items:
    screening = results.screening
    yield screening.finding
    if len(screening.mixtures):
        caption = (
            "Everyone in the mixture, before any exclusion: the two measures that it used, and "
            "those that it did not. The dotted line is chance, and solid lines are means."
        )
        second, chance = SECOND_MEASURES[results.screen], 1 / len(design.goals)
        figure = figures.exclusion_figure(screening.people, second, chance, screening.tests)
        yield Picture("exclusions", caption, figure)
        caption = (
            "Those whom the mixture marks minus the rest, by Welch's test (exclusion_tests.csv)"
        )
        yield listing(caption, screening.tests)
        yield listing("The mixtures that were tried, best first", screening.mixtures, folded=True)


def _regressions(results: Results) -> Items:
    if len(results.tables["regressions"]):
        sampling = results.sampling
        yield (
            f"The No-U-Turn sampler, with {sampling.chains} × {sampling.draws:,} draws after "
            f"{sampling.warmup:,} of warm-up. R-hat should be at most 1.01, the effective sample "
            "sizes (ess, ess tail) at least 400, and divergences 0. The draws are in the "
            "posterior-*.nc files."
        )
        sizes = pl.col("ess", "ess_tail").round().cast(pl.Int64)
        table = results.tables["regressions"].with_columns(sizes)
        yield listing("Every term (regressions.csv)", table)
