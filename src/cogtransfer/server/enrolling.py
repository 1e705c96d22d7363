"""Give a newcomer a condition and their first screens, or find the run that they already have."""

import json
import secrets
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from cogtransfer.server.schema import runs, scripts
from cogtransfer.server.script import PREVIEW_CODE
from cogtransfer.server.steps import Refused, Script
from cogtransfer.server.study import COUNTED, PERSON, PREVIEW, RunStatus, Study

MOST_RUNS = 20_000  # of each kind
MOST_PREVIEWS = 500


def find_run(study: Study, kind: str, participant: str) -> Any:
    """The row of a run that is being opened again, or None."""
    own = (runs.c.kind == kind) & (runs.c.participant == participant)
    rows = study.database.read(sa.select(runs).where(own))
    if rows:
        again = sa.update(runs).where(own).values(loads=runs.c.loads + 1, loaded_at=time.time())
        study.database.write(again)
    return rows[0] if rows else None


def enrol(
    study: Study, kind: str, participant: str, recruitment: Mapping[str, str], model: str = ""
) -> Any:
    """The row of a new run. One worker enrols at a time, so a crowd is balanced too."""
    with study.database.alone() as connection:
        statuses = study.statuses(kind, connection)
        for each in statuses:
            if each.run.participant == participant:  # another tab came first
                return each.run
        _check_room(study, kind, statuses)
        peers = [each for each in statuses if each.run.model == model]
        condition = _neediest(study, peers)
        place = sum(each.run.condition == condition for each in peers)
        code = study.design.experiment.completion_code or secrets.token_hex(4).upper()
        now = time.time()
        row = {
            "id": (connection.scalar(sa.select(sa.func.max(runs.c.id))) or 0) + 1,
            "kind": kind,
            "participant": participant,
            "recruitment": json.dumps(dict(recruitment)),
            "pseudonym": f"{'p' if kind == PERSON else kind}-{secrets.token_hex(5)}",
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
        course = study.course(row)
        steps = course.opening()
        connection.execute(sa.insert(runs), row | {"steps": len(steps) + course.count_later()})
        connection.execute(sa.insert(scripts), {"run": row["id"], "text": Script.write(steps)})
        return connection.execute(sa.select(runs).where(runs.c.id == row["id"])).one()


def _check_room(study: Study, kind: str, statuses: Sequence[RunStatus]) -> None:
    wanted = study.design.experiment.most_participants if kind == PERSON else None
    counted = sum(each.status in COUNTED for each in statuses)
    most = MOST_PREVIEWS if kind == PREVIEW else MOST_RUNS
    if len(statuses) >= most or (wanted and counted >= wanted):
        raise Refused(403, study.screens.experiment.words["full"])


def _neediest(study: Study, peers: Sequence[RunStatus]) -> str:
    """The condition furthest below its share, with ties drawn by lot."""
    names = study.design.condition_names
    counts = Counter(each.run.condition for each in peers if each.status in COUNTED)
    fullness = np.array([counts[name] + 0.5 for name in names])
    if study.design.experiment.allocation == "shares":
        fullness /= study.design.shares()
    lot = np.random.default_rng([study.seed, len(peers)])
    return names[int(lot.choice(np.flatnonzero(np.isclose(fullness, fullness.min()))))]
