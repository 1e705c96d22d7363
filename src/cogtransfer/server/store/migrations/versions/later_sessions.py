"""Let a person have a run for each session."""

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"

AS_POSTGRES_NAMES_THEM = {"uq": "%(table_name)s_%(column_0_N_name)s_key"}


def upgrade() -> None:
    with op.batch_alter_table("runs", naming_convention=AS_POSTGRES_NAMES_THEM) as runs:
        runs.add_column(sa.Column("session", sa.Integer, nullable=False, server_default="1"))
        runs.drop_constraint("runs_kind_participant_key", type_="unique")
        runs.create_unique_constraint("one_run_a_session", ["kind", "participant", "session"])
