"""`cogtransfer pilot`."""

from typing import Annotated

from cyclopts import Parameter

import cogtransfer
from cogtransfer.cli.options import ModelNames, Settings, parse_settings


def command(
    study: str,
    *,
    model: ModelNames = None,
    participants: int = 4,
    token: Annotated[str | None, Parameter(env_var="COGTRANSFER_ADMIN_TOKEN")] = None,
    database: str | None = None,
    pace: float = 0,
    set: Settings = None,
    seed: int | None = None,
) -> object:
    """Let models take part in the browser experiment, through its HTTP interface.

    Args:
        study: The address of a running server, or a design to serve while they play.
        participants: How many of each model. They play at once.
        token: The admin token of a running server.
        database: Where a design's pilots are stored. pilot.sqlite, if left out.
        pace: Seconds before each response.
        seed: The seed of a design's new study.
    """
    return cogtransfer.pilot(
        study,
        model=model,
        participants=participants,
        token=token,
        database=database,
        pace=pace,
        set=parse_settings(set),
        seed=seed,
    )
