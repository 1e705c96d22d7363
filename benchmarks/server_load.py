"""Model participants play at a human pace on loopback, while the server is killed and restarted.

Checks that every acknowledged response is stored exactly once, and prints the latency of a
response beside that of an empty route under the same load. It runs on SQLite, and also on
PostgreSQL if COGTRANSFER_TEST_POSTGRES gives the URL of a server (`source .ci/services`).
"""

import argparse
import asyncio
import json
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from itertools import islice

import numpy as np
import sqlalchemy as sa

from cogtransfer import load_design
from cogtransfer.core.family import find_family
from cogtransfer.server.runs.progress import advance, view
from cogtransfer.server.runs.responses import FINISHED, StoredResponse
from cogtransfer.server.store.schema import runs, scripts
from cogtransfer.server.store.study import StoredStudy
from cogtransfer.server.web.piloting import Player

# Seconds between responses: a choice with its feedback, and a key press with its share of one.
PACE = {"bandit": 2.2, "gridworld": 0.6}
MODEL = {"bandit": "frl", "gridworld": "flat"}
SETTLING_SECONDS = 3  # after a restart, while everyone's retries arrive at once
LONGEST_OUTAGE = 30  # seconds that the answers which are worked out ahead must allow for


class Line:
    """One kept-alive connection. A fuller client would add its own time to both latencies."""

    def __init__(self, port, token=""):
        self.port, self.token, self.streams = port, token, None

    async def once(self, path, body):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        content = json.dumps(body) if body else ""
        writer.write(
            f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {self.token}\r\nContent-Length: {len(content)}\r\n\r\n"
            f"{content}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if head.split()[1] != b"200":
            raise RuntimeError(f"{path}: {reply!r}")
        return reply

    async def ask(self, path, body=None):
        """The reply and its latency, which is None if it had to be sent again."""
        began = time.perf_counter()
        for attempt in range(300):
            try:
                reply = await asyncio.wait_for(self.once(path, body), 30)
                return reply, None if attempt else time.perf_counter() - began
            except (ConnectionError, asyncio.IncompleteReadError):
                self.streams = None
                await asyncio.sleep(random.uniform(0.2, 1))
        raise TimeoutError("The server did not come back.")


def answers_of(study, model, enrolled):
    """All of a pilot's answers, worked out ahead so that they cost nothing under load."""
    (row,) = study.database.read(
        runs.join(scripts).select().where(runs.c.token == enrolled["token"])
    )
    timeline, issued, last = study.timeline(row._asdict()), study.opening(row.id), StoredResponse()
    player = Player(study.screens, model, enrolled)
    while last.status != FINISHED:
        for answer in player.turn(view(timeline, issued, last, row.steps)["screen"]).answers:
            last = advance(timeline, issued, last, answer, None)
            issued = issued.extended(last.issued)
            yield answer


def start(command):
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)


def kill(server):
    """With its workers, and with no chance to finish anything."""
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()


async def load(study, command, port, count, seconds):
    family = study.design.family
    model, pace = find_family(family).named_models[MODEL[family]], PACE[family]
    times = {"/api/responses": [], "/api/health": []}
    acknowledged, resent, is_steady, is_over = {}, 0, True, False

    async def timed(line, path, body=None):
        nonlocal resent
        await asyncio.sleep(random.uniform(0.5, 1.5) * (pace if body else 0.04))
        _, latency = await line.ask(path, body)
        resent += bool(body) and latency is None
        if latency and is_steady:
            times[path].append(1000 * latency)

    async def play(line, participant, answers):
        sent = acknowledged[participant] = []
        await asyncio.sleep(random.uniform(0, pace))
        for number, answer in enumerate(answers, 1):
            body = {"responses": [{"number": number, "answer": answer}]}
            await timed(line, "/api/responses", body)
            sent.append((number, answer))
            if is_over:
                return

    async def probe():
        line = Line(port)
        while not is_over:
            await timed(line, "/api/health")

    server, most = start(command), int(2 * (seconds + LONGEST_OUTAGE) / pace)
    try:
        admin, players = Line(port, study.token), []
        for index in range(count):
            newcomer = {"participant": str(index), "model": model.name}
            enrolled = json.loads((await admin.ask("/admin/pilots", newcomer))[0])
            answers = list(islice(answers_of(study, model, enrolled), most))
            players.append((Line(port, enrolled["token"]), enrolled["participant"], answers))
        await asyncio.gather(*(line.ask("/api/run") for line, *_ in players))  # as a page opens
        playing = asyncio.gather(probe(), *(play(*player) for player in players))
        await asyncio.sleep(seconds / 2)
        is_steady = False
        kill(server)
        server = start(command)
        await admin.ask("/api/health")
        await asyncio.sleep(SETTLING_SECONDS)
        is_steady = True
        await asyncio.sleep(seconds / 2)
        is_over = True
        await playing
    finally:
        kill(server)
    return acknowledged, resent, times


def measure(label, database, options):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "cogtransfer", "serve", options.design]
    command += ["--port", str(port), "--database", database, "--workers", str(options.workers)]
    with StoredStudy.start(load_design(options.design), database, seed=0) as study:
        acknowledged, resent, times = asyncio.run(
            load(study, command, port, options.participants, options.seconds)
        )
        lost = extra = 0
        for state in study.statuses("pilot"):
            stored = [(one.number, json.loads(one.answer)) for one in study.responses(state.run.id)]
            sent = acknowledged[state.run.pseudonym]
            lost += sum(response not in stored for response in sent)
            extra += max(0, len(stored) - len(sent))
    response, empty = (np.percentile(ms, [50, 95]) for ms in times.values())
    print(
        f"{label}: {sum(map(len, acknowledged.values())):,} responses acknowledged, {resent} of "
        f"them sent again after the kill; {lost} lost, {extra} doubled.\n"
        f"  95th percentile {response[1]:.2f} ms, empty route {empty[1]:.2f} ms: "
        f"{response[1] / empty[1]:.1f}x (medians {response[0]:.2f} and {empty[0]:.2f} ms)"
    )
    return lost + extra


@contextmanager
def scratch_database(server):
    url, name = sa.make_url(server), f"load_{uuid.uuid4().hex}"
    url = url.set(drivername="postgresql+psycopg")
    with sa.create_engine(url, isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--design", default="feature-transfer")
    parser.add_argument("--participants", type=int, default=200)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=20, help="of play that is timed")
    options = parser.parse_args()
    count, workers = options.participants, options.workers
    print(f"{count} simulated participants on {options.design}, --workers {workers}")
    with tempfile.TemporaryDirectory() as folder:
        faults = measure("SQLite", f"{folder}/load.sqlite", options)
    if server := os.environ.get("COGTRANSFER_TEST_POSTGRES"):
        with scratch_database(server) as database:
            faults += measure("PostgreSQL", database, options)
    else:
        print("PostgreSQL: not run, since COGTRANSFER_TEST_POSTGRES is not set.")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
