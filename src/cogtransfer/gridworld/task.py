"""What a grid-world agent sees, one participant's trials, and the rule of a trial."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats, Integers, read_only
from cogtransfer.core.engine.record import Record
from cogtransfer.core.rule import Options, Place, Rule, actions_are_options, next_trial, same_trial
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
    inputs: Floats = np.empty(0)  # the columns that the agent names, from the trial's first row


class Outcome(NamedTuple):
    """What the participant sees after it."""

    move: int  # the attempted one, even into a wall; NO_MOVE if the key does nothing
    goal: int  # the one reached, or NO_GOAL
    reward: float  # 1 or 0


class Episode(NamedTuple):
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
    inputs: Floats  # [trial, input]
    session_ends: Integers  # only one, since agents carry what they learned through sessions
    width: int
    max_presses: int  # 0 for people, whose trials end where their presses do
    n_actions: int


def describe(episode: Episode, record: Record) -> Task:
    return Task(len(episode.label), episode.goal_cells.shape[1], episode.n_actions, record.capped)


def cell_at(episode: Episode, place: Place) -> int:
    # Adding 0 widens the stored integer to the type of a position.
    return episode.start[place.trial] + 0 if place.step == 0 else place.position


def walk(episode: Episode, place: Place, move: int) -> tuple[int, int]:
    """The cell that a move leads to, and the goal there or NO_GOAL."""
    cell = step(episode.blocked[place.trial], episode.width, cell_at(episode, place), move)
    reached = NO_GOAL
    for goal in range(episode.goal_cells.shape[1]):
        if episode.goal_cells[place.trial, goal] == cell:
            reached = goal
    return cell, reached


def observe(episode: Episode, place: Place) -> Press:
    trial, cell = place.trial, cell_at(episode, place)
    blocked, distance = read_only(episode.blocked[trial]), read_only(episode.distance[trial])
    context, inputs = episode.context[trial], read_only(episode.inputs[trial])
    return Press(context, place.step == 0, cell, episode.width, blocked, distance, inputs)


def act(episode: Episode, place: Place, key: int) -> None:
    """Record the press, and where it led."""
    move = episode.mapping[episode.context[place.trial], key]
    episode.key[place.row], episode.move[place.row] = key, move
    episode.cell[place.row] = cell_at(episode, place)
    episode.presses[place.trial] = place.step + 1
    episode.reached[place.trial] = walk(episode, place, move)[1]


def advance(episode: Episode, place: Place) -> tuple[int, Outcome, Place]:
    """A trial ends at any goal, or at the last press allowed. Only the context's own goal pays."""
    key, move = episode.key[place.row], episode.move[place.row]
    cell, goal = walk(episode, place, move)
    is_paid = (goal != NO_GOAL) & (goal == episode.rewarded[place.trial])
    outcome = Outcome(move, goal, 1.0 * is_paid)
    if goal != NO_GOAL or place.step + 1 == (episode.max_presses or episode.presses[place.trial]):
        return key, outcome, next_trial(place, cell)
    return key, outcome, same_trial(place, cell)


def identify_keys(episode: Episode, place: Place, options: Integers) -> int:
    """For a model's terms, an option is a key."""
    actions_are_options(episode, place, options)
    return int(episode.context[place.trial])


OPTIONS = Options(lambda episode: (len(episode.label), episode.n_actions), identify_keys)
RULE = Rule(describe, observe, act, advance, has_steps=True, options=OPTIONS)


def finish(played: Episode) -> Episode:
    """A copy of what was played, without the room for presses that was not used."""
    rows = played.presses.sum()
    return played._replace(
        presses=played.presses.copy(),
        reached=played.reached.copy(),
        key=played.key[:rows].copy(),
        move=played.move[:rows].copy(),
        cell=played.cell[:rows].copy(),
    )


def blank_episode() -> Episode:
    """An episode of no trials, with every field of the type that compiled code expects."""
    indices, small = np.empty(0, np.int32), np.empty(0, np.int8)
    return Episode(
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
        inputs=np.empty((0, 0)),
        session_ends=np.empty(0, np.int64),
        width=0,
        max_presses=0,
        n_actions=0,
    )
