"""Store how each response was given."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("responses", sa.Column("circumstances", sa.Text))
