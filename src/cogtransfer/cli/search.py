"""`cogtransfer search`."""

from pathlib import Path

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
    candidates: int = 240,
    participants: int = 300,
    set: Settings = None,
    report: WithReport = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> object:
    """Search for the design that best tells models apart, with no more trials.

    Args:
        candidates: How many designs to try.
        participants: Simulated agents for each candidate, model and condition.
    """
    return cogtransfer.search(
        design,
        out=out,
        model=model,
        candidates=candidates,
        participants=participants,
        set=parse_settings(set),
        report=report,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
