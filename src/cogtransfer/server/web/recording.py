"""Store each response once, whichever worker gets it and however often it is sent."""

import asyncio
import json
import time
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from cogtransfer.server.runs.device import Device
from cogtransfer.server.runs.progress import advance, view
from cogtransfer.server.runs.responses import Refused, StoredResponse
from cogtransfer.server.runs.timeline import Timeline
from cogtransfer.server.screens.screen import Fields, ScreenList
from cogtransfer.server.store.schema import responses, runs, scripts
from cogtransfer.server.store.study import RESPONSES, StoredStudy
from cogtransfer.server.web.batching import Batcher
from cogtransfer.server.web.limits import RateLimit

MOST_AT_ONCE = 100  # responses in one request
RUNS_KEPT = 2000
REQUESTS_A_SECOND, BURST = 50, 500  # for one run

_OPENINGS = (
    sa.select(runs, scripts.c.text, scripts.c.dealt)
    .join(scripts)
    .where(runs.c.token.in_(sa.bindparam("tokens")))
)
_RESPONSES = (
    RESPONSES.add_columns(responses.c.run)
    .where(responses.c.run.in_(sa.bindparam("runs")))
    .order_by(responses.c.number)
)


class SentResponse(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    number: int = Field(ge=1, lt=2**31)
    answer: bool | int | Annotated[dict[str, str | int | None], Field(max_length=100)] | None
    rt_ms: float | None = Field(default=None, ge=0, le=1e12)
    circumstances: Device | None = None


@dataclass
class Run:
    """A run in memory. Stored responses never change, so it may be behind but is never wrong."""

    id: int
    n_screens: int
    timeline: Timeline
    issued: ScreenList
    last: StoredResponse = field(default_factory=StoredResponse)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)  # one request steps it at a time
    rate_limit: RateLimit = field(default_factory=lambda: RateLimit(REQUESTS_A_SECOND, BURST))

    def extend(self, stored: Sequence[StoredResponse]) -> None:
        self.issued = self.issued.extended(*(response.issued for response in stored))
        self.last = stored[-1] if stored else self.last


class Recorder:
    """Steps runs on the event loop, since a step takes less time than handing it to a thread."""

    def __init__(self, study: StoredStudy) -> None:
        self._study, self._runs = study, OrderedDict[str, Run]()
        self._read, self._store = Batcher(self._read_all), Batcher(self._store_all)

    async def record(self, token: str, sent: Sequence[SentResponse] = ()) -> Fields:
        """What to show next. It is returned only once every response sent is on disk."""
        run = await self._find(token)
        async with run.lock:
            if not sent or sent[0].number != run.last.number + 1:
                await self._catch_up(run)
            while True:
                try:
                    await self._append(run, await self._unstored(run, sent))
                    return view(run.timeline, run.issued, run.last, run.n_screens)
                except (sa.exc.IntegrityError, Refused):
                    if not await self._catch_up(run):  # or else another worker was ahead
                        raise

    async def leave(self, token: str) -> None:
        """The page is closing. Its place is free until the person comes back."""
        update = runs.update().where(runs.c.id == (await self._find(token)).id)
        await asyncio.to_thread(self._study.database.write, update, {"left_at": time.time()})

    async def _find(self, token: str) -> Run:
        if (run := self._runs.get(token) or await self._read(token)) is None:
            raise Refused(401, "No run has this token. Open the link to the study again.")
        run = self._runs.setdefault(token, run)  # another request may have read it meanwhile
        self._runs.move_to_end(token)
        if len(self._runs) > RUNS_KEPT:
            self._runs.popitem(last=False)
        run.rate_limit.spend()
        return run

    def _read_all(self, tokens: Sequence[str]) -> list[Run | None]:
        study, by_run = self._study, defaultdict(list)
        rows = study.database.read(_OPENINGS, {"tokens": tokens})
        for *columns, run in study.database.read(_RESPONSES, {"runs": [row.id for row in rows]}):
            by_run[run].append(StoredResponse(*columns))
        found = {}
        for row in rows:
            timeline = study.timeline(row._asdict())
            found[row.token] = Run(row.id, row.steps, timeline, ScreenList().extended(row.text))
            found[row.token].extend(by_run[row.id])
        return [found.get(token) for token in tokens]

    def _store_all(self, requests: Sequence[list[Fields]]) -> list[None]:
        # In one order for all workers, so that two batches cannot wait for each other.
        rows = sorted(chain(*requests), key=itemgetter("run", "number"))
        self._study.database.insert(responses, rows)
        return [None] * len(requests)

    async def _catch_up(self, run: Run) -> bool:
        """Take in what other workers have stored, and say whether there was any."""
        stored = await asyncio.to_thread(self._study.responses, run.id, run.last.number)
        run.extend(stored)
        return bool(stored)

    async def _unstored(self, run: Run, sent: Sequence[SentResponse]) -> Sequence[SentResponse]:
        """Those that are new. One that is sent again must be as it was stored."""
        repeats = [response for response in sent if response.number <= run.last.number]
        if repeats:
            stored = await asyncio.to_thread(self._study.responses, run.id, repeats[0].number - 1)
            for again, first in zip(repeats, stored, strict=False):
                if (again.answer, again.rt_ms) != (json.loads(first.answer), first.rt_ms):
                    raise Refused(409, f"Response {again.number} is stored with another answer.")
        return sent[len(repeats) :]

    async def _append(self, run: Run, fresh: Sequence[SentResponse]) -> None:
        rows, now, issued, last = [], time.time(), run.issued, run.last
        for sent in fresh:
            if sent.number != last.number + 1:
                raise Refused(409, f"Response {last.number + 1} must come before {sent.number}.")
            last = advance(run.timeline, issued, last, sent.answer, sent.rt_ms)
            last = last._replace(stored_at=now)
            if sent.circumstances:
                last = last._replace(circumstances=sent.circumstances.model_dump_json())
            issued = issued.extended(last.issued)
            rows.append(last._asdict() | {"run": run.id})
        if rows:
            await self._store(rows)
        run.issued, run.last = issued, last
