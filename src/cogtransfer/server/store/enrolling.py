"""Give a newcomer a condition and their first screens, or find the run that they already have."""

import json
import math
import secrets
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from cogtransfer.server.runs.responses import CLOSING, FINISHED, Refused
from cogtransfer.server.runs.timeline import CANNOT_GO_ON, PREVIEW_CODE
from cogtransfer.server.screens.screen import ScreenList
from cogtransfer.server.store.schema import runs, scripts
from cogtransfer.server.store.study import (
    COUNTED,
    PERSON,
    PREVIEW,
    SET_ASIDE,
    RunStatus,
    StoredStudy,
    task_columns,
)

MOST_RUNS = 20_000  # of each kind
MOST_PREVIEWS = 500


def find_run(study: StoredStudy, kind: str, participant: str, session: int) -> Any:
    """The row of a run that is being opened again, or None."""
    rows = study.database.read(
        sa.select(runs).filter_by(kind=kind, participant=participant, session=session)
    )
    if not rows:
        return None
    count_load = sa.update(runs).values(loads=runs.c.loads + 1, loaded_at=time.time())
    study.database.write(count_load.filter_by(id=rows[0].id))
    return rows[0]


def enrol(
    study: StoredStudy,
    kind: str,
    participant: str,
    recruitment: Mapping[str, str],
    model: str = "",
    session: int = 1,
) -> Any:
    """The row of a new run. One worker enrols at a time, so a crowd is balanced too."""
    with study.database.exclusive() as connection:
        statuses = study.statuses(kind, connection)
        sessions = {
            state.run.session: state for state in statuses if state.run.participant == participant
        }
        if session in sessions:  # another tab came first
            return sessions[session].run
        if session == 1:
            first_sessions = [state for state in statuses if state.run.session == 1]
            _check_room(study, kind, first_sessions)
            peers = [state for state in first_sessions if state.run.model == model]
            condition = _emptiest_condition(study, peers)
            place = sum(state.run.condition == condition for state in peers)
            pseudonym = f"{'p' if kind == PERSON else kind}-{secrets.token_hex(5)}"
            kept = None
        else:
            before = _check_due(study, sessions.get(session - 1), session)
            condition, place = before.condition, before.place
            pseudonym = f"{sessions[1].run.pseudonym}.{session}"
            kept = connection.scalar(sa.select(scripts.c.lasting).filter_by(run=before.id))
            if kept is None:
                raise Refused(410, CANNOT_GO_ON)
        shared_code = study.design.experiment.sessions[session - 1].completion_code
        code = shared_code or secrets.token_hex(4).upper()
        now = time.time()
        row = {
            "id": (connection.scalar(sa.select(sa.func.max(runs.c.id))) or 0) + 1,
            "kind": kind,
            "participant": participant,
            "recruitment": json.dumps(dict(recruitment)),
            "pseudonym": pseudonym,
            "session": session,
            "token": secrets.token_hex(24),
            "model": model,
            "condition": condition,
            "place": place,
            "code": PREVIEW_CODE if kind == PREVIEW else code,
            "set_aside": False,
            "loads": 1,
            "started_at": now,
            "loaded_at": now,
        }
        seed = study.seeds(kind, condition, place, session).task
        task = study.screens.draw(condition, seed, session, kept and json.loads(kept))
        script = task_columns(task)
        timeline = study.timeline(row | script)
        opening = timeline.opening(seed)
        n_screens = len(opening) + timeline.count_after_opening()
        connection.execute(sa.insert(runs), row | {"steps": n_screens})
        script |= {"run": row["id"], "text": ScreenList.write(opening)}
        connection.execute(sa.insert(scripts), script)
        return connection.execute(sa.select(runs).where(runs.c.id == row["id"])).one()


def _check_room(study: StoredStudy, kind: str, statuses: Sequence[RunStatus]) -> None:
    wanted = study.design.experiment.most_participants if kind == PERSON else None
    counted = sum(state.status in COUNTED for state in statuses)
    most = MOST_PREVIEWS if kind == PREVIEW else MOST_RUNS
    if len(statuses) >= most or (wanted and counted >= wanted):
        raise Refused(403, study.screens.experiment.words["full"], "full")


def _check_due(study: StoredStudy, before: RunStatus | None, session: int) -> Any:
    """The row of the session before, if that was played to its end long enough ago."""
    experiment = study.screens.experiment
    is_played = before and before.run.status in (CLOSING, FINISHED) and before.status != SET_ASIDE
    if before is None or not is_played or session > len(experiment.sessions):
        raise Refused(403, experiment.words["not_invited"], "not_due")
    opens_at = experiment.sessions[session - 1].opens_at(before.run.stored_at)
    hours = math.ceil((opens_at - time.time()) / 3600)
    if hours > 0 and before.run.kind != PREVIEW:
        # It has no exit code, since submitting one would give up the person's place.
        raise Refused(403, "The session is not open.", "too_early", opens_at=opens_at, hours=hours)
    return before.run


def _emptiest_condition(study: StoredStudy, peers: Sequence[RunStatus]) -> str:
    """The condition furthest below its share, with ties drawn by lot."""
    names = study.design.condition_names
    counts = Counter(state.run.condition for state in peers if state.status in COUNTED)
    fullness = np.array([counts[name] + 0.5 for name in names])
    if study.design.experiment.allocation == "shares":
        fullness /= study.design.shares()
    lot = np.random.default_rng([study.seed, len(peers)])
    return names[int(lot.choice(np.flatnonzero(np.isclose(fullness, fullness.min()))))]
