"""What makes a bandit table doubtful, beyond what is checked for every family."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from cogtransfer.bandit.table.feedback import SAME_OUTCOME, read_flags, read_outcomes
from cogtransfer.bandit.table.options import stated_arms
from cogtransfer.bandit.task import NONE, Episode
from cogtransfer.core.checks.check_table import FEWEST_REPEATS
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.family import Doubt, TableCheck
from cogtransfer.study.feedback import read_shown
from cogtransfer.study.rewards import missing_codes

RARE = 10  # a stray key is pressed less often than the usual arm by at least this factor


def responses(data: Dataset[Episode]) -> pl.DataFrame:
    """The choices that were free, and the rewards that were shown."""
    is_forced = read_flags(data.table, "forced").fill_null(False)
    return data.frame.select(
        choice=pl.when(~is_forced).then("choice"),
        reward=pl.when(pl.Series(read_shown(data.table) != NONE)).then("reward"),
    )


def is_confirmed(data: Dataset[Episode]) -> bool:
    """Whether each reward is the chosen option's outcome, as in `simulate` and `export`."""
    paid = data.frame["reward"].is_not_null()
    choice, reward = (data.frame[name].filter(paid).to_numpy() for name in ("choice", "reward"))
    outcomes = read_outcomes(data.table, data.n_actions)[paid.to_numpy()]
    chosen = outcomes[np.arange(len(choice)), choice - 1]
    return len(choice) > 0 and np.allclose(chosen, reward, rtol=SAME_OUTCOME, atol=0)


def doubts(data: Dataset[Episode]) -> Iterator[Doubt]:
    yield from _one_trial_blocks(data.frame)
    yield from _identical_options(data)
    if (is_code := missing_codes(data.frame["reward"].to_numpy())).any():
        problem = "this looks like a code for a missing value. Empty that row's choice and reward."
        yield Doubt(is_code, problem, "reward")
    if data.labels["dimension"] == ["arm"] and "option1_arm" not in data.table:
        yield from _stray_arms(data)


def _one_trial_blocks(frame: pl.DataFrame) -> Iterator[Doubt]:
    people = frame.group_by("participant").agg(
        repeats=pl.len() - 1, is_split=pl.n_unique("block_index") == pl.len()
    )
    is_everyone = pl.col("is_split").all() & (pl.sum("repeats") >= FEWEST_REPEATS)
    split = people.filter("is_split", is_everyone | (pl.col("repeats") >= FEWEST_REPEATS))
    if len(split):
        yield Doubt(
            frame["participant"].is_in(split["participant"].to_list()).to_numpy(),
            "every block has one trial. A block is a new problem, so no model could learn. Give "
            "the trials of one problem the same block, and number them in trial.",
            "block",
        )


def _identical_options(data: Dataset[Episode]) -> Iterator[Doubt]:
    wholes = [person.episode.wholes for person in data.people]
    if sum(map(len, wholes)) > FEWEST_REPEATS and all(
        (rows == rows[:, :1]).all() for rows in wholes
    ):
        yield Doubt(
            data.frame["choice"].is_not_null().to_numpy(),
            "the options of each trial have the same features, so no model can tell them apart. "
            "Check the option columns. What is shown with the whole trial goes in cue_<dimension>.",
        )


def _stray_arms(data: Dataset[Episode]) -> Iterator[Doubt]:
    """An arm that is known only from the choices may be a slip of the hand, or a code for a miss.

    It would lower everyone's chance level.
    """
    table, frame = data.table, data.frame
    if table.integers("n_options").count():
        return
    stated, choice = stated_arms(table), frame["choice"].fill_null(0).to_numpy()
    counts = np.bincount(choice, minlength=data.n_actions + 1)
    remedy = "If it marks a missed trial, empty its choice and reward."
    for arm in range(2, data.n_actions):
        if not counts[arm] and arm not in stated:
            problem = f"nobody chose option {arm}, so this may not be an option. {remedy}"
            yield Doubt(choice > arm, problem, "choice")
    for arm in range(max([2, *stated]) + 1, data.n_actions + 1):
        usual = counts[1:arm].mean()
        if RARE * counts[arm:].max() < usual:
            reason = f"it is {counts[arm:].sum():,} of {counts[1:].sum():,} choices"
        elif counts[arm:].max() < usual and _pays_like_a_miss(frame, arm):
            reason = "it always has the same reward, which is below any other"
        else:
            continue
        problem = f"this may not be an option, since {reason}. {remedy}"
        yield Doubt(choice >= arm, problem, "choice")


def _pays_like_a_miss(frame: pl.DataFrame, arm: int) -> bool:
    """Whether `arm` pays one amount, below all others. A safe option's lies among them."""
    paid = frame.filter(choice=arm)["reward"].drop_nulls().unique().to_numpy()
    others = frame.filter(pl.col("choice") < arm)["reward"].drop_nulls().to_numpy()
    return len(paid) == 1 and len(others) > FEWEST_REPEATS and bool((others > paid).all())


TABLE_CHECK = TableCheck(responses, doubts, is_confirmed)
