"""Find who did not attend, by Gaussian mixture (Franklin & Frank, Supporting Information)."""

import warnings
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.inference.means import ESTIMATE_SCHEMA, sum_of_means
from cogtransfer.study.analysis.interface import Study
from cogtransfer.study.exclusions import join_reasons, unfinished
from cogtransfer.study.missed_trials import attendance

SECOND_MEASURES = {"accuracy": "other_accuracy", "binomial": "chance_probability"}
COVARIANCES = ("spherical", "diag", "tied", "full")
MOST_CLUSTERS, FEWEST_TO_CLUSTER = 3, 6  # two people for each cluster
# Added to each variance, or people with the same perfect score would be a cluster of no width.
LEAST_VARIANCE = 1e-3
CHECKS = {
    "closest_goal": "share of training trials that ended at a closest goal",
    "difficulty": "rated difficulty",
    "instructions_ms": "milliseconds on the instructions",
}
TEST_SCHEMA: dict[str, type[pl.DataType]] = {
    "measure": pl.String,
    **dict.fromkeys(["marked", "rest"], pl.Int64),
    **dict.fromkeys(["marked_mean", "rest_mean", "cohens_d"], pl.Float64),
    **ESTIMATE_SCHEMA,
}


class Screening(NamedTuple):
    people: pl.DataFrame  # everyone's measures, their cluster, and any reason to exclude them
    mixtures: pl.DataFrame  # the BIC of each, best first
    tests: pl.DataFrame  # those whom the mixture marks, against the rest of those in it
    finding: str
    warnings: list[str]


def screen_people(study: Study, trials: pl.DataFrame, answers: pl.DataFrame) -> Screening:
    chance = 1 / len(study.design.goals)
    screen, keep = study.options["screen"], study.options["keep"]
    people = _attendance(study, trials).join(
        _measure(trials, chance), "participant", "left", maintain_order="left"
    )
    people = people.hstack(answers)
    # As in the paper, note-takers go first, so their scores do not shape the clusters.
    measured = people.filter(~study.note_taking.marked, ~pl.col("left_at_once"))
    measured = measured.drop_nulls("other_accuracy")
    # Someone who was never right twice running has only their other trials to be judged by.
    points = measured.select(
        pl.col("repeat_accuracy").fill_null(pl.col("other_accuracy")), SECOND_MEASURES[screen]
    ).to_numpy()
    cluster, mixtures = _cluster(points, study.seed)
    measured = measured.with_columns(cluster=cluster)
    marked, finding, cautions = _mark_clusters(measured, chance, keep)
    people = people.join(
        measured.select("participant", "cluster"), "participant", "left", maintain_order="left"
    )
    suspect = pl.col("cluster").is_in(marked).fill_null(False)
    why = "in a cluster near chance" if keep == "attentive" else "outside the largest cluster"
    reason = join_reasons(pl.when(suspect).then(pl.lit(why)), pl.col("reason"))
    people = people.with_columns(reason=reason, suspect=suspect)
    people = people.select(pl.exclude(answers.columns), *answers.columns)
    if study.note_taking.marked.any():
        finding += " Note-takers are left out of it."
    return Screening(people, mixtures, _checks(people.drop_nulls("cluster")), finding, cautions)


def _attendance(study: Study, trials: pl.DataFrame) -> pl.DataFrame:
    """A trial is missed if it has no rows, or reached no goal.

    Someone `left_at_once` if they stopped before any context came again, and others went on.
    """
    planned = study.design.n_trials
    rowless = attendance(study.design, study.data)["missed"]
    people = trials.group_by("participant", "condition", maintain_order=True).agg(
        trials=pl.len(),
        missed=pl.col("goal").null_count(),
        left_at_once=(pl.max("visit") == 1) & (pl.len() < planned),
    )
    people = people.with_columns(
        pl.col("trials", "missed") + rowless, pl.col("left_at_once") & ~pl.all("left_at_once")
    )
    return people.with_columns(reason=pl.when(pl.col("trials") < planned).then(unfinished(planned)))


def _checks(people: pl.DataFrame) -> pl.DataFrame:
    """Welch's test of the marked minus the rest, in what the mixture did not see (Figure S1)."""
    rows = []
    for name in CHECKS:
        groups = [people.filter(suspect=side)[name].drop_nulls() for side in (True, False)]
        marked, rest = (group.to_numpy() for group in groups)
        test, size = sum_of_means([marked, -rest]), None
        if test.t is not None:
            squares = len(marked) * marked.var() + len(rest) * rest.var()  # for the pooled SD
            size = test.mean / np.sqrt(squares / (test.participants - 2))
        if not people[name].count():
            test = test._replace(note=f"Nobody has a value of {name}.")
        elif not people["suspect"].any():
            test = test._replace(note="The mixture marks nobody.")
        rows.append((name, *map(len, groups), *(group.mean() for group in groups), size, *test))
    return pl.DataFrame(rows, TEST_SCHEMA, orient="row").drop("participants")


