"""`cogtransfer replay`."""

from pathlib import Path

import cogtransfer
from cogtransfer.cli.options import (
    DataFile,
    Jobs,
    ModelNames,
    OutFile,
    Scheduler,
    Seed,
    Settings,
    parse_settings,
)


def command(
    data: DataFile,
    *,
    out: OutFile,
    model: ModelNames = None,
    parameters: Path | None = None,
    set: Settings = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> object:
    """Add to each row what a model expected and believed.

    Args:
        parameters: Each participant's model and parameters, as in fits.csv.
    """
    return cogtransfer.replay(
        data,
        out=out,
        model=model,
        parameters=parameters,
        set=parse_settings(set),
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
