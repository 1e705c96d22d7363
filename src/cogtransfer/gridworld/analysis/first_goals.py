"""Which goal is tried first in a new context (Franklin & Frank, Eq. 15)."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.gridworld.analysis.scoring import ALL, goal_popularity
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.inference.regression.mixed_effects import FEWEST_PARTICIPANTS
from cogtransfer.inference.regression.summary import summarise

DRAWS = 20_000  # from a Dirichlet posterior, for about two decimals in an interval
SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["condition", "contexts", "goal"], pl.String),
    **dict.fromkeys(["mean", "low", "high", "p_above", "chance"], pl.Float64),
    "choices": pl.Int64,
    "pays": pl.Boolean,  # for a single context: its row of the goal that pays measures transfer
}


def first_goals(design: GridDesign, trials: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each goal's chance of being tried first, and the lead of training's most popular goal."""
    random, rows = np.random.default_rng(seed), []
    firsts = trials.filter(pl.col("visit") == 1, pl.col("goal").is_not_null())
    chosen = [pl.col("goal").str.to_lowercase() == goal.lower() for goal in design.goals]
    for condition in design.condition_names:
        top, *rivals = _by_popularity(design, condition)[:3]
        lead = f"{design.goals[top]}>{'+'.join(design.goals[rival] for rival in rivals)}"
        for label, contexts in _groups(design, condition):
            people = (
                firsts.filter(pl.col("condition") == condition, pl.col("context").is_in(contexts))
                .group_by("participant", maintain_order=True)
                .agg(is_goal.sum().alias(f"goal {index}") for index, is_goal in enumerate(chosen))
            )
            if len(people) < FEWEST_PARTICIPANTS:
                continue
            counts = people.drop("participant").to_numpy().astype(np.float64)
            shares = random.dirichlet(1 + counts.sum(axis=0) / design_effect(counts), DRAWS)
            drawn = [
                *zip(design.goals, shares.T, [1 / len(design.goals)] * len(chosen), strict=True),
                (lead, shares[:, top] - shares[:, rivals].mean(axis=1), 0),
            ]
            single = design.contexts_in(condition)[label] if contexts == [label] else None
            for goal, draws, null in drawn:
                found = *summarise(draws, null).values(), null, int(counts.sum())
                rows.append((condition, label, goal, *found, single and goal == single.goal))
    return pl.DataFrame(rows, SCHEMA, orient="row")


def design_effect(counts: Floats) -> float:
    """How many choices are worth one independent choice, since a person may favour a goal.

    It is Pearson's dispersion of the [person, goal] counts, and at least 1.
    """
    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    if counts.shape[1] == 1:
        return float(counts.mean())
    freedom = len(counts) * (counts.shape[1] - 1)
    return max(1.0, float((np.square(counts - expected) / expected).sum() / freedom))


def _by_popularity(design: GridDesign, condition: str) -> list[int]:
    """The goals, from the one that pays in most training contexts. Ties keep the design's order."""
    paying = goal_popularity(design).filter(condition=condition, mapping=ALL)["contexts"]
    return sorted(range(len(design.goals)), key=lambda goal: -paying[goal])


def _groups(design: GridDesign, condition: str) -> Iterator[tuple[str, list[str]]]:
    """All the test contexts, those of each mapping, and each alone."""
    contexts = design.contexts_in(condition)
    new = [name for name in contexts if design.context_stages[name] == "test"]
    yield "all", new
    for mapping in design.mappings:
        yield f"mapping {mapping}", [name for name in new if contexts[name].mapping == mapping]
    yield from ((name, [name]) for name in new)
