"""`cogtransfer serve`."""

from typing import Annotated

from cyclopts import Parameter

import cogtransfer
from cogtransfer.cli.options import DesignName

DatabaseName = Annotated[
    str, Parameter(help="An SQLite file, or a PostgreSQL URL.", env_var="COGTRANSFER_DATABASE")
]


def command(
    design: DesignName,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    database: DatabaseName = "study.sqlite",
    workers: int = 1,
    seed: int | None = None,
) -> object:
    """Run a design on people, in their browsers.

    Args:
        port: The port to listen on, or 0 for any free one.
        host: The address to listen on.
        workers: How many processes share the port and the database.
        seed: Decides everyone's trials. Left out, a new study draws one, and keeps it.
    """
    return cogtransfer.serve(
        design, port=port, host=host, database=database, workers=workers, seed=seed
    )
