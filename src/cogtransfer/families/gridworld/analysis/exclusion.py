"""Find who did not attend, by Gaussian mixture (Franklin & Frank, Supporting Information)."""

import warnings
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.inference.means import Estimate, sum_of_means
from cogtransfer.inference.sample import join_reasons, unfinished

Screen = Literal["accuracy", "binomial"]
Keep = Literal["attentive", "largest"]

SECOND_MEASURES = {"accuracy": "other_accuracy", "binomial": "chance_probability"}
COVARIANCES = ("spherical", "diag", "tied", "full")
MOST_CLUSTERS, FEWEST_TO_CLUSTER = 3, 6  # two people for each cluster
# Added to each variance, or people with the same perfect score would be a cluster of no width.
LEAST_VARIANCE = 1e-3


class Screening(NamedTuple):
    people: pl.DataFrame  # everyone's measures, their cluster, and any reason to exclude them
    mixtures: pl.DataFrame  # the BIC of each, best first
    closest: Estimate  # how much more often the suspects took the closest goal
    finding: str
    warnings: list[str]


def screen_people(
    trials: pl.DataFrame, n_trials: int, chance: float, screen: Screen, keep: Keep, seed: int
) -> Screening:
    people = _measure(trials, chance)
    measured = people.drop_nulls("other_accuracy")
    # Someone who was never right twice running has only their other trials to be judged by.
    points = measured.select(
        pl.col("repeat_accuracy").fill_null(pl.col("other_accuracy")), SECOND_MEASURES[screen]
    ).to_numpy()
    cluster, mixtures = _cluster(points, seed)
    measured = measured.with_columns(cluster=cluster)
    marked, finding, cautions = _mark_clusters(measured, chance, keep)
    people = people.join(
        measured.select("participant", "cluster"), "participant", "left", maintain_order="left"
    )
    suspect = pl.col("cluster").is_in(marked).fill_null(False)
    why = "in a cluster near chance" if keep == "attentive" else "outside the largest cluster"
    stopped = pl.when(pl.col("trials") < n_trials).then(unfinished(n_trials))
    reason = join_reasons(pl.when(suspect).then(pl.lit(why)), stopped)
    people = people.with_columns(reason=reason, suspect=suspect)
    closest = [people.filter(side)["closest_goal"].drop_nulls() for side in (suspect, ~suspect)]
    check = sum_of_means([closest[0].to_numpy(), -closest[1].to_numpy()])
    return Screening(people, mixtures, check, finding, cautions)


def _measure(trials: pl.DataFrame, chance: float) -> pl.DataFrame:
    """Only training counts, so that exclusion cannot depend on the effects under test."""
    training, correct = pl.col("stage") == "train", pl.col("correct")
    other = correct.filter(training & ~pl.col("after_correct"))
    people = trials.group_by("participant", "condition", maintain_order=True).agg(
        trials=pl.len(),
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
    fitted.sort(key=lambda each: each.bic(points))
    _, cluster, sizes = np.unique(
        fitted[0].predict(points), return_inverse=True, return_counts=True
    )
    rows = [(each.n_components, each.covariance_type, each.bic(points)) for each in fitted]
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    return rank[cluster] + 1, pl.DataFrame(rows, schema, orient="row")


def _mark_clusters(
    people: pl.DataFrame, chance: float, keep: Keep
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
