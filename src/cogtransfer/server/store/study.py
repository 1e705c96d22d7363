"""A database with the design and seed that it was started with."""

import json
import secrets
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Self

import sqlalchemy as sa

from cogtransfer.core import VERSION
from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.rule import count_trials
from cogtransfer.core.seeds import Seeds, participant_seeds
from cogtransfer.files.designs import parse_design
from cogtransfer.server.runs.responses import CLOSING, FINISHED, PLAYING, StoredResponse
from cogtransfer.server.runs.timeline import Timeline, ending_for
from cogtransfer.server.screens.base import DrawnTask, screens_class, screens_of
from cogtransfer.server.screens.screen import Fields, Screen, ScreenList
from cogtransfer.server.store import schema
from cogtransfer.server.store.database import Database
from cogtransfer.server.store.pictures import Picture, read_pictures
from cogtransfer.server.store.schema import responses, runs, scripts

PERSON, PREVIEW, PILOT = KINDS = ("person", "preview", "pilot")
LIVE, DROPPED, SET_ASIDE = "live", "dropped out", "set aside"
COUNTED = (FINISHED, LIVE)  # toward the balance of conditions

RESPONSES = sa.select(*(responses.c[name] for name in StoredResponse._fields))
_RESPONSES_AFTER = RESPONSES.where(
    responses.c.run == sa.bindparam("run"), responses.c.number > sa.bindparam("after")
).order_by(responses.c.number)


class RunStatus(NamedTuple):
    """How far one run has come."""

    run: Any  # its row
    status: str
    progress: float
    points: float
    failures: int


class StoredStudy:
    """A study that has begun. `written` is its design as given, and `design` as it is served."""

    def __init__(self, database: Database) -> None:
        rows = database.read(sa.select(schema.study))
        if not rows:
            raise InputError(f"{database.name} holds no study. Check --database.")
        self.database = database
        self.seed, self.token = int(rows[0].seed), str(rows[0].token)
        self.written = parse_design(json.loads(rows[0].written), database.name)
        # With every default that its release had, and with addresses in place of picture files.
        served = parse_design(json.loads(rows[0].design), database.name)
        self.design: Design = screens_class(served).upgrade_stored(served)
        self.screens = screens_of(self.design)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.database.close()

    @classmethod
    def start(
        cls, design: Design, location: str | Path, seed: int | None = None, folder: Path = Path()
    ) -> Self:
        """Begin a study, or go on with one that has this very design. `folder` has its pictures."""
        served, pictures = read_pictures(design, folder)
        try:
            screens_of(served).check_new_study()  # it refuses before anything is created
        except InputError:
            if not _holds_study(location):  # one that has begun goes on as it was first served
                raise
        database = Database(location, create=True)
        with database.exclusive() as connection:
            if connection.execute(sa.select(schema.study.c.id)).first() is None:
                first = {
                    "id": 1,
                    "written": design.model_dump_json(exclude_unset=True),
                    "design": served.model_dump_json(),
                    "seed": str(secrets.randbits(48) if seed is None else seed),
                    "token": secrets.token_hex(24),
                    "version": VERSION,
                }
                connection.execute(sa.insert(schema.study), first)
                for picture in pictures:
                    connection.execute(sa.insert(schema.pictures), picture._asdict())
        study = cls(database)
        # Both sides take this release's defaults, so a new or changed default is no difference.
        changed = list(_differences(study.written.model_dump(), design.model_dump()))
        addresses = study.design.experiment.pictures, served.experiment.pictures
        changed = changed or list(_differences(*addresses, "the file of experiment.pictures"))
        if seed not in (None, study.seed):
            changed.append(f"the seed (it was {study.seed})")
        if changed:
            database.close()
            raise InputError(
                f"{database.name} holds the study '{study.design.name}', and this '{design.name}' "
                f"differs from it in {', '.join(changed[:8])}. Give a new --database, or serve "
                "the stored design, which `cogtransfer export --design-out FILE` writes."
            )
        study._store_missing_tasks()
        return study

    def _store_missing_tasks(self) -> None:
        """Runs from before revision 7 have no stored task. Draw it while their seeds still can."""
        lacking = sa.select(scripts.c.run).where(scripts.c.dealt.is_(None))
        for run in self.database.read(_STATUSES.where(runs.c.id.in_(lacking))):
            if run.status in (CLOSING, FINISHED) and not self.design.experiment.later_sessions:
                continue
            seed = self.seeds(run.kind, run.condition, run.place, run.session).task
            task = self.screens.draw(run.condition, seed)
            issued = self._issued(run.id, self.responses(run.id))
            if _agrees(task, issued):  # or else two tasks would be spliced into one run
                update = scripts.update().where(scripts.c.run == run.id)
                self.database.write(update, task_columns(task))

    def pictures(self) -> list[Picture]:
        return [Picture(*row) for row in self.database.read(sa.select(schema.pictures))]

    def picture_files(self) -> dict[Path, bytes]:
        """The content of each picture, by its path from the design's folder."""
        content = {picture.address: picture.content for picture in self.pictures()}
        files, addresses = self.written.experiment.pictures, self.design.experiment.pictures
        return {Path(file): content[addresses[name]] for name, file in files.items()}

    def seeds(self, kind: str, condition: str, place: int, session: int = 1) -> Seeds:
        """Those that `simulate` uses, except in a preview, which must not give a real task away."""
        stream = f"preview of {condition}" if kind == PREVIEW else condition
        stream = stream if session == 1 else f"session {session} of {stream}"
        return participant_seeds(self.seed, stream, place)

    def timeline(self, run: Mapping[str, Any]) -> Timeline:
        """From the run's row, joined with its row in the table of scripts."""
        code = None if run["kind"] == PREVIEW else run["code"]
        ending = ending_for(self.design.experiment, run["participant"], code)
        return Timeline(self.screens, run["dealt"], ending, run["session"])

    def naming_columns(self, run: Any) -> Fields:
        """The columns that name a run. A person has one pseudonym through all their sessions."""
        session = {"session": run.session} if self.design.experiment.later_sessions else {}
        return {"participant": run.pseudonym.partition(".")[0], **session}

    def opening(self, run: int) -> ScreenList:
        """The screens that were stored at enrolment. Later ones are with the responses."""
        query = sa.select(scripts.c.text).where(scripts.c.run == run)
        return ScreenList().extended(self.database.read(query)[0].text)

    def _issued(self, run: int, stored: Sequence[StoredResponse]) -> ScreenList:
        return self.opening(run).extended(*(response.issued for response in stored))

    def answered(self, run: int) -> list[tuple[Screen, list[StoredResponse]]]:
        """Each screen that was answered, in order, with its responses."""
        stored = self.responses(run)
        issued = self._issued(run, stored)
        by_screen = groupby(stored, lambda response: response.step)
        return [(issued.at(index), list(group)) for index, group in by_screen]

    def responses(self, run: int, after: int = 0) -> list[StoredResponse]:
        rows = self.database.read(_RESPONSES_AFTER, {"run": run, "after": after})
        return [StoredResponse(*row) for row in rows]

    def misses(self) -> Counter[int]:
        """Each run's missed trials. Those of practice issue no screen, and do not count."""
        is_missed = (responses.c.answer == "null") & responses.c.issued.is_not(None)
        query = sa.select(responses.c.run).where(is_missed)
        return Counter(row.run for row in self.database.read(query))

    def statuses(self, kind: str, connection: sa.Connection | None = None) -> list[RunStatus]:
        """Every run of one kind, in order of arrival."""
        query = _STATUSES.where(runs.c.kind == kind)
        rows = connection.execute(query) if connection else self.database.read(query)
        cutoff = time.time() - 60 * self.design.experiment.dropout_minutes
        statuses = []
        for row in rows:
            seen_at, status = max(row.loaded_at, row.stored_at or 0), row.status or PLAYING
            if row.set_aside:
                status = SET_ASIDE
            elif status in (PLAYING, CLOSING):
                status = LIVE if seen_at > max(cutoff, row.left_at or 0) else DROPPED
            progress = 1.0 if row.status == FINISHED else (row.next_step or 0) / (row.steps - 1)
            statuses.append(RunStatus(row, status, progress, row.points or 0.0, row.failures or 0))
        return statuses


