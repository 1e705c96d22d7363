"""Scores of grid-world participants and designs."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.gridworld.design.design_file import Context, GridDesign
from cogtransfer.gridworld.task import NO_GOAL, Episode

ALL = "(all)"


def correct(episode: Episode) -> Flags:
    """For each trial, whether it ended at the goal that pays."""
    return np.asarray((episode.reached == episode.rewarded) & (episode.reached != NO_GOAL))


@kernel
def visits(context: Integers) -> Integers:
    """Each trial's count of visits to its context, from 1."""
    seen, visit = np.zeros(len(context), np.int64), np.empty(len(context), np.int64)
    for trial in range(len(context)):
        seen[context[trial]] += 1
        visit[trial] = seen[context[trial]]
    return visit


@kernel
def _accuracy(context: Integers, label: Integers, won: Flags, scored: int, size: int) -> Floats:
    counts, wins, visit = np.zeros(size), np.zeros(size), visits(context)
    for trial in range(len(context)):
        if visit[trial] <= scored:
            counts[label[context[trial]]] += 1
            wins[label[context[trial]]] += won[trial]
    return wins / counts


def measure(design: GridDesign, condition: str, played: Episode) -> Floats:
    """Accuracy in each of the design's contexts, over its scored visits."""
    scored = design.scored_visits or len(played.context)
    return _accuracy(played.context, played.label, correct(played), scored, len(design.contexts))


def chance(design: GridDesign, condition: str, seeds: range) -> Floats:
    """Goals are shuffled over their places, so a random choice is any of them alike."""
    return np.full((len(seeds), len(design.contexts)), 1 / len(design.goals))


def goal_popularity(design: GridDesign) -> pl.DataFrame:
    """In how many training contexts each goal pays: with each mapping, and with ALL of them."""
    rows = []
    for condition in design.condition_names:
        trained = _trained(design, condition)
        for mapping in [*design.mappings, ALL]:
            paying = Counter(
                context.goal for context in trained if mapping in (context.mapping, ALL)
            )
            rows += [(condition, mapping, goal, paying[goal]) for goal in design.goals]
    table = pl.DataFrame(rows, ["condition", "mapping", "goal", "contexts"], orient="row")
    share = pl.col("contexts") / pl.sum("contexts").over("condition", "mapping")
    return table.with_columns(share=share.fill_nan(None))


def normalised_mutual_information(design: GridDesign) -> float:
    """1 − H(goal | mapping) / H(goal) in training (Eqs. 17 to 19), as a mean over conditions."""

    def entropy(goals: Iterable[str]) -> float:
        counts = np.array(list(Counter(goals).values()))
        return float(-(counts / counts.sum() * np.log2(counts / counts.sum())).sum())

    def information(trained: list[Context]) -> float:
        names = sorted({context.mapping for context in trained})
        overall = entropy(context.goal for context in trained)
        given = [
            entropy(context.goal for context in trained if context.mapping == name)
            for name in names
        ]
        return 1 - float(np.mean(given)) / overall if overall else float("nan")

    return float(np.mean([information(_trained(design, name)) for name in design.condition_names]))


def _trained(design: GridDesign, condition: str) -> list[Context]:
    contexts = design.contexts_in(condition)
    return [context for name, context in contexts.items() if design.context_stages[name] == "train"]


def cosine(first: Floats, second: Floats) -> Floats:
    """How alike two patterns of contrasts are in direction, along the last axis."""
    lengths = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return np.asarray((first * second).sum(axis=-1) / lengths)
