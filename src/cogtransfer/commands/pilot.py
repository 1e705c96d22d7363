"""`pilot`: let models take part through the real HTTP interface."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import polars as pl

from cogtransfer.commands.job import Job, Models, Place
from cogtransfer.commands.result import Result
from cogtransfer.commands.serve import require_server
from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.files.designs import parse_design

PILOT_DATABASE = "pilot.sqlite"
MOST_PILOTS = 500  # for each model


def pilot(
    study: Place | Design,
    model: Models = None,
    *,
    participants: int = 4,
    token: str | None = None,
    database: Place | None = None,
    pace: float = 0,
    set: Mapping[str, float] | None = None,
    seed: int | None = None,
) -> Result:
    """Let `participants` of each model play at once, from the consent form to the code.

    `study` is the address of a running server, with its admin `token`; or a design, which is
    served on loopback from `database` for as long as they play. `pace` is the seconds before each
    response. `result["runs"]` has a row for each, and `export(kind="pilot")` has their choices.
    """
    require_server()
    import httpx

    from cogtransfer.server.hosting import in_background
    from cogtransfer.server.piloting import Connection, take_part
    from cogtransfer.server.script import screens_of
    from cogtransfer.server.study import Study

    job = Job("pilot", {"seed": seed or 0})
    if not 1 <= participants <= MOST_PILOTS:
        raise InputError(f"--participants must be from 1 to {MOST_PILOTS}, not {participants}.")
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
            job.models(model, find_family(design.family), set)  # refuses before a file is made
            own = stack.enter_context(Study.start(design, database or PILOT_DATABASE, seed))
            link, token = stack.enter_context(in_background(own)), own.token
            flag = f" --database {own.database.name}"
        limits = httpx.Limits(max_connections=participants)
        try:
            client = httpx.Client(base_url=link, timeout=30, limits=limits, trust_env=is_running)
        except httpx.InvalidURL as error:
            raise InputError(f"{link} is not an address: {error}") from error
        connection = Connection(stack.enter_context(client), token)
        design = parse_design(connection.ask("admin/study"), link)
        screens, models = screens_of(design), job.models(model, find_family(design.family), set)
        pool = stack.enter_context(ThreadPoolExecutor(participants))
        stack.callback(setattr, connection, "is_cancelled", True)
        players = [each for each in models for _ in range(participants)]
        runs = pl.DataFrame(
            list(pool.map(lambda m: take_part(connection, screens, m, pace), players))
        )
    findings = [
        f"{len(runs):,} simulated participants finished {design.name}, and the server stored all "
        f"{runs['responses'].sum():,} responses.",
        f"For their choices, run: cogtransfer export{flag} --kind pilot --out pilot.csv",
    ]
    return Result(findings, {"runs": runs})
