"""Find a database's revision, upgrade it, and copy it without writing to it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

VERSION_TABLE = "cogtransfer_version"
MIGRATIONS = Path(__file__).with_name("migrations")
ROWS_AT_ONCE = 5000
WAL_MODE = b"\2\2"  # bytes 18 and 19 of an SQLite file


def known_revisions() -> list[str]:
    """The newest first."""
    return [script.revision for script in ScriptDirectory(str(MIGRATIONS)).walk_revisions()]


def revision_of(connection: sa.Connection) -> str | None:
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    return context.get_current_revision()


def upgrade(connection: sa.Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def copy_sqlite(file: Path, copy: Path) -> None:
    """As it stands at one moment, even while a server writes to it."""
    file = file.resolve()
    if not _is_closed_wal_file(file):
        try:
            with (
                closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", 30, uri=True)) as source,
                closing(sqlite3.connect(copy)) as target,
            ):
                source.execute("BEGIN")  # `backup` would wait for its own lock without end
                source.execute("SELECT count(*) FROM sqlite_master")
                source.backup(target)
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise
    # To read it, SQLite would write: to recover from a crash, or to make its log. So no server has
    # it open, and that can be done to a plain copy.
    for suffix in ("", "-journal", "-wal"):
        if Path(f"{file}{suffix}").exists():
            shutil.copyfile(f"{file}{suffix}", f"{copy}{suffix}")


def _is_closed_wal_file(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(20)[18:] == WAL_MODE and not Path(f"{file}-wal").exists()


def copy_postgres(engine: sa.Engine, revision: str, copy: Path) -> None:
    """As it stands at one moment, into an SQLite file of the same revision."""
    snapshot = {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
    sqlite = sa.create_engine(sa.URL.create("sqlite", database=str(copy)), poolclass=sa.NullPool)
    with engine.connect().execution_options(**snapshot) as source, sqlite.begin() as target:
        upgrade(target, revision)
        (tables := sa.MetaData()).reflect(target, only=lambda name, _: name != VERSION_TABLE)
        for table in tables.sorted_tables:
            rows = source.execute(table.select().execution_options(yield_per=ROWS_AT_ONCE))
            for part in rows.mappings().partitions():
                target.execute(table.insert(), list(map(dict, part)))
