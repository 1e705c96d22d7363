"""Generate one participant's grid-world trials."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.core.seeds import Stream, below, shuffle, uniform
from cogtransfer.gridworld.grid import (
    N_DIRECTIONS,
    NO_MOVE,
    UNREACHABLE,
    add_wall,
    measure_distances,
)
from cogtransfer.gridworld.task import NO_GOAL, Episode

MOST_ATTEMPTS = 5000


class World(NamedTuple):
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
def generate_episode(world: World, stream: Stream) -> tuple[Episode, bool]:
    """The episode, and whether every trial could be laid out."""
    labels = _context_sequence(world, stream)
    n_trials, n_cells = len(labels), len(world.blocked)
    n_contexts, n_keys = len(world.goal), world.mappings.shape[1]
    room = n_trials * world.max_presses  # untouched memory costs nothing
    episode = Episode(
        context=np.empty(n_trials, np.int32),
        start=np.empty(n_trials, np.int32),
        goal_cells=np.empty((n_trials, world.n_goals), np.int32),
        rewarded=np.empty(n_trials, np.int32),
        blocked=np.empty((n_trials, n_cells), np.int8),
        distance=np.empty((n_trials, world.n_goals, n_cells), np.int16),
        label=np.empty(n_contexts, np.int32),
        mapping=np.empty((n_contexts, n_keys), np.int8),
        presses=np.zeros(n_trials, np.int32),
        reached=np.full(n_trials, NO_GOAL, np.int32),
        key=np.empty(room, np.int8),
        move=np.empty(room, np.int8),
        cell=np.empty(room, np.int16),
        inputs=np.empty((n_trials, 0)),
        session_ends=np.array([n_trials]),
        width=world.width,
        max_presses=world.max_presses,
        n_actions=n_keys,
    )
    mappings = _shuffled_mappings(world, stream)
    first_trial, n_seen = np.full(n_contexts, -1), 0
    candidates = np.empty(len(world.regions), np.int64)
    scratch = np.empty(n_cells + 1, np.int64)
    for trial, label in enumerate(labels):
        if first_trial[label] < 0:
            first_trial[label], episode.context[trial] = trial, n_seen
            episode.label[n_seen] = label
            for key in range(n_keys):
                episode.mapping[n_seen, key] = mappings[world.mapping[label], key]
            n_seen += 1
        episode.context[trial] = episode.context[first_trial[label]]
        episode.rewarded[trial] = world.goal[label]
        walls_from = first_trial[label] if world.walls_by_context else trial
        if not _lay_out(world, stream, episode, trial, walls_from, candidates, scratch):
            return episode, False
    return episode, True


def _context_sequence(world: World, stream: Stream) -> Integers:
    """Draw a context from the bag of remaining trials, and perhaps repeat it."""
    labels, trial = np.empty(world.trials.sum(), np.int64), 0
    for part in range(len(world.trials)):
        bag = world.trials[part].copy()
        label = -1
        for remaining in range(bag.sum(), 0, -1):
            if label < 0 or bag[label] == 0 or uniform(stream) >= world.repeat[part]:
                ticket, label = below(stream, remaining), 0
                while ticket >= bag[label]:
                    ticket -= bag[label]
                    label += 1
            bag[label] -= 1
            labels[trial] = label
            trial += 1
    return labels


def _shuffled_mappings(world: World, stream: Stream) -> Integers:
    """Shuffle keys and directions, in ways that keep how the mappings overlap."""
    n_mappings, n_keys = world.mappings.shape
    shuffled = world.mappings.copy()
    if world.shuffle_mappings and world.separate_hands:
        hands, patterns = np.arange(n_mappings), np.arange(n_mappings)
        shuffle(stream, hands)
        shuffle(stream, patterns)
        for mapping in range(n_mappings):
            source = 0
            for key in range(n_keys):
                shuffled[mapping, key] = NO_MOVE
                if world.mappings[hands[mapping], key] != NO_MOVE:
                    while world.mappings[patterns[mapping], source] == NO_MOVE:
                        source += 1
                    shuffled[mapping, key] = world.mappings[patterns[mapping], source]
                    source += 1
    elif world.shuffle_mappings:
        directions = np.arange(N_DIRECTIONS + 1)
        shuffle(stream, directions[:N_DIRECTIONS])
        for mapping in range(n_mappings):
            for key in range(n_keys):
                shuffled[mapping, key] = directions[world.mappings[mapping, key]]
    return shuffled


def _lay_out(
    world: World,
    stream: Stream,
    episode: Episode,
    trial: int,
    walls_from: int,
    candidates: Integers,
    scratch: Integers,
) -> bool:
    """Place the walls, goals and start, again and again until every goal can be reached."""
    blocked, goal_cells = episode.blocked[trial], episode.goal_cells[trial]
    has_walls = walls_from == trial and uniform(stream) < world.wall_share
    for _ in range(MOST_ATTEMPTS):
        for cell in range(len(blocked)):
            blocked[cell] = (
                world.blocked[cell] if walls_from == trial else episode.blocked[walls_from, cell]
            )
        if has_walls:
            _add_walls(world, stream, blocked)
        start = _place_goals_and_start(world, stream, candidates, scratch)
        if start < 0:
            continue
        shuffle(stream, candidates)
        for goal in range(world.n_goals):
            goal_cells[goal] = candidates[goal]
        measure_distances(blocked, world.width, goal_cells, episode.distance[trial], scratch)
        farthest = 0
        for goal in range(world.n_goals):
            farthest = max(farthest, episode.distance[trial, goal, start])
        if farthest < UNREACHABLE:
            episode.start[trial] = start
            return True
    return False


def _add_walls(world: World, stream: Stream, blocked: Integers) -> None:
    added = 0
    while added < world.wall_count:
        cell, move = below(stream, len(blocked)), below(stream, N_DIRECTIONS)
        if not blocked[cell] >> move & 1:
            add_wall(blocked, world.width, cell, move)
            added += 1


def _place_goals_and_start(
    world: World, stream: Stream, candidates: Integers, nearest: Integers
) -> int:
    """Draw a cell in each region, and return a start far enough from them all, or −1."""
    width, n_cells = world.width, len(world.blocked)
    for cell in range(n_cells):
        nearest[cell] = UNREACHABLE
    for region in range(len(world.regions)):
        goal_x = world.regions[region, 0] + below(stream, world.regions[region, 2])
        goal_y = world.regions[region, 1] + below(stream, world.regions[region, 3])
        candidates[region] = goal_y * width + goal_x
        for y in range(n_cells // width):
            for x in range(width):
                place = np.uintp(y * width + x)
                nearest[place] = min(nearest[place], abs(x - goal_x) + abs(y - goal_y))
    count = 0
    for cell in range(n_cells):
        is_far = nearest[cell] >= world.start_distance
        nearest[count] = cell  # the legal starts gather at the front
        count += is_far
    return int(nearest[below(stream, count)]) if count else -1