def task_columns(task: DrawnTask) -> Fields:
    """How a task is stored in the table of scripts."""
    return {"dealt": ScreenList.write(task.screens()), "lasting": json.dumps(task.kept)}


def _agrees(task: DrawnTask, issued: ScreenList) -> bool:
    """Whether the trials that a run has been shown so far are those of this task."""
    for screen in map(issued.at, range(len(issued.lines))):
        if place := screen.hidden.pop("place", None):
            if place[0] >= count_trials(task.episode):
                return False
            _, shown, hidden = json.loads(ScreenList.write([task.trial(place[0])]))
            if not (screen.shown | screen.hidden).items() <= (shown | hidden).items():
                return False
    return True


def _holds_study(location: str | Path) -> bool:
    try:
        with closing(Database(location, reading=True)) as database:
            return bool(database.read(sa.select(schema.study.c.id)))
    except InputError:
        return False


def _statuses_query() -> "sa.Select[Any]":
    """Each run, with how far its last response took it."""
    inner = responses.alias()
    newest = sa.select(sa.func.max(inner.c.number)).where(inner.c.run == runs.c.id).correlate(runs)
    is_last = (responses.c.run == runs.c.id) & (responses.c.number == newest.scalar_subquery())
    place = responses.c["status", "next_step", "points", "failures", "stored_at"]
    return sa.select(runs, *place).outerjoin_from(runs, responses, is_last).order_by(runs.c.id)


_STATUSES = _statuses_query()


def _differences(stored: Any, given: Any, path: str = "") -> Iterator[str]:
    """The fields that differ. The order of a table counts, since trials are drawn by it."""
    if isinstance(stored, dict) and isinstance(given, dict) and list(stored) == list(given):
        for name in stored:
            yield from _differences(stored[name], given[name], f"{path}.{name}".lstrip("."))
    elif stored != given or isinstance(stored, dict):
        yield path or "family"
