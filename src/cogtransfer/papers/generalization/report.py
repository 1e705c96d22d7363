"""The report of Franklin & Frank's simulation study."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.gridworld.analysis.design_figures import (
    design_figure,
    path_figure,
    popularity_figure,
)
from cogtransfer.gridworld.analysis.figures import similarity_figure
from cogtransfer.gridworld.analysis.scoring import goal_popularity, normalised_mutual_information
from cogtransfer.gridworld.models import meta
from cogtransfer.papers.generalization.published import MUTUAL_INFORMATION, PEOPLE_ACCURACY
from cogtransfer.papers.generalization.simulations import (
    BATCHES,
    GENERALIZING,
    NAMES,
    STAGES,
    Experiment,
    GeneralizationReproduction,
)
from cogtransfer.report.page import Listing, Picture, Section
from cogtransfer.report.style import COLOURS, DARK, GREY, panels, series, shared_legend

PAPER_FIGURES = ("3 and 4", "5 to 7", "8 and 9")


def generalization_sections(study: GeneralizationReproduction) -> list[Section]:
    experiments, contrasts = study.experiments, study.tables["contrasts"]
    information = pl.DataFrame(
        {
            "design": [experiment.design.name for experiment in experiments],
            "ours": [
                normalised_mutual_information(experiment.design) for experiment in experiments
            ],
            "published": [MUTUAL_INFORMATION[experiment.design.name] for experiment in experiments],
        }
    )
    method = (
        f"{study.agents:,} agents for each model, design and condition, drawn into {BATCHES} "
        "batches of the human sample size. Intervals are the 95% of highest density over batches, "
        f"and a one-tailed p of 0 means below {1 / BATCHES}."
    )
    against = "Each contrast of the generalizing agents, ours beside the published one."
    weight = "The meta agent's mean weight on joint clustering. A dot marks the start of the test."
    cosines = (
        "Figure 10: the cosine between our agents' contrasts and people's published coefficients, "
        "with 95% intervals (similarity.csv). Each coefficient is drawn from a normal distribution "
        "with its published interval, independently of the other."
    )
    similarity = study.tables["similarity"].join(information, "design", maintain_order="left")
    similarity = similarity.rename({"design": "experiment", "ours": "mutual_information"})
    overview = Section(
        "Franklin & Frank: ours beside the published values",
        [
            method,
            Picture("contrasts", against, agreement_figure(contrasts)),
            Listing("The paper's claims about its agents", study.claims.drop("paper")),
            Listing("Every contrast", contrasts, folded=True),
            Picture("meta-weight", weight, _meta_weight_figure(experiments)),
            Listing("Normalised mutual information of goals and mappings", information),
            Picture("similarity", cosines, similarity_figure(similarity)),
            Picture(
                "path",
                "Paths of one simulated meta agent, from the circle. The filled goal pays.",
                path_figure(experiments[-1].design, meta.model, study.seed),
            ),
        ],
    )
    first_goals = study.tables["first_goals"].partition_by("design")
    return [overview, *map(_experiment_section, experiments, first_goals, PAPER_FIGURES)]


def _experiment_section(experiment: Experiment, first_goals: pl.DataFrame, numbers: str) -> Section:
    name = experiment.design.name
    pictures = {
        "design": ("The contexts, and their numbers of trials.", design_figure(experiment.design)),
        "popularity": (
            "How many training contexts each goal pays in: with each mapping, as the joint agent "
            "counts them, and with all, as the independent agent does.",
            popularity_figure(goal_popularity(experiment.design)),
        ),
        "accuracy": (
            "Accuracy, ± 1 SD over batches. People's is as published.",
            _accuracy_figure(experiment),
        ),
        "contrasts": (
            "Contrasts (mean ± 1 SD) and their histograms over batches.",
            _contrasts_figure(experiment),
        ),
        "first-goal": (
            "The goal chosen on a test context's first trial.",
            _first_goals_figure(experiment),
        ),
        "first-trial": (
            "Transfer: accuracy on each test context's first trial, with 95% intervals over "
            "batches (first_goals.csv). The dotted line is chance.",
            _first_trials_figure(first_goals.filter("pays")),
        ),
    }
    return Section(
        f"{experiment.design.description} (Figures {numbers})",
        [Picture(f"{name}-{kind}", *picture) for kind, picture in pictures.items()],
    )


def agreement_figure(contrasts: pl.DataFrame) -> Figure:
    designs = contrasts.drop_nulls("published").partition_by("design")
    figure, axes = panels(len(designs), 3, height=2.9, sharex=True)
    for panel, table in zip(axes, designs, strict=True):
        table = pl.concat(table.partition_by("contrast"))
        rows = np.arange(len(table)) + 0.5 * table["contrast"].rle_id().to_numpy()
        panel.axvline(0, color=GREY, linewidth=0.8)
        for shift, label, style, columns in (
            (-0.15, "ours (simulated)", series(0), ("mean", "low", "high")),
            (0.15, "published", series(1), ("published", "published_low", "published_high")),
        ):
            mean, low, high = (table[column] for column in columns)
            panel.hlines(rows + shift, low, high, color=style["color"])
            panel.plot(mean, rows + shift, linestyle="", label=label, **style)
        panel.set_yticks(rows, table["contrast"] + "  " + table["model"])
        panel.invert_yaxis()
        panel.set(title=table["design"][0], xlabel="Difference in accuracy")
    shared_legend(figure)
    return figure


def _meta_weight_figure(experiments: Sequence[Experiment]) -> Figure:
    figure, axes = panels(len(experiments), 3, height=2.2, sharey=True)
    for panel, experiment in zip(axes, experiments, strict=True):
        tested = experiment.design.trial_stages.index("test")
        for index, (condition, weights) in enumerate(experiment.p_joint.items()):
            trials = np.arange(len(weights)) + 1
            panel.plot(trials, weights, label=condition, markevery=[tested], **series(index))
        panel.axhline(0.5, color=GREY, linestyle=":")
        panel.set(title=experiment.design.name, xlabel="Trial", ylim=(0, 1))
        if len(experiment.p_joint) > 1:
            panel.legend()
    axes[0].set_ylabel("Weight on joint clustering")
    return figure


def _accuracy_figure(experiment: Experiment) -> Figure:
    figure, axes = panels(2, height=2.0, width=3.6, sharey=True)
    for index, (panel, stage) in enumerate(zip(axes, STAGES, strict=True)):
        batches = experiment.accuracy[:, :, index]
        panel.barh(NAMES, batches.mean(axis=0), xerr=batches.std(axis=0), color=COLOURS[4])
        panel.barh("people (published)", PEOPLE_ACCURACY[experiment.design.name][stage], color=GREY)
        panel.axvline(1 / len(experiment.design.goals), color=DARK, linestyle=":", label="chance")
        panel.set(xlim=(0, 1), xlabel=f"Accuracy, {stage}")
    axes[0].invert_yaxis()
    shared_legend(figure)
    return figure


def _contrasts_figure(experiment: Experiment) -> Figure:
    names = experiment.design.contrast_names
    figure, axes = panels(2 * len(names), len(names), height=1.8, sharex=True, sharey="row")
    bins = np.linspace(experiment.contrasts.min(), experiment.contrasts.max(), 50).tolist()
    for index, name in enumerate(names):
        bars, histograms = axes[index], axes[len(names) + index]
        batches = experiment.contrasts[:, :, index]
        bars.barh(
            NAMES, batches.mean(axis=0), xerr=batches.std(axis=0), color=COLOURS[: len(NAMES)]
        )
        bars.axvline(0, color=DARK, linewidth=0.8)
        bars.set(title=name, ylim=(len(NAMES) - 0.4, -0.6))
        for model, values in enumerate(batches.T):
            colour, filled = COLOURS[model], NAMES[model] in GENERALIZING
            histograms.hist(values, bins, histtype="step", fill=filled, color=colour, alpha=0.7)
        histograms.set_xlabel("Difference in accuracy")
    axes[len(names)].set_ylabel("Batches")
    return figure


def _first_goals_figure(experiment: Experiment) -> Figure:
    design, condition = experiment.design, experiment.design.condition_names[0]
    contexts, goals = design.contexts_in(condition), np.arange(len(design.goals))
    figure, axes = panels(len(design.mappings), height=2.0, width=4.0, sharey=True)
    for panel, mapping in zip(axes, design.mappings, strict=True):
        chosen = [
            design.context_stages[name] == "test" and context.mapping == mapping
            for name, context in contexts.items()
        ]
        by_model = experiment.first_goals[condition][:, :, chosen].mean(axis=(0, 2))
        for model, shares in enumerate(by_model):
            places = goals + 0.14 * (model - 2.5)
            panel.bar(places, shares, 0.13, color=COLOURS[model], label=NAMES[model])
        panel.axhline(1 / len(goals), color=DARK, linestyle=":")
        panel.set_xticks(goals, design.goals)
        title = f"Test contexts with the {mapping} mapping" + (condition and f" ({condition})")
        panel.set(title=title, xlabel="Goal")
    axes[0].set_ylabel("Share of agents")
    shared_legend(figure)
    return figure


def _first_trials_figure(correct: pl.DataFrame) -> Figure:
    conditions = correct.partition_by("condition")
    figure, axes = panels(len(conditions), height=2.2, width=8 / len(conditions), sharey=True)
    for panel, table in zip(axes, conditions, strict=True):
        for model, of_model in enumerate(table.partition_by("model")):
            places = np.arange(len(of_model)) + 0.14 * (model - 2.5)
            panel.bar(places, of_model["mean"], 0.13, color=COLOURS[model], label=NAMES[model])
            panel.vlines(places, of_model["low"], of_model["high"], color=DARK, linewidth=0.8)
        panel.axhline(table["chance"][0], color=DARK, linestyle=":")
        panel.set_xticks(range(len(of_model)), of_model["context"] + " (" + of_model["goal"] + ")")
        panel.set(title=table["condition"][0], xlabel="Test context, and the goal that pays")
    axes[0].set_ylabel("Accuracy on the first trial")
    shared_legend(figure)
    return figure
