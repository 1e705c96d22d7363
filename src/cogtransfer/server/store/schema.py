"""The tables of a study. A change here needs a migration in migrations/versions."""

import sqlalchemy as sa

metadata = sa.MetaData()

study = sa.Table(
    "study",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),  # always 1
    sa.Column("written", sa.Text, nullable=False),  # the design's own fields, as JSON
    sa.Column("design", sa.Text, nullable=False),  # with defaults, and pictures' addresses
    sa.Column("seed", sa.Text, nullable=False),
    sa.Column("token", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
)

pictures = sa.Table(
    "pictures",
    metadata,
    sa.Column("address", sa.Text, primary_key=True),
    sa.Column("media_type", sa.Text, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("kind", sa.Text, nullable=False),  # person, preview or pilot
    sa.Column("participant", sa.Text, nullable=False),  # the recruiter's ID
    sa.Column("recruitment", sa.Text, nullable=False),  # the recruiter's other IDs, as JSON
    sa.Column("pseudonym", sa.Text, nullable=False, unique=True),  # with .2 in session 2
    sa.Column("token", sa.Text, nullable=False, unique=True),
    sa.Column("model", sa.Text, nullable=False),  # of a pilot
    sa.Column("condition", sa.Text, nullable=False),
    sa.Column("place", sa.Integer, nullable=False),  # within the condition, which gives the seeds
    sa.Column("code", sa.Text, nullable=False),
    sa.Column("steps", sa.Integer, nullable=False),  # its screens, if no trial is skipped
    sa.Column("set_aside", sa.Boolean, nullable=False),
    sa.Column("loads", sa.Integer, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),  # seconds since 1970
    sa.Column("loaded_at", sa.Double, nullable=False),
    sa.Column("left_at", sa.Double),  # when its page was last closed
    sa.Column("session", sa.Integer, nullable=False, server_default="1"),
    sa.Column("paid_at", sa.Double),  # when its bonus was marked as paid
    sa.UniqueConstraint("kind", "participant", "session", name="one_run_a_session"),
)

scripts = sa.Table(
    "scripts",
    metadata,
    sa.Column("run", sa.ForeignKey("runs.id"), primary_key=True),
    sa.Column("text", sa.Text, nullable=False),  # the screens up to the first trial
    sa.Column("dealt", sa.Text),  # every trial that may be played, and the screens between them
    sa.Column("lasting", sa.Text),  # what the person keeps for their next session, as JSON
)

# `StoredResponse` explains the columns.
# Rows are only ever added. The key is what stores a response once, however often it is sent.
responses = sa.Table(
    "responses",
    metadata,
    sa.Column("run", sa.ForeignKey("runs.id"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("step", sa.Integer, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Column("rt_ms", sa.Double),
    sa.Column("reward", sa.Double),
    sa.Column("panel", sa.Text),
    sa.Column("visit", sa.Integer),
    sa.Column("next_step", sa.Integer, nullable=False),
    sa.Column("cell", sa.Integer),
    sa.Column("presses", sa.Integer, nullable=False),
    sa.Column("points", sa.Double, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("stored_at", sa.Double, nullable=False),
    sa.Column("issued", sa.Text),
    sa.Column("circumstances", sa.Text),
)
