"""`cogtransfer simulate`."""

from pathlib import Path

import cogtransfer
from cogtransfer.cli.options import (
    DesignName,
    Jobs,
    ModelNames,
    OutFile,
    Scheduler,
    Seed,
    Settings,
    parse_settings,
)


def command(
    design: DesignName,
    *,
    out: OutFile,
    model: ModelNames = None,
    participants: int = 100,
    condition: list[str] | None = None,
    set: Settings = None,
    parameters_out: Path | None = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> object:
    """Let models play a design, and write their choices as a table.

    Args:
        participants: How many for each model and condition.
        condition: Only this condition. Repeat for more.
        parameters_out: A table of the parameters that each participant was given.
    """
    return cogtransfer.simulate(
        design,
        out=out,
        model=model,
        participants=participants,
        condition=condition,
        set=parse_settings(set),
        parameters_out=parameters_out,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
