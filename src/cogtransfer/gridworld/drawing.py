"""Draw one participant's grid-world trials."""

from typing import NamedTuple

import numpy as np

from cogtransfer.engine.arrays import Floats, Integers
from cogtransfer.engine.compiling import kernel
from cogtransfer.engine.randomness import Stream, below, shuffle, uniform
from cogtransfer.gridworld.grid import (
    N_DIRECTIONS,
    NO_MOVE,
    UNREACHABLE,
    add_wall,
    measure_distances,
)
from cogtransfer.gridworld.task import NO_GOAL, Session

MOST_ATTEMPTS = 5000


class Plan(NamedTuple):
    """One condition of a design, as arrays."""

    width: int
    n_goals: int
    max_presses: int
    regions: Integers  # [region, (x, y, width, height)]: each offers one cell for a goal
    start_distance: int
    blocked: Integers  # [cell]: the edges and the fixed walls
    wall_share: float
    wall_count: int
    walls_by_context: bool
    mappings: Integers  # [mapping, key]: the move
    shuffle_mappings: bool
    separate_hands: bool  # each mapping has four keys of its own
    goal: Integers  # [context]
    mapping: Integers  # [context]
    trials: Integers  # [part, context]
    repeat: Floats  # [part]


@kernel
def draw_session(plan: Plan, stream: Stream) -> tuple[Session, bool]:
    """The session, and whether every trial could be laid out."""
    labels = _schedule(plan, stream)
    n_trials, n_cells = len(labels), len(plan.blocked)
    n_contexts, n_keys = len(plan.goal), plan.mappings.shape[1]
    room = n_trials * plan.max_presses  # untouched memory costs nothing
    session = Session(
        np.empty(n_trials, np.int32),
        np.empty(n_trials, np.int32),
        np.empty((n_trials, plan.n_goals), np.int32),
        np.empty(n_trials, np.int32),
        np.empty((n_trials, n_cells), np.int8),
        np.empty((n_trials, plan.n_goals, n_cells), np.int16),
        np.empty(n_contexts, np.int32),
        np.empty((n_contexts, n_keys), np.int8),
        np.zeros(n_trials, np.int32),
        np.full(n_trials, NO_GOAL, np.int32),
        np.empty(room, np.int8),
        np.empty(room, np.int8),
        np.empty(room, np.int16),
        plan.width,
        plan.max_presses,
        n_keys,
    )
    mappings = _own_mappings(plan, stream)
    first_trial, n_seen = np.full(n_contexts, -1), 0
    candidates = np.empty(len(plan.regions), np.int64)
    scratch = np.empty(n_cells + 1, np.int64)
    for trial, label in enumerate(labels):
        if first_trial[label] < 0:
            first_trial[label], session.context[trial] = trial, n_seen
            session.label[n_seen] = label
            for key in range(n_keys):
                session.mapping[n_seen, key] = mappings[plan.mapping[label], key]
            n_seen += 1
        session.context[trial] = session.context[first_trial[label]]
        session.rewarded[trial] = plan.goal[label]
        walls_from = first_trial[label] if plan.walls_by_context else trial
        if not _lay_out(plan, stream, session, trial, walls_from, candidates, scratch):
            return session, False
    return session, True


def _schedule(plan: Plan, stream: Stream) -> Integers:
    """Draw a context from the bag of remaining trials, and perhaps repeat it."""
    labels, trial = np.empty(plan.trials.sum(), np.int64), 0
    for part in range(len(plan.trials)):
        bag = plan.trials[part].copy()
        label = -1
        for remaining in range(bag.sum(), 0, -1):
            if label < 0 or bag[label] == 0 or uniform(stream) >= plan.repeat[part]:
                ticket, label = below(stream, remaining), 0
                while ticket >= bag[label]:
                    ticket -= bag[label]
                    label += 1
            bag[label] -= 1
            labels[trial] = label
            trial += 1
    return labels


def _own_mappings(plan: Plan, stream: Stream) -> Integers:
    """Shuffle keys and directions, in ways that keep how the mappings overlap."""
    n_mappings, n_keys = plan.mappings.shape
    own = plan.mappings.copy()
    if plan.shuffle_mappings and plan.separate_hands:
        hands, patterns = np.arange(n_mappings), np.arange(n_mappings)
        shuffle(stream, hands)
        shuffle(stream, patterns)
        for mapping in range(n_mappings):
            source = 0
            for key in range(n_keys):
                own[mapping, key] = NO_MOVE
                if plan.mappings[hands[mapping], key] != NO_MOVE:
                    while plan.mappings[patterns[mapping], source] == NO_MOVE:
                        source += 1
                    own[mapping, key] = plan.mappings[patterns[mapping], source]
                    source += 1
    elif plan.shuffle_mappings:
        directions = np.arange(N_DIRECTIONS + 1)
        shuffle(stream, directions[:N_DIRECTIONS])
        for mapping in range(n_mappings):
            for key in range(n_keys):
                own[mapping, key] = directions[plan.mappings[mapping, key]]
    return own


def _lay_out(
    plan: Plan,
    stream: Stream,
    session: Session,
    trial: int,
    walls_from: int,
    candidates: Integers,
    scratch: Integers,
) -> bool:
    """Place the walls, goals and start, again and again until every goal can be reached."""
    blocked, goal_cells = session.blocked[trial], session.goal_cells[trial]
    has_walls = walls_from == trial and uniform(stream) < plan.wall_share
    for _ in range(MOST_ATTEMPTS):
        for cell in range(len(blocked)):
            blocked[cell] = (
                plan.blocked[cell] if walls_from == trial else session.blocked[walls_from, cell]
            )
        if has_walls:
            _add_walls(plan, stream, blocked)
        start = _place(plan, stream, candidates, scratch)
        if start < 0:
            continue
        shuffle(stream, candidates)
        for goal in range(plan.n_goals):
            goal_cells[goal] = candidates[goal]
        measure_distances(blocked, plan.width, goal_cells, session.distance[trial], scratch)
        farthest = 0
        for goal in range(plan.n_goals):
            farthest = max(farthest, session.distance[trial, goal, start])
        if farthest < UNREACHABLE:
            session.start[trial] = start
            return True
    return False


def _add_walls(plan: Plan, stream: Stream, blocked: Integers) -> None:
    added = 0
    while added < plan.wall_count:
        cell, move = below(stream, len(blocked)), below(stream, N_DIRECTIONS)
        if not blocked[cell] >> move & 1:
            add_wall(blocked, plan.width, cell, move)
            added += 1


def _place(plan: Plan, stream: Stream, candidates: Integers, nearest: Integers) -> int:
    """Draw a cell in each region, and return a start far enough from them all, or −1."""
    width, n_cells = plan.width, len(plan.blocked)
    for cell in range(n_cells):
        nearest[cell] = UNREACHABLE
    for region in range(len(plan.regions)):
        goal_x = plan.regions[region, 0] + below(stream, plan.regions[region, 2])
        goal_y = plan.regions[region, 1] + below(stream, plan.regions[region, 3])
        candidates[region] = goal_y * width + goal_x
        for y in range(n_cells // width):
            for x in range(width):
                place = np.uintp(y * width + x)
                nearest[place] = min(nearest[place], abs(x - goal_x) + abs(y - goal_y))
    count = 0
    for cell in range(n_cells):
        is_far = nearest[cell] >= plan.start_distance
        nearest[count] = cell  # the legal starts gather at the front
        count += is_far
    return int(nearest[below(stream, count)]) if count else -1
