"""Comparisons between experiments (Franklin & Frank, Figures 10 and S4)."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.analysis import Analysis
from cogtransfer.core.arrays import Floats
from cogtransfer.gridworld.analysis.scoring import normalised_mutual_information
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.inference.means import ESTIMATE_SCHEMA, sum_of_means
from cogtransfer.inference.regression.summary import summarise
from cogtransfer.inference.wording import interval, p_value

INTERCEPT = "intercept of learning"
SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["measure", "first", "second"], pl.String),
    **ESTIMATE_SCHEMA,
    "p_above": pl.Float64,
}


class ComparedExperiment(NamedTuple):
    """What the comparison needs of one analysis. The trials are of those who were kept."""

    design: GridDesign
    training: pl.DataFrame
    test: pl.DataFrame
    intercept: Floats | None  # draws of the group's intercept in the regression of accuracy

    def accuracies(self) -> dict[str, Floats]:
        """Each participant's, by measure."""
        measures = {
            "accuracy in training": self.training,
            "accuracy at the end of training": self.training.filter(remaining=0),
            "accuracy in the test": self.test,
        }
        means = {
            name: trials.group_by("participant", maintain_order=True).agg(pl.mean("correct"))
            for name, trials in measures.items()
        }
        return {name: people["correct"].to_numpy() for name, people in means.items()}


def compare(analyses: Mapping[str, Analysis], seed: int) -> Analysis:
    experiments = {name: analysis.details for name, analysis in analyses.items()}
    designs = pl.DataFrame(
        {
            "experiment": name,
            "design": experiment.design.name,
            "participants": (~analyses[name].tables["participants"]["dropped"]).sum(),
            "chance": 1 / len(experiment.design.goals),
            "mutual_information": normalised_mutual_information(experiment.design),
        }
        for name, experiment in experiments.items()
    ).fill_nan(None)
    table = pl.DataFrame(list(differences(experiments, seed)), SCHEMA)
    findings = [
        f"{row['first']} minus {row['second']}, {row['measure']}: {welch(row)}."
        for row in table.filter(measure="accuracy in training").drop_nulls("p").rows(named=True)
    ]
    if designs["chance"].n_unique() > 1:
        findings.append("The experiments differ in chance, which those comparisons leave in.")
    tables = {"experiments": designs, "differences": table}

    def draw() -> Any:
        from cogtransfer.gridworld.analysis.report import comparison_report

        return comparison_report(
            tables, {name: analysis.tables for name, analysis in analyses.items()}
        )

    method = (
        "Each pair of experiments was compared by Welch's t tests of participants' accuracy, with "
        "no correction for the number of pairs, nor for different levels of chance."
    )
    return Analysis(findings, tables, [], draw, methods={"Comparing experiments": method})


def welch(row: Mapping[str, Any]) -> str:
    test = f"t({row['df']:.1f}) = {row['t']:.1f}".replace("-", "−")
    return f"{interval(row)} (Welch's {test}, {p_value(row['p'])})"


def differences(
    experiments: Mapping[str, ComparedExperiment], seed: int
) -> Iterator[dict[str, Any]]:
    """The first minus the second of each pair, whose participants are taken to be other people."""
    random = np.random.default_rng(seed)
    for (name, first), (other, second) in combinations(experiments.items(), 2):
        pair, second_scores = {"first": name, "second": other}, second.accuracies()
        for measure, first_scores in first.accuracies().items():
            yield (
                pair
                | {"measure": measure}
                | sum_of_means([first_scores, -second_scores[measure]])._asdict()
            )
        if first.intercept is None or second.intercept is None:
            yield pair | {"measure": INTERCEPT, "note": "It needs both regressions of learning."}
            continue
        # Both were sampled with the same seeds, so draws in the same place are not independent.
        drawn = first.intercept.ravel() - random.permutation(second.intercept.ravel())
        yield pair | {"measure": INTERCEPT} | summarise(drawn)
