"""`cogtransfer fit`."""

from pathlib import Path
from typing import Literal

import cogtransfer
from cogtransfer.cli.options import (
    DataFile,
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
    data: DataFile,
    *,
    out: OutFolder = Path("results"),
    model: ModelNames = None,
    method: Literal["ml", "map", "hierarchical"] | None = None,
    holdout: Literal["block", "stage"] | None = None,
    folds: int = 5,
    by_condition: bool = False,
    set: Settings = None,
    report: WithReport = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> object:
    """Fit models to each participant, and compare them.

    Args:
        method: Maximum likelihood, maximum a posteriori, or with a fitted group distribution.
            If left out it is ml, or map with --holdout.
        holdout: Also score choices that a fit did not see: folds of blocks, or other stages.
        folds: How many folds of blocks.
        by_condition: With the hierarchical method, one group distribution for each condition.
    """
    return cogtransfer.fit(
        data,
        out=out,
        model=model,
        method=method,
        holdout=holdout,
        folds=folds,
        by_condition=by_condition,
        set=parse_settings(set),
        report=report,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
