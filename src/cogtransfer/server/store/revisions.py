"""Find a database's revision, upgrade it, and copy PostgreSQL's to a file."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

VERSION_TABLE = "cogtransfer_version"
MIGRATIONS = Path(__file__).with_name("migrations")
ROWS_AT_ONCE = 5000


def known_revisions() -> list[str]:
    """Every revision that this release has a migration for, with the newest first."""
    return [script.revision for script in ScriptDirectory(str(MIGRATIONS)).walk_revisions()]


def revision_of(connection: sa.Connection) -> str | None:
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    return context.get_current_revision()


def upgrade(connection: sa.Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def copy_postgres(engine: sa.Engine, revision: str, copy: Path) -> None:
    """Copy a snapshot of the database into an SQLite file of the same revision."""
    snapshot = {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
    sqlite = sa.create_engine(sa.URL.create("sqlite", database=str(copy)), poolclass=sa.NullPool)
    with engine.connect().execution_options(**snapshot) as source, sqlite.begin() as target:
        upgrade(target, revision)
        (tables := sa.MetaData()).reflect(target, only=lambda name, _: name != VERSION_TABLE)
        for table in tables.sorted_tables:
            rows = source.execute(table.select().execution_options(yield_per=ROWS_AT_ONCE))
            for part in rows.mappings().partitions():
                target.execute(table.insert(), list(map(dict, part)))
