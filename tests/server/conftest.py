import os
import shutil
import uuid
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sa

from cogtransfer.server.store.study import StoredStudy
from cogtransfer.server.web.hosting import in_background

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def lacking(reason):
    (pytest.fail if os.environ.get("COGTRANSFER_REQUIRE_SERVICES") else pytest.skip)(reason)


@pytest.fixture
def postgres():
    """The URL of a new, empty database."""
    if not (given := os.environ.get("COGTRANSFER_TEST_POSTGRES")):
        lacking("COGTRANSFER_TEST_POSTGRES does not give the URL of a PostgreSQL server")
    url, name = sa.make_url(given), f"test_{uuid.uuid4().hex}"
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT"
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture
def sqlite(tmp_path):
    return str(tmp_path / "study.sqlite")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def host(sqlite):
    """Serve a design on loopback. The client that is returned has `study` and `admin` headers."""
    with ExitStack() as stack:

        def start(design, database=sqlite, seed=1, folder=Path()):
            study = stack.enter_context(StoredStudy.start(design, database, seed, folder))
            link = stack.enter_context(in_background(study))
            client = stack.enter_context(httpx.Client(base_url=link, timeout=60, trust_env=False))
            client.study, client.admin = study, {"Authorization": f"Bearer {study.token}"}
            return client

        yield start


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        lacking("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    from server.firefox import started

    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        lacking("firefox is not on the PATH")
    with started(program, tmp_path_factory.mktemp("firefox")) as send:
        yield send


@pytest.fixture
def context(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as own:
        yield own
