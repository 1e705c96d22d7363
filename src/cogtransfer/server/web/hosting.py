"""Listen on a port, in this process or in several workers."""

import gc
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.sharedctypes import RawValue
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from cogtransfer.core.errors import InputError
from cogtransfer.server.store.database import Database
from cogtransfer.server.store.study import StoredStudy
from cogtransfer.server.web.app import build_app

TOKEN_VARIABLE = "COGTRANSFER_ADMIN_TOKEN"
SHORTEST_TOKEN = 16
# In seconds. A write gives up its turn at each call to the database, and must soon get it back.
SWITCH_INTERVAL = 0.0005
LONGEST_WAIT = 5  # seconds, of one worker for the others to start

# The access log would hold addresses and participants' IDs.
_SETTINGS: dict[str, Any] = {
    "access_log": False,
    "log_level": "warning",
    "server_header": False,
    "timeout_keep_alive": 75,
    "timeout_graceful_shutdown": 10,
    "ws": "none",
}


def admin_token(study: StoredStudy) -> str:
    token = os.environ.get(TOKEN_VARIABLE, study.token)
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isalnum()):
        raise InputError(f"{TOKEN_VARIABLE} must be {SHORTEST_TOKEN} or more letters and digits.")
    return token


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise InputError(f"--port must be from 0 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}. Give another "
            "--port or --host."
        ) from error
    # Connections inherit this. Without it, each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: FastAPI, study: StoredStudy, listener: socket.socket, workers: int) -> None:
    """Serve until interrupted."""
    if workers == 1:
        _shorten_pauses()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, **_SETTINGS)).run([listener])
        return
    database = study.database.url.render_as_string(hide_password=False)
    config = uvicorn.Config(
        partial(worker_app, database, RawValue("i", workers)),
        factory=True,
        workers=workers,
        timeout_worker_healthcheck=60,  # a busy machine is slow to start one
        **_SETTINGS,
    )
    Multiprocess(config, sockets=[listener]).run()


def worker_app(database: str, starting: Any) -> FastAPI:
    """`starting` counts the workers that are not ready. It has no lock for a dead one to hold."""
    study = StoredStudy(Database(database))
    app = build_app(study, admin_token(study))
    _shorten_pauses()
    # After a restart, the first to be ready would otherwise take everyone's connection, for good.
    starting.value, deadline = starting.value - 1, time.monotonic() + LONGEST_WAIT
    while starting.value > 0 and time.monotonic() < deadline:
        time.sleep(0.002)
    return app


def _shorten_pauses() -> None:
    """Two settings of the interpreter, for a process that does nothing but serve."""
    gc.freeze()  # or each full collection walks all of Numba, while everyone waits
    sys.setswitchinterval(SWITCH_INTERVAL)


@contextmanager
def in_background(study: StoredStudy) -> Iterator[str]:
    """Serve on a free loopback port while the block runs, and yield the address."""
    server = uvicorn.Server(uvicorn.Config(build_app(study, study.token), **_SETTINGS))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address(listener)
        finally:
            server.should_exit = True
            thread.join()
