"""Reading never writes to a database, and `serve` backs one up before it upgrades it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from released import using

import cogtransfer
from cogtransfer import InputError
from cogtransfer.server.store import revisions
from cogtransfer.server.store.study import StoredStudy

DESIGN = using.STORED / "cards.toml"
CHOICES = len(using.rows(using.STORED / "cards-choices.csv"))


@pytest.fixture
def old_sqlite(tmp_path, monkeypatch):
    """A study at revision 1."""
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("old.sqlite")) as database:
        database.executescript((using.STORED / "cards.sql").read_text("utf-8"))
    return "old.sqlite"


@pytest.fixture
def old_postgres(old_sqlite, postgres):
    with engine(old_sqlite).connect() as source, engine(postgres).begin() as target:
        revisions.upgrade(target, "1")
        (tables := sa.MetaData()).reflect(target, only=["study", "runs", "scripts", "responses"])
        for table in tables.sorted_tables:
            target.execute(table.insert(), source.execute(table.select()).mappings().all())
    return postgres


@pytest.fixture(params=["old_sqlite", "old_postgres"])
def old(request):
    return request.getfixturevalue(request.param)


def engine(place):
    url = sa.make_url(place if "://" in str(place) else f"sqlite:///{place}")
    driver = "sqlite" if url.drivername == "sqlite" else "postgresql+psycopg"
    return sa.create_engine(url.set(drivername=driver), poolclass=sa.NullPool)


def contents(place):
    with engine(place).connect() as connection:
        (tables := sa.MetaData()).reflect(connection)
        return {name: set(connection.execute(t.select())) for name, t in tables.tables.items()}


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


def exported(place):
    return cogtransfer.export(database=place, unfinished=True).table


def test_export_leaves_an_older_database_as_it_is(old):
    before = contents(old), files()
    assert len(exported(old)) == CHOICES
    with pytest.raises(InputError, match="no finished pilot runs"):
        cogtransfer.export(database=old, kind="pilot")
    assert (contents(old), files()) == before


def test_export_reads_a_read_only_file_in_the_first_releases_mode(old_sqlite):
    with closing(sqlite3.connect(old_sqlite)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    Path(old_sqlite).chmod(0o400)
    before = files()
    assert len(exported(old_sqlite)) == CHOICES
    assert files() == before


def test_import_makes_no_log_beside_such_a_file(old_sqlite):
    with closing(sqlite3.connect(old_sqlite)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    before = files()
    with pytest.raises(InputError, match=r"has the tables .*responses"):
        cogtransfer.import_(old_sqlite)
    assert files() == before


def test_export_needs_only_the_right_to_read_postgres(old_postgres):
    read_only = f"{old_postgres}{'&' if '?' in old_postgres else '?'}options="
    read_only += "-cdefault_transaction_read_only%3Don"
    before = exported(read_only)
    StoredStudy.start(cogtransfer.load_design(DESIGN), old_postgres).database.close()
    assert exported(read_only).equals(before)


def test_export_reads_the_file_of_a_server_that_crashed_in_a_commit(old_sqlite):
    with closing(sqlite3.connect(old_sqlite)) as database:
        database.execute("PRAGMA cache_size = 1")  # so that the change reaches the file
        database.execute("UPDATE responses SET answer = hex(zeroblob(9000))")
        for suffix in ("", "-journal"):
            shutil.copyfile(old_sqlite + suffix, f"crashed.sqlite{suffix}")
    before = files()
    assert exported("crashed.sqlite").equals(exported(old_sqlite))
    assert files() == before


def test_serving_an_older_database_backs_it_up_first_and_once(old):
    before, choices = contents(old), exported(old)
    for is_first in (True, False):
        with StoredStudy.start(cogtransfer.load_design(DESIGN), old) as study:
            [backup] = Path().glob("*-backup-*")
            assert (backup.name in "".join(study.database.notes)) == is_first
    assert contents(backup) == before != contents(old)
    assert backup.stat().st_mode & 0o077 == 0
    assert exported(backup).equals(choices)
    assert exported(old).equals(choices)


def test_without_a_backup_nothing_is_upgraded(old_sqlite, monkeypatch):
    def fill_the_disk(file, copy):
        copy.write_bytes(b"SQLite")
        raise sqlite3.OperationalError("database or disk is full")

    before = files()
    monkeypatch.setattr("cogtransfer.server.store.database.copy_sqlite", fill_the_disk)
    with pytest.raises(InputError, match=r"disk is full\. The database was left as it is"):
        StoredStudy.start(cogtransfer.load_design(DESIGN), old_sqlite)
    assert files() == before


def test_a_later_releases_database_is_refused_untouched(old):
    with engine(old).begin() as connection:
        connection.exec_driver_sql(f"UPDATE {revisions.VERSION_TABLE} SET version_num = '999'")
    before = files()
    with pytest.raises(InputError, match="from a later cogtransfer"):
        exported(old)
    with pytest.raises(InputError, match="from a later cogtransfer"):
        StoredStudy.start(cogtransfer.load_design(DESIGN), old)
    assert files() == before
