"""The measures of each trial: staying, the first choice, and the end. NaN does not count."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.multistep.analysis.walks import Walks
from cogtransfer.multistep.task import UNKNOWN
from cogtransfer.plugin import Floats, Integers

STAYING = {
    f"stay_after_{transition}_{result}": (result, transition)
    for result in ("win", "loss")
    for transition in ("common", "rare")
}
AS_LEARNED, ENDS_IN = "first_choice_as_learned", "test_ends_in_"
METHOD = (
    "A trial's reward was the sum over its steps, and a trial with a miss at any step had none. "
    "Staying was repeating the first choice of the last trial with the same start and prices. By "
    "transition, it was over successive whole trials, and a win was a reward above the person's "
    "mean. A first step's transition was common if it was that action's likeliest, by the counts "
    "of everyone in the condition, after matching up any actions that were counterbalanced and "
    "keeping apart any stages that clearly differed. With several stages, the last was the test, "
    "and a first choice was as learned if it had paid that person most, on average, in the first. "
    "The first half of that stage was not counted. A share that was 0 or 1 in every person had "
    "Clopper and Pearson's interval."
)


def staying(walks: Walks, usual: Integers, result: str, transition: str | None) -> Floats:
    """Whether a trial repeats the first choice of the one before it, if that went so.

    Both must be whole, with no missed trial between. `usual` has the state that each trial's first
    choice commonly leads to.
    """
    context, misses = walks.context, walks.follows_miss.cumsum()
    order, is_whole = np.argsort(context, kind="stable"), (walks.end != UNKNOWN) & walks.is_free
    before, now = order[:-1], order[1:]
    counts = (context[before] == context[now]) & (misses[before] == misses[now])
    counts &= is_whole[before] & is_whole[now] & (_wins(walks)[before] == (result == "win"))
    if transition:
        is_common = walks.first_reached == usual
        counts &= ((usual != UNKNOWN) & (is_common == (transition == "common")))[before]
    stayed = np.full(len(context), np.nan)
    stayed[now[counts]] = (walks.first_choice[now] == walks.first_choice[before])[counts]
    return stayed


def _wins(walks: Walks) -> Floats:
    """1 above the person's mean, and else 0. If their reward never changed, 1 above 0."""
    shown = walks.shown
    known = ~np.isnan(shown)
    person, rewards = walks.person[known], shown[known]
    mean = np.bincount(person, rewards)[person] / np.bincount(person)[person]
    varies = np.bincount(person, np.abs(rewards - mean) > 1e-9 * np.abs(mean))[person] > 0
    wins = np.full(len(shown), np.nan)
    wins[known] = rewards > np.where(varies, mean, 0)
    return wins


def as_learned(walks: Walks, test: int) -> Floats:
    """Whether a first choice is the one that paid best in stage 0, at the starts of the `test`.

    The first half of stage 0 does not count, since people were still learning which that was.
    """
    names = "person", "start", "stage", "first_choice", "shown"
    trials = pl.DataFrame({name: getattr(walks, name) for name in names}).fill_nan(None)
    place, paid = ["person", "start"], pl.col("shown")
    best = (
        trials.filter(stage=0)
        .group_by(*place, best="first_choice")
        .agg(paid.mean())
        .filter(paid == paid.max().over(place))
        .unique(place, keep="none")  # a tie has no best
    )
    learned = trials.join(best, place, "left", maintain_order="left")["best"].to_numpy()
    is_tested = np.isin(walks.start, walks.start[walks.stage == test]) & walks.is_free
    is_early = (pl.col("stage") == 0) & (2 * pl.int_range(pl.len()) < pl.len() - 1)
    is_tested &= ~trials.select(is_early.over("person", "stage")).to_series().to_numpy()
    return np.where(is_tested & ~np.isnan(learned), walks.first_choice == learned, np.nan)


def ends_in(walks: Walks, test: int, states: Sequence[str], ends: Integers) -> dict[str, Floats]:
    """Whether a whole trial of the `test` stage ends in each of the `ends`."""
    counts = (walks.stage == test) & (walks.end != UNKNOWN)
    return {ENDS_IN + states[end]: np.where(counts, walks.end == end, np.nan) for end in ends}
