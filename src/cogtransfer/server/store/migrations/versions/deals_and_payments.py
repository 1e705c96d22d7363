"""Store each run's trials when they are drawn, and when its bonus was paid."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    op.add_column("scripts", sa.Column("dealt", sa.Text))
    op.add_column("scripts", sa.Column("lasting", sa.Text))
    op.add_column("runs", sa.Column("paid_at", sa.Double))
