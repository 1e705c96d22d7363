"""`cogtransfer reproduce`."""

from pathlib import Path
from typing import Literal

import cogtransfer
from cogtransfer.cli.options import Jobs, OutFolder, Scheduler, Seed, WithReport


def command(
    paper: Literal["generalization", "transfer"] | None = None,
    *,
    out: OutFolder = Path("results"),
    data: Path | None = None,
    participants: int | None = None,
    report: WithReport = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> object:
    """Reproduce the simulations of one paper, or of both.

    Args:
        paper: Franklin & Frank (generalization), or Malloy et al. (transfer).
        data: People's choices, for the comparison of models in Malloy et al.
        participants: Simulated agents for each model and condition, if not the usual number.
    """
    return cogtransfer.reproduce(
        paper,
        out=out,
        data=data,
        participants=participants,
        report=report,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
