"""`serve`: put a design in front of participants."""

from pathlib import Path
from typing import TYPE_CHECKING

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import require_extra

if TYPE_CHECKING:
    from cogtransfer.server.store.study import StoredStudy

DEFAULT_DATABASE = "study.sqlite"
MOST_WORKERS = 8  # with ten connections each, within PostgreSQL's default of 100


def require_server() -> None:
    require_extra("server", "fastapi", "uvicorn", "sqlalchemy", "alembic", "httpx", "linkify_it")


def folder_of(design: options.Design) -> Path:
    """Where a design's pictures are."""
    from cogtransfer.files.designs import design_file

    return design_file(design).parent if isinstance(design, str | Path) else Path()


def serve(
    design: options.Design,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    database: options.Database = DEFAULT_DATABASE,
    workers: int = 1,
    seed: int | None = None,
) -> Result:
    """Run a design on people, in their browsers.

    It prints the links to the experiment and its admin page, and serves them until interrupted.

    Args:
        port: The port to listen on, or 0 for any free one.
        host: The address to listen on.
        workers: How many processes share the port and the database.
        seed: Decides everyone's trials. Left out, a new study draws one, and keeps it.
    """
    require_server()
    from cogtransfer.files.designs import open_design
    from cogtransfer.server.store.study import StoredStudy
    from cogtransfer.server.web import hosting
    from cogtransfer.server.web.app import build_app

    options.require_seed(seed)
    given = open_design(design)
    options.require_range("workers", workers, 1, MOST_WORKERS)
    with (
        hosting.listen(host, port) as listener,
        StoredStudy.start(given, database, seed, folder_of(design)) as study,
    ):
        token, link = hosting.admin_token(study), hosting.address(listener)
        app = build_app(study, token)
        lines = [
            f"Serving {given.name} from {study.database.name}, with seed {study.seed}.",
            *(f"Note: {note}" for note in _notes(study)),
            f"Participants: {link}/?participant=ID",
            *(
                f"{f'Session {number}:':14}{link}/?participant=ID&session={number}"
                for number in range(2, len(given.experiment.sessions) + 1)
            ),
            f"Preview:      {link}/?preview=1",
            f"Admin:        {link}/admin?token={token}",
        ]
        print("\n".join(lines), flush=True)
        hosting.run(app, study, listener, workers)
    return Result(["Stopped. The same command goes on with this study."])


def _notes(study: "StoredStudy") -> list[str]:
    """What the researcher should know before anyone takes part."""
    from cogtransfer.server.screens.wording import unstated_bounds, untranslated

    given, experiment = study.written.experiment, study.screens.experiment
    notes = [*study.written.warnings, *study.database.notes, *study.screens.notes]
    if bonus := experiment.bonus:
        above = f" above {bonus.above:,.15g}" if bonus.above else ""
        most = f", up to {bonus.most:,.2f}" if bonus.most else ""
        notes.append(
            f"The design promises a bonus, in {bonus.currency}, of {bonus.per_point:,.15g} for "
            f"each point{above}{most}."
        )
    if bounds := unstated_bounds(experiment):
        notes.append(f"words.bonus_rule should state {' and '.join(bounds)}.")
    if english := untranslated(given, experiment, study.screens.unlabelled):
        notes.append(f"Wherever these are shown, they are untranslated: {', '.join(english)}.")
    if given.consent is None:
        notes.append("The consent form is a generic one. Put yours in experiment.consent.")
    return notes
