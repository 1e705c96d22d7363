"""What a grid-world agent is told, and the loop that runs it over one participant."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.engine.arrays import Flags, Floats, Integers, read_only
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
from cogtransfer.gridworld.grid import step

NO_GOAL = -1
PAPER_SIDE, PAPER_KEYS = 6, ("a", "s", "d", "f", "j", "k", "l", ";")
MOST_CONTEXTS = 60  # a cluster of contexts is the bits of one integer
MOST_GOALS, MOST_KEYS = 16, 64
MOST_DISTANCES = 200_000_000  # trials × goals × cells, for one participant


class Task(NamedTuple):
    """The sizes that an agent's `start` needs."""

    n_contexts: int
    n_goals: int
    n_keys: int
    capped: Flags  # set its one entry if the agent has to drop hypotheses


class Press(NamedTuple):
    """What the participant sees before pressing a key."""

    context: int  # numbered from 0, in order of first appearance
    starts_trial: bool
    cell: int
    width: int
    blocked: Integers  # [cell]: a bit for each move into a wall or the edge
    distance: Integers  # [goal, cell]: by the shortest path that avoids other goals


class Outcome(NamedTuple):
    """What the participant sees after it."""

    move: int  # the attempted one, even into a wall; NO_MOVE if the key does nothing
    goal: int  # the one reached, or NO_GOAL
    reward: float  # 1 or 0


class Session(NamedTuple):
    """One participant. The arrays go by trial, unless they say otherwise."""

    context: Integers
    start: Integers
    goal_cells: Integers  # [trial, goal]
    rewarded: Integers  # the goal that pays; NO_GOAL where a person did not find it
    blocked: Integers  # [trial, cell]
    distance: Integers  # [trial, goal, cell]
    label: Integers  # [context]: its place among the design's or the table's contexts
    mapping: Integers  # [context, key]: the move; empty for people
    presses: Integers
    reached: Integers  # NO_GOAL if it timed out
    key: Integers  # [press]
    move: Integers  # [press]
    cell: Integers  # [press]
    width: int
    max_presses: int
    n_actions: int


def describe(session: Session, record: Record) -> Task:
    return Task(len(session.label), session.goal_cells.shape[1], session.n_actions, record.capped)


def count_sittings(session: Session) -> int:
    return 1


def outcome_of(session: Session, trial: int, cell: int, move: int) -> tuple[int, Outcome]:
    """The cell that a move leads to, and what happens there."""
    cell = step(session.blocked[trial], session.width, cell, move)
    reached = NO_GOAL
    for goal in range(session.goal_cells.shape[1]):
        if session.goal_cells[trial, goal] == cell:
            reached = goal
    paid = (reached != NO_GOAL) & (reached == session.rewarded[trial])
    return cell, Outcome(move, reached, 1.0 * paid)


def loop(model: Model) -> Callable[..., float]:
    policy: Callable[..., Any] = model.policy
    learn: Callable[..., Any] = model.learn
    reveal = model.reveal

    def run_trials(
        state: Any,
        values: Any,
        session: Session,
        record: Record,
        probabilities: Floats,
        sitting: int = 0,
    ) -> float:
        parameters, likelihood, row = values[0], (0.0, 1.0), 0
        is_playing = len(record.stream) > 0
        for trial in range(len(session.context)):
            context, cell = session.context[trial], session.start[trial] + 0
            blocked, distance = (
                read_only(session.blocked[trial]),
                read_only(session.distance[trial]),
            )
            for count in range(session.max_presses if is_playing else session.presses[trial]):
                press = Press(context, count == 0, cell, session.width, blocked, distance)
                probabilities.fill(0.0)
                expect_nothing(policy(state, parameters, press, probabilities))
                if not are_probabilities(probabilities):
                    return math.nan
                if is_playing:
                    session.key[row] = draw_action(record.stream, probabilities)
                    session.move[row] = session.mapping[context, session.key[row]]
                    session.cell[row] = cell
                elif is_scored(record, row):
                    likelihood = score(record, row, probabilities, session.key[row], likelihood)
                cell, outcome = outcome_of(session, trial, cell, session.move[row])
                expect_nothing(learn(state, parameters, press, session.key[row], outcome))
                if is_playing:
                    session.presses[trial], session.reached[trial] = count + 1, outcome.goal
                if len(record.hidden) and (outcome.goal != NO_GOAL or not is_playing):
                    reveal(state, parameters, press, record.hidden[trial if is_playing else row])
                row += 1
                if outcome.goal != NO_GOAL:
                    break
        return log_of(likelihood)

    return run_trials


def finish(played: Session) -> Session:
    rows = played.presses.sum()
    return played._replace(
        presses=played.presses.copy(),
        reached=played.reached.copy(),
        key=played.key[:rows].copy(),
        move=played.move[:rows].copy(),
        cell=played.cell[:rows].copy(),
    )


def blank_session() -> Session:
    """A session of no trials, with every field of the type that compiled code expects."""
    indices, small = np.empty(0, np.int32), np.empty(0, np.int8)
    return Session(
        context=indices,
        start=indices,
        goal_cells=np.empty((0, 0), np.int32),
        rewarded=indices,
        blocked=np.empty((0, 0), np.int8),
        distance=np.empty((0, 0, 0), np.int16),
        label=indices,
        mapping=np.empty((0, 0), np.int8),
        presses=indices,
        reached=indices,
        key=small,
        move=small,
        cell=np.empty(0, np.int16),
        width=0,
        max_presses=0,
        n_actions=0,
    )
