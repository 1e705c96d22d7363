"""What a bandit model is told, and the rule of a trial."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers, read_only
from cogtransfer.core.compiling import kernel
from cogtransfer.core.record import Record
from cogtransfer.core.stepping import Place, Rule, next_trial

NOT_SHOWN = -1
MOST_OPTIONS, MOST_DIMENSIONS, MOST_FEATURES, MOST_STAGES = 64, 32, 4096, 64
LARGEST_REWARD = 1e100


class Task(NamedTuple):
    """The sizes that a model's `start` needs."""

    n_trials: int
    n_options: int
    n_dimensions: int
    n_features: int  # over all dimensions
    n_wholes: int  # distinct combinations of features
    n_stages: int


class Trial(NamedTuple):
    """What the participant sees."""

    features: Integers  # [option, dimension]: an index among all features, or NOT_SHOWN
    wholes: Integers  # [option]: an index among the distinct combinations
    stage: int
    ends_stage: bool
    ends_block: bool  # after learning from this trial, a model starts its values again


class Episode(NamedTuple):
    """One participant's trials, without the missed ones."""

    features: Integers  # [trial, option, dimension]
    wholes: Integers  # [trial, option]
    block: Integers
    stage: Integers
    position: Integers  # within the stage, from 0, counting missed trials
    length: Integers  # of the stage
    choice: Integers  # from 0
    reward: Floats
    outcomes: Floats  # [trial, option]: what each would pay; empty for people
    expected: Floats  # [trial, option]: empty for people
    targets: Integers  # [block, dimension]: the rewarded feature or NOT_SHOWN; empty for people
    session_ends: Integers
    n_actions: int
    n_features: int
    n_wholes: int
    n_stages: int


def describe(episode: Episode, record: Record) -> Task:
    n_trials, n_options, n_dimensions = episode.features.shape
    return Task(
        n_trials, n_options, n_dimensions, episode.n_features, episode.n_wholes, episode.n_stages
    )


def observe(episode: Episode, place: Place) -> Trial:
    index, block, stage = place.trial, episode.block, episode.stage
    after = min(index + 1, len(block) - 1)
    ends_block = (after == index) | (block[after] != block[index])
    ends_stage = ends_block | (stage[after] != stage[index])
    features, wholes = read_only(episode.features[index]), read_only(episode.wholes[index])
    return Trial(features, wholes, stage[index], ends_stage, ends_block)


def act(episode: Episode, place: Place, choice: int) -> None:
    episode.choice[place.trial] = choice
    episode.reward[place.trial] = episode.outcomes[place.trial, choice]


def advance(episode: Episode, place: Place) -> tuple[int, float, Place]:
    return episode.choice[place.trial], episode.reward[place.trial], next_trial(place)


RULE = Rule(describe, observe, act, advance)


@kernel
def number_wholes(features: Integers) -> tuple[Integers, int]:
    """Number the distinct combinations of features, in order of appearance."""
    n_trials, n_options, n_dimensions = features.shape
    rows = features.reshape(n_trials * n_options, n_dimensions)
    wholes = np.empty(len(rows), np.int32)
    first_row = np.full(2 * len(rows) + 1, -1, np.int32)  # a hash table
    count = 0
    for row in range(len(rows)):
        code = 0
        for dimension in range(n_dimensions):
            code = ((code + rows[row, dimension] + 2) * 2654435761) & 0x7FFFFFFF
        slot = (code * len(first_row)) >> 31
        while first_row[slot] >= 0 and not _same_row(rows, first_row[slot], row):
            slot = (slot + 1) % len(first_row)
        if first_row[slot] < 0:
            first_row[slot], wholes[row] = row, count
            count += 1
        wholes[row] = wholes[first_row[slot]]
    return wholes.reshape(n_trials, n_options), count


def _same_row(rows: Integers, first: int, second: int) -> bool:
    same = True
    for column in range(rows.shape[1]):
        same &= rows[first, column] == rows[second, column]
    return same


def scale_rewards(episode: Episode, factor: float) -> Episode:
    """Rounded, so that the same rewards come out of any unit to the last bit."""
    return episode._replace(reward=(episode.reward * factor).round(10))


def finish(episode: Episode) -> Episode:
    return episode._replace(choice=episode.choice.copy(), reward=episode.reward.copy())


def blank_episode() -> Episode:
    """An episode of no trials, with every field of the type that compiled code expects."""
    indices, table = np.empty(0, np.int32), np.empty((0, 0), np.int32)
    return Episode(
        features=np.empty((0, 0, 0), np.int32),
        wholes=table,
        block=indices,
        stage=indices,
        position=indices,
        length=indices,
        choice=indices,
        reward=np.empty(0),
        outcomes=np.empty((0, 0)),
        expected=np.empty((0, 0)),
        targets=table,
        session_ends=np.empty(0, np.int64),
        n_actions=0,
        n_features=0,
        n_wholes=0,
        n_stages=0,
    )
