"""Listen on a port, in this process or in several workers."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from cogtransfer.core.errors import InputError
from cogtransfer.server.app import build_app
from cogtransfer.server.database import Database
from cogtransfer.server.study import Study

TOKEN_VARIABLE = "COGTRANSFER_ADMIN_TOKEN"
SHORTEST_TOKEN = 16
_DATABASE_VARIABLE = "COGTRANSFER_WORKER_DATABASE"

# The access log would hold addresses and participants' IDs.
_SETTINGS: dict[str, Any] = {
    "access_log": False,
    "log_level": "warning",
    "server_header": False,
    "timeout_keep_alive": 75,
    "timeout_graceful_shutdown": 10,
    "ws": "none",
}


def admin_token(study: Study) -> str:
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


def run(app: FastAPI, study: Study, listener: socket.socket, workers: int) -> None:
    """Serve until interrupted."""
    if workers == 1:
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, **_SETTINGS)).run([listener])
        return
    os.environ[_DATABASE_VARIABLE] = study.database.url.render_as_string(hide_password=False)
    config = uvicorn.Config(
        f"{__name__}:worker_app",
        factory=True,
        workers=workers,
        timeout_worker_healthcheck=60,  # a busy machine is slow to start one
        **_SETTINGS,
    )
    Multiprocess(config, sockets=[listener]).run()


def worker_app() -> FastAPI:
    study = Study(Database(os.environ[_DATABASE_VARIABLE]))
    return build_app(study, admin_token(study))


@contextmanager
def in_background(study: Study) -> Iterator[str]:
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
