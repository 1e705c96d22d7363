"""Work out each person's mappings and rewarded goals, so that models can play their trials."""

import numpy as np

from cogtransfer.engine.arrays import Integers
from cogtransfer.engine.family import Dataset
from cogtransfer.gridworld.grid import N_DIRECTIONS, NO_MOVE
from cogtransfer.gridworld.task import NO_GOAL, Session

UNSEEN = -1
MAX_PRESSES = 2000


def rebuild(data: Dataset, seed: int) -> tuple[list[Session], str]:
    random = np.random.default_rng(seed)
    sessions = []
    for person in data.people:
        session = person.session
        room = len(session.context) * MAX_PRESSES
        rebuilt = session._replace(
            rewarded=_goals(session, random)[session.context],
            mapping=_mappings(session),
            presses=session.presses.copy(),
            reached=session.reached.copy(),
            key=np.empty(room, np.int8),
            move=np.empty(room, np.int8),
            cell=np.empty(room, np.int16),
            max_presses=MAX_PRESSES,
        )
        sessions.append(rebuilt)
    return sessions, (
        "Models played each person's own trials. Each context's goal and mapping were worked "
        "out from that person's presses, and guessed where those left them open."
    )


def _goals(session: Session, random: np.random.Generator) -> Integers:
    evidence = random.random((len(session.label), session.goal_cells.shape[1]))
    ended = session.reached != NO_GOAL
    signs = np.where(session.rewarded == NO_GOAL, -1, 1)
    np.add.at(evidence, (session.context[ended], session.reached[ended]), signs[ended])
    return np.asarray(evidence.argmax(axis=1), dtype=np.int32)


def _mappings(session: Session) -> Integers:
    seen = np.full((len(session.label), session.n_actions), UNSEEN, np.int8)
    seen[np.repeat(session.context, session.presses), session.key] = session.move
    mappings = seen.copy()
    for own in mappings:
        for other in seen:
            both = (own != UNSEEN) & (other != UNSEEN)
            if (own[both] == other[both]).all() and (own[both] != NO_MOVE).any():
                own[own == UNSEEN] = other[own == UNSEEN]
        missing = np.setdiff1d(np.arange(N_DIRECTIONS), own)
        spare = np.flatnonzero(own == UNSEEN)[: len(missing)]
        own[spare] = missing[: len(spare)]
        own[own == UNSEEN] = NO_MOVE
    return mappings