def _measure(trials: pl.DataFrame, chance: float) -> pl.DataFrame:
    """Only training counts, so that exclusion cannot depend on the effects under test."""
    training, correct = pl.col("stage") == "train", pl.col("correct")
    other = correct.filter(training & ~pl.col("after_correct"))
    people = trials.group_by("participant", maintain_order=True).agg(
        training_accuracy=correct.filter(training).mean(),
        repeat_accuracy=correct.filter(training & pl.col("after_correct")).mean(),
        other_accuracy=other.mean(),
        closest_goal=pl.col("closest").filter(training).mean(),
        wins=other.sum().cast(pl.Int64),
        tries=other.len(),
    )
    tail = stats.binom.sf(people["wins"].to_numpy() - 1, people["tries"].to_numpy(), chance)
    probability = pl.when(pl.col("tries") > 0).then(pl.Series(tail))
    return people.with_columns(chance_probability=probability).drop("wins", "tries")


def _cluster(points: Floats, seed: int) -> tuple[Integers, pl.DataFrame]:
    """Each point's cluster, numbered from 1 by size, under the mixture with the lowest BIC."""
    schema = {"components": pl.Int64, "covariance": pl.String, "bic": pl.Float64}
    if len(points) < FEWEST_TO_CLUSTER:
        return np.ones(len(points), np.int64), pl.DataFrame(schema=schema)
    most = min(MOST_CLUSTERS, len(np.unique(points, axis=0)))
    state = int(np.random.SeedSequence(seed).generate_state(1)[0])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = [
            GaussianMixture(
                count,
                covariance_type=kind,
                reg_covar=LEAST_VARIANCE,
                n_init=1 if count == 1 else 5,
                init_params="k-means++",
                random_state=state,
            ).fit(points)
            for count, kind in product(range(1, most + 1), COVARIANCES)
        ]
    fitted.sort(key=lambda mixture: mixture.bic(points))
    _, cluster, sizes = np.unique(
        fitted[0].predict(points), return_inverse=True, return_counts=True
    )
    rows = [
        (mixture.n_components, mixture.covariance_type, mixture.bic(points)) for mixture in fitted
    ]
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    return rank[cluster] + 1, pl.DataFrame(rows, schema, orient="row")


def _mark_clusters(
    people: pl.DataFrame, chance: float, keep: str
) -> tuple[list[int], str, list[str]]:
    """The clusters that would go, a sentence on them, and warnings."""
    if len(people) < FEWEST_TO_CLUSTER:
        return [], f"The mixture needs {FEWEST_TO_CLUSTER} participants with training trials.", []
    clusters = people.group_by("cluster").agg(
        size=pl.len(),
        lead=pl.mean("training_accuracy") - chance,
        learned=pl.median("chance_probability") < 0.05,
    )
    clusters, cautions = clusters.sort("cluster"), []
    learners, others = clusters.filter("learned"), clusters[1:]
    if not clusters["learned"][0]:
        cautions.append(
            "Most of the largest cluster did not beat chance in training, one by one. Look at "
            "participants.csv before trusting any exclusion."
        )
    # Attentive people alone often split into good and very good, so being apart is not enough.
    near_chance = clusters.filter(
        pl.col("lead") < (learners["lead"][0] / 2 if len(learners) else -1)
    )
    marked = near_chance if keep == "attentive" else others
    able = others.join(near_chance, "cluster", "anti")["size"].sum() if len(learners) else 0
    found = f"{len(clusters)} clusters" if len(clusters) > 1 else "1 cluster"
    n_marked = marked["size"].sum()
    finding = f"The mixture finds {found}, and marks {n_marked} of {len(people)} participants."
    if able and keep == "attentive":
        finding += (
            f" Another {able} are outside the largest cluster but well above chance; the paper's "
            "rule (--keep largest) would mark them too."
        )
    elif able:
        cautions.append(
            f"--keep largest marks {able} participants whose cluster is well above chance. A "
            "mixture can split attentive people, so this is no sign that they were guessing."
        )
    return marked["cluster"].to_list(), finding, cautions
