"""Store when a page was closed, and mark the runs that have played their last trial."""

import json

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"

LAST_OF_UNFINISHED = """
    SELECT run, number, next_step FROM responses AS own WHERE status = 'playing'
    AND number = (SELECT max(number) FROM responses WHERE run = own.run)"""
SCREENS = """
    SELECT text, 0 AS number FROM scripts WHERE run = :run UNION ALL
    SELECT issued, number FROM responses WHERE run = :run AND issued IS NOT NULL ORDER BY number"""
CLOSE = "UPDATE responses SET status = 'closing' WHERE run = :run AND number = :number"


def upgrade() -> None:
    op.add_column("runs", sa.Column("left_at", sa.Double))
    mark_closing(op.get_bind())


def mark_closing(connection: sa.Connection) -> None:
    for run, number, next_step in connection.execute(sa.text(LAST_OF_UNFINISHED)).all():
        texts = connection.scalars(sa.text(SCREENS), {"run": run})
        coming = map(json.loads, "\n".join(texts).split("\n")[next_step:])
        if not any("panel" in hidden for _, _, hidden in coming):
            connection.execute(sa.text(CLOSE), {"run": run, "number": number})
