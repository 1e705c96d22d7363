"""Store each screen with the response that led to it."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("responses", sa.Column("issued", sa.Text))
