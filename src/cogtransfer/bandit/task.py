"""What a bandit model is told, and the loop that runs it over one participant."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.engine.arrays import Floats, Integers, read_only
from cogtransfer.engine.compiling import kernel
from cogtransfer.engine.model import Model
from cogtransfer.engine.randomness import draw_action
from cogtransfer.engine.record import (
    Record,
    are_probabilities,
    expect_nothing,
    is_scored,
    log_of,
    score,
)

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


class Session(NamedTuple):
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
    sittings: Integers  # [sitting + 1]: the first trial of each, and then the number of trials
    n_actions: int
    n_features: int
    n_wholes: int
    n_stages: int


def describe(session: Session, record: Record) -> Task:
    n_trials, n_options, n_dimensions = session.features.shape
    return Task(
        n_trials, n_options, n_dimensions, session.n_features, session.n_wholes, session.n_stages
    )


def count_sittings(session: Session) -> int:
    return len(session.sittings) - 1


def trial_at(session: Session, index: int) -> Trial:
    after = min(index + 1, len(session.block) - 1)
    ends_block = (after == index) | (session.block[after] != session.block[index])
    ends_stage = ends_block | (session.stage[after] != session.stage[index])
    features, wholes = read_only(session.features[index]), read_only(session.wholes[index])
    return Trial(features, wholes, session.stage[index], ends_stage, ends_block)


def loop(model: Model) -> Callable[..., float]:
    policy: Callable[..., Any] = model.policy
    learn: Callable[..., Any] = model.learn
    reveal, always_ask = model.reveal, not model.fast

    def run_trials(
        state: Any,
        values: Any,
        session: Session,
        record: Record,
        probabilities: Floats,
        sitting: int = 0,
    ) -> float:
        parameters, likelihood = values[0], (0.0, 1.0)
        for index in range(session.sittings[sitting], session.sittings[sitting + 1]):
            trial = trial_at(session, index)
            scored = is_scored(record, index)
            if scored or always_ask:
                probabilities.fill(0.0)
                expect_nothing(policy(state, parameters, trial, probabilities))
                if not are_probabilities(probabilities):
                    return math.nan
            if len(record.stream):
                session.choice[index] = draw_action(record.stream, probabilities)
                session.reward[index] = session.outcomes[index, session.choice[index]]
            choice = session.choice[index]
            if scored:
                likelihood = score(record, index, probabilities, choice, likelihood)
            if len(record.hidden):
                reveal(state, parameters, trial, record.hidden[index])
            expect_nothing(learn(state, parameters, trial, choice, session.reward[index]))
        return log_of(likelihood)

    return run_trials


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


def finish(session: Session) -> Session:
    return session._replace(choice=session.choice.copy(), reward=session.reward.copy())


def blank_session() -> Session:
    """A session of no trials, with every field of the type that compiled code expects."""
    indices, table = np.empty(0, np.int32), np.empty((0, 0), np.int32)
    return Session(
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
        sittings=np.zeros(1, np.int64),
        n_actions=0,
        n_features=0,
        n_wholes=0,
        n_stages=0,
    )
