"""Store each response once, whichever worker gets it and however often it is sent."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from cogtransfer.server.limits import Allowance
from cogtransfer.server.progress import advance, view
from cogtransfer.server.schema import responses, runs
from cogtransfer.server.steps import Entry, Fields, Refused, Script
from cogtransfer.server.study import Study

MOST_AT_ONCE = 100  # responses in one request
RUNS_KEPT = 2000
REQUESTS_A_SECOND, BURST = 50, 500  # for one run

_INSERT = sa.insert(responses)


class Response(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    number: int = Field(ge=1, lt=2**31)
    answer: bool | int | Annotated[dict[str, str | int | None], Field(max_length=100)]
    rt_ms: float | None = Field(default=None, ge=0, le=1e12)


@dataclass
class Run:
    """Entries never change, so `last` may be behind the database but is never wrong."""

    id: int
    script: Script
    last: Entry
    allowance: Allowance = field(default_factory=lambda: Allowance(REQUESTS_A_SECOND, BURST))


class Recorder:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._load = lru_cache(RUNS_KEPT)(self._read)

    def _read(self, token: str) -> Run:
        rows = self._study.database.read(sa.select(runs.c.id).where(runs.c.token == token))
        if not rows:
            raise Refused(401, "No run has this token. Open the link to the study again.")
        run = rows[0].id
        return Run(run, self._study.script(run), self._study.last_entry(run))

    def _open(self, token: str) -> Run:
        run = self._load(token)
        run.allowance.spend()
        return run

    def _view(self, run: Run, last: Entry) -> Fields:
        run.last = last
        return view(run.script, last, self._study.design.experiment.bonus)

    def look(self, token: str) -> Fields:
        run = self._open(token)
        return self._view(run, self._study.last_entry(run.id))

    def record(self, token: str, sent: Sequence[Response]) -> Fields:
        """What to show next. It is returned only once every response sent is on disk."""
        run = self._open(token)
        last = run.last
        # Each failure means that another request stored one more of these numbers.
        for attempt in range(len(sent) + 2):
            if attempt or sent[0].number != last.number + 1:
                last = self._study.last_entry(run.id)
            try:
                return self._view(run, self._append(run, last, self._unstored(run, last, sent)))
            except sa.exc.IntegrityError:
                continue
            except Refused:
                if last.number == self._study.last_entry(run.id).number or attempt:
                    raise
        raise Refused(503, "The responses could not be stored. Send them again.")

    def _unstored(self, run: Run, last: Entry, sent: Sequence[Response]) -> Sequence[Response]:
        repeats = [each for each in sent if each.number <= last.number]
        if repeats:
            stored = self._study.entries(run.id, after=repeats[0].number - 1)
            for again, entry in zip(repeats, stored, strict=False):
                if (again.answer, again.rt_ms) != (json.loads(entry.answer), entry.rt_ms):
                    raise Refused(409, f"Response {again.number} is stored with another answer.")
        return sent[len(repeats) :]

    def _append(self, run: Run, last: Entry, fresh: Sequence[Response]) -> Entry:
        rows, now = [], time.time()
        for each in fresh:
            if each.number != last.number + 1:
                raise Refused(409, f"Response {last.number + 1} must come before {each.number}.")
            last = advance(run.script, last, each.answer, each.rt_ms)
            rows.append(last._asdict() | {"run": run.id, "stored_at": now})
        if len(rows) == 1:
            self._study.database.write(_INSERT, rows[0])  # compiled once, unlike the next
        elif rows:
            self._study.database.write(_INSERT.values(rows))
        return last
