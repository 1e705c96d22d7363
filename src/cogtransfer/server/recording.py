"""Store each response once, whichever worker gets it and however often it is sent."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from cogtransfer.server.circumstances import Circumstances
from cogtransfer.server.limits import Allowance
from cogtransfer.server.progress import advance, view
from cogtransfer.server.schema import responses, runs
from cogtransfer.server.script import Course
from cogtransfer.server.steps import Entry, Fields, Refused, Script
from cogtransfer.server.study import Study

MOST_AT_ONCE = 100  # responses in one request
RUNS_KEPT = 2000
REQUESTS_A_SECOND, BURST = 50, 500  # for one run

_INSERT = sa.insert(responses)


class Response(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    number: int = Field(ge=1, lt=2**31)
    answer: bool | int | Annotated[dict[str, str | int | None], Field(max_length=100)] | None
    rt_ms: float | None = Field(default=None, ge=0, le=1e12)
    circumstances: Circumstances | None = None


@dataclass
class Run:
    """Entries never change, so this may be behind the database but is never wrong."""

    id: int
    n_steps: int
    course: Course
    script: Script
    last: Entry = field(default_factory=Entry)
    lock: Lock = field(default_factory=Lock)  # two requests must not step one episode at once
    allowance: Allowance = field(default_factory=lambda: Allowance(REQUESTS_A_SECOND, BURST))


class Recorder:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._load = lru_cache(RUNS_KEPT)(self._read)

    def _read(self, token: str) -> Run:
        rows = self._study.database.read(sa.select(runs).where(runs.c.token == token))
        if not rows:
            raise Refused(401, "No run has this token. Open the link to the study again.")
        row, study = rows[0], self._study
        return Run(row.id, row.steps, study.course(row._asdict()), study.opening(row.id))

    def _catch_up(self, run: Run) -> bool:
        """Take in what other workers have stored, and say whether there was any."""
        entries = self._study.entries(run.id, after=run.last.number)
        if entries:
            run.script = run.script.extended(*(entry.issued for entry in entries))
            run.last = entries[-1]
        return bool(entries)

    def record(self, token: str, sent: Sequence[Response] = ()) -> Fields:
        """What to show next. It is returned only once every response sent is on disk."""
        run = self._load(token)
        run.allowance.spend()
        with run.lock:
            if not sent or sent[0].number != run.last.number + 1:
                self._catch_up(run)
            while True:
                try:
                    self._append(run, self._unstored(run, sent))
                    return view(self._study.screens, run.script, run.last, run.n_steps)
                except (sa.exc.IntegrityError, Refused):
                    if not self._catch_up(run):  # otherwise another worker was ahead: try again
                        raise

    def leave(self, token: str) -> None:
        """The page is closing. Its place is free until the person comes back."""
        run = self._load(token)
        run.allowance.spend()
        self._study.database.write(
            runs.update().where(runs.c.id == run.id), {"left_at": time.time()}
        )

    def _unstored(self, run: Run, sent: Sequence[Response]) -> Sequence[Response]:
        repeats = [each for each in sent if each.number <= run.last.number]
        if repeats:
            stored = self._study.entries(run.id, after=repeats[0].number - 1)
            for again, entry in zip(repeats, stored, strict=False):
                if (again.answer, again.rt_ms) != (json.loads(entry.answer), entry.rt_ms):
                    raise Refused(409, f"Response {again.number} is stored with another answer.")
        return sent[len(repeats) :]

    def _append(self, run: Run, fresh: Sequence[Response]) -> None:
        rows, now, script, last = [], time.time(), run.script, run.last
        for each in fresh:
            if each.number != last.number + 1:
                raise Refused(409, f"Response {last.number + 1} must come before {each.number}.")
            last = advance(run.course, script, last, each.answer, each.rt_ms)
            if each.circumstances:
                last = last._replace(circumstances=each.circumstances.model_dump_json())
            script = script.extended(last.issued)
            rows.append(last._asdict() | {"run": run.id, "stored_at": now})
        if len(rows) == 1:
            self._study.database.write(_INSERT, rows[0])  # compiled once, unlike the next
        elif rows:
            self._study.database.write(_INSERT.values(rows))
        run.script, run.last = script, last
