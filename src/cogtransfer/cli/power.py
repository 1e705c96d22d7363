"""`cogtransfer power`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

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
    participants: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None,
    inattentive: float = 0.0,
    level: float = 0.05,
    pool: int = 4000,
    set: Settings = None,
    report: WithReport = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> object:
    """Work out the chance of detecting each contrast, for each model and sample size.

    Args:
        participants: Sample sizes, over all conditions together.
        inattentive: The share of people who respond at random.
        level: The level of the two-sided test.
        pool: Simulated agents for each model and condition, from which samples are drawn.
    """
    return cogtransfer.power(
        design,
        out=out,
        model=model,
        participants=participants,
        inattentive=inattentive,
        level=level,
        pool=pool,
        set=parse_settings(set),
        report=report,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
