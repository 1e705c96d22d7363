"""`cogtransfer recover`."""

from pathlib import Path
from typing import Literal

import cogtransfer
from cogtransfer.cli.options import (
    DesignName,
    Jobs,
    ModelNames,
    OutFolder,
    Scheduler,
    Seed,
    Settings,
    WithReport,
    parse_settings,
)


def command(
    design: DesignName,
    *,
    out: OutFolder = Path("results"),
    model: ModelNames = None,
    participants: int = 50,
    method: Literal["ml", "map"] = "map",
    set: Settings = None,
    report: WithReport = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> object:
    """Find out which parameters and models a design can tell apart.

    Args:
        participants: How many to simulate from each model, over all conditions.
        method: How they are fitted.
    """
    return cogtransfer.recover(
        design,
        out=out,
        model=model,
        participants=participants,
        method=method,
        set=parse_settings(set),
        report=report,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
