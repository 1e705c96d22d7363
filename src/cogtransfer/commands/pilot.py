"""`pilot`: let models take part through the real HTTP interface."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Annotated

from cogtransfer.commands import Result, options
from cogtransfer.commands.options import Option
from cogtransfer.commands.serve import folder_of, require_server
from cogtransfer.core.errors import InputError

PILOT_DATABASE = "pilot.sqlite"
MOST_PILOTS = 500  # for each model


def pilot(
    study: Annotated[options.Design, Option(str)],
    model: options.Models = None,
    *,
    participants: int = 4,
    token: Annotated[str | None, Option(settings={"env_var": "COGTRANSFER_ADMIN_TOKEN"})] = None,
    database: Annotated[options.Place | None, Option(str | None)] = None,
    pace: float = 0,
    set: options.Settings = None,
    seed: int | None = None,
) -> Result:
    """Let models take part in the browser experiment, through its HTTP interface.

    Args:
        study: The address of a running server, or a design to serve on loopback while they play.
        participants: How many of each model. They play at once.
        token: The admin token of a running server.
        database: Where a design's pilots are stored. pilot.sqlite, if left out.
        pace: Seconds before each response.
        seed: The seed of a design's new study.

    Returns:
        The table "runs". Their choices come from `export(kind="pilot")`.
    """
    require_server()
    import httpx
    import polars as pl

    from cogtransfer.commands.job import Job
    from cogtransfer.files.designs import parse_design
    from cogtransfer.server.screens.base import screens_of
    from cogtransfer.server.store.study import StoredStudy
    from cogtransfer.server.web.hosting import in_background
    from cogtransfer.server.web.piloting import Connection, take_part

    job = Job("pilot", seed=seed)
    options.require_range("participants", participants, 1, MOST_PILOTS)
    if not 0 <= pace <= 60:
        raise InputError(f"--pace must be from 0 to 60 seconds, not {pace}.")
    with ExitStack() as stack:
        is_running = isinstance(study, str) and study.startswith(("http://", "https://"))
        if is_running:
            if not (token and token.isascii()) or database or seed is not None:
                raise InputError("A running study needs its --token, and no --database or --seed.")
            link, flag = str(study).partition("?")[0], ""
        else:
            design = job.design(study)
            screens_of(design)  # these two refuse before a file is made
            job.models(model, design, set)
            place = database or PILOT_DATABASE
            local = stack.enter_context(StoredStudy.start(design, place, seed, folder_of(study)))
            link, token = stack.enter_context(in_background(local)), local.token
            job.warnings += local.database.notes
            flag = f" --database {local.database.name}"
        limits = httpx.Limits(max_connections=participants)
        try:
            client = httpx.Client(base_url=link, timeout=30, limits=limits, trust_env=is_running)
        except httpx.InvalidURL as error:
            raise InputError(f"{link} is not an address: {error}") from error
        connection = Connection(stack.enter_context(client), token)
        design = parse_design(connection.ask("admin/study"), link)
        screens, models = screens_of(design), job.agents(model, design, set)
        pool = stack.enter_context(ThreadPoolExecutor(participants))
        stack.callback(setattr, connection, "is_cancelled", True)
        agents = [agent for agent in models for _ in range(participants)]
        finished = pool.map(lambda agent: take_part(connection, screens, agent, pace), agents)
        runs = pl.DataFrame(list(finished))
    findings = [
        f"{len(runs):,} simulated participants finished {design.name}, and the server stored all "
        f"{runs['responses'].sum():,} responses.",
        f"For their choices, run: cogtransfer export{flag} --kind pilot --out pilot.csv",
    ]
    return Result(findings + job.remarks[:1], {"runs": runs}, job.warnings)
