"""`serve`: put a design in front of participants."""

from cogtransfer.commands.job import Job, Place
from cogtransfer.commands.result import Result
from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError, require_extra

DEFAULT_DATABASE = "study.sqlite"
MOST_WORKERS = 8  # with ten connections each, within PostgreSQL's default of 100


def require_server() -> None:
    require_extra("server", "fastapi", "uvicorn", "sqlalchemy", "alembic", "httpx")


def serve(
    design: Place | Design,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    database: Place = DEFAULT_DATABASE,
    workers: int = 1,
    seed: int | None = None,
) -> Result:
    """Print the links to the experiment and its admin page, and serve them until interrupted.

    A new study draws a seed unless one is given. The database keeps it, with the design.
    """
    require_server()
    from cogtransfer.server import hosting
    from cogtransfer.server.app import build_app
    from cogtransfer.server.study import Study
    from cogtransfer.server.wording import bonus_rule

    given = Job("serve", {"seed": seed or 0}).design(design)
    if not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"--workers must be from 1 to {MOST_WORKERS}, not {workers}.")
    with hosting.listen(host, port) as listener, Study.start(given, database, seed) as study:
        token, link = hosting.admin_token(study), hosting.address(listener)
        app, notes = build_app(study, token), list(study.screens.notes)
        if rule := bonus_rule(study.screens.experiment):
            notes.append(f"The design promises a bonus. {rule}")
        if given.experiment.consent is None:
            notes.append("The consent form is a generic one. Put yours in experiment.consent.")
        lines = [
            f"Serving {given.name} from {study.database.name}, with seed {study.seed}.",
            *(f"Note: {note}" for note in notes),
            f"Participants: {link}/?participant=ID",
            f"Preview:      {link}/?preview=1",
            f"Admin:        {link}/admin?token={token}",
        ]
        print("\n".join(lines), flush=True)
        hosting.run(app, study, listener, workers)
    return Result(["Stopped. The same command goes on with this study."])
