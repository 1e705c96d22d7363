"""What is measured in each trial of a bandit table, for people and models alike."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from cogtransfer.bandit.analysis import unchosen
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import Episode, count_open, finish
from cogtransfer.core.analysis import Curves, OwnTasks, Responses, Trials
from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.inference.behaviour.measures import stated_accuracy

STAYING = (
    "Staying was choosing the same option as on the block's last trial with the same options and "
    "cues, wherever it stood."
)
# A criterion shows in stages that often end early, and then nearly always on correct choices.
OFTEN, NEARLY_ALWAYS, STREAK = 0.25, 0.95, 3
CRITERION = (
    "its stages seem to end at a criterion, so people end on correct choices and a model on their "
    "trials need not. To compare them, simulate the design with --parameters."
)


def trials(data: Dataset[Episode], design: BanditDesign | None) -> Trials:
    right, source = _right_options(data)
    planned = None
    if design:
        planned = unchosen.from_design(data, design, right)
        if not right.any():
            right, source = planned.right, "it paid most on average in the design"
    score = partial(_score, right)
    people = score([person.episode for person in data.people])
    if not right.any():  # only the people's own choices may have been marked
        people = people._replace(correct=stated_accuracy(data)[data.answered])
        source = "the column correct said so"

    def own_tasks() -> OwnTasks:
        outcomes = unchosen.Outcomes(data, right, planned)

        def draw(seed: int) -> list[Episode]:
            by_person = zip(data.people, data.split(outcomes.draw(seed)), strict=True)
            return [finish(person.episode)._replace(outcomes=paid) for person, paid in by_person]

        doubt = CRITERION if _has_criterion(data, people.correct) else outcomes.doubt
        return OwnTasks(draw, score, outcomes.method, doubt)

    choice_set = data.joined("choice_set").astype(np.int64)
    context = choice_set + data.joined("block") * (choice_set.max(initial=0) + 1)
    is_free = np.concatenate([count_open(person.episode) > 1 for person in data.people])
    accuracy = "" if np.isnan(people.correct).all() else f"A choice was correct if {source}. "
    step = data.joined("position") + 1
    return Trials(people, context, step, is_free, accuracy + STAYING, own_tasks)


def _score(right: Flags, episodes: Sequence[Episode]) -> Responses:
    choice, wholes, reward, seen = (
        np.concatenate([getattr(episode, field) for episode in episodes])
        for field in ("choice", "wholes", "reward", "seen")
    )
    chosen = np.arange(len(choice)), choice
    correct = np.where(right.any(axis=1), right[chosen], np.nan)
    return Responses(wholes[chosen], correct, reward, seen[chosen])


def _right_options(data: Dataset[Episode]) -> tuple[Flags, str]:
    """[trial, option]: the correct ones, if the table tells, and how it does."""
    table, options, available = data.table, np.arange(data.n_actions), data.joined("available")
    number = table.labels("correct_choice").filter(data.answered).cast(pl.Int64, strict=False)
    named = (number.fill_null(0).to_numpy()[:, None] == options + 1) & available
    if named.any():
        return named, "it was the table's correct_choice"
    if table.labels("target_feature").count() and (targets := _targets(data) & available).any():
        return targets, "it had the table's target_feature"
    # Of two options, the other is correct if the chosen one is not.
    stated = stated_accuracy(data)[data.answered]
    is_taken, is_known = data.joined("choice")[:, None] == options, ~np.isnan(stated)
    if (available[is_known].sum(axis=1) > 2).any():
        return named, ""
    right = (is_taken == (stated[:, None] == 1)) & available & is_known[:, None]
    return right, "the column correct said so"


def _targets(data: Dataset[Episode]) -> Flags:
    feature = data.table.labels("target_feature").filter(data.answered)
    dimension = data.table.text("target_dimension").str.to_lowercase().filter(data.answered)
    shown = data.joined("features")
    labels, has_target = list(data.labels["feature"]), np.zeros(shown.shape[:2], np.bool_)
    for index, name in enumerate(data.labels["dimension"]):
        code = (f"{name}_" + feature).replace_strict(labels, range(len(labels)), default=None)
        code = code.cast(pl.Float64).set((dimension != name).fill_null(False), None)
        has_target |= shown[:, :, index] == code.to_numpy()[:, None]
    return has_target


def _has_criterion(data: Dataset[Episode], correct: Floats) -> bool:
    rows = unchosen.trial_keys(data).with_columns(correct=correct).drop_nans("correct")
    runs = rows.group_by("person", "block", "stage").agg(
        pl.max("position"), ends_well=pl.col("correct").tail(STREAK).sum() == STREAK
    )
    is_early = pl.col("position") < pl.max("position")
    stages = runs.group_by("stage").agg(
        has_criterion=(is_early.mean() >= OFTEN)
        & (pl.col("ends_well").filter(is_early).mean() >= NEARLY_ALWAYS)
    )
    return stages["has_criterion"].any()


CURVES = Curves("Trial in the stage", "Mean reward", trials)
