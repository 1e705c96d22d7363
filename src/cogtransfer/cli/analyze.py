"""`cogtransfer analyze`."""

from typing import Literal

import cogtransfer
from cogtransfer.cli.options import (
    DataFile,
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
    data: DataFile,
    *,
    design: DesignName,
    out: OutFolder,
    exclude: bool = False,
    screen: Literal["accuracy", "binomial"] = "accuracy",
    keep: Literal["attentive", "largest"] = "attentive",
    slopes: bool = True,
    learning: bool = True,
    similarity: bool = True,
    model: ModelNames = None,
    set: Settings = None,
    contrast: list[str] | None = None,
    draws: int = 750,
    warmup: int = 300,
    chains: int = 4,
    report: WithReport = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> object:
    """Estimate a design's contrasts from choices, with the rest of a results section.

    Args:
        exclude: Drop the participants in exclusions.csv. Without it, they are only listed.
        screen: Grid worlds. The mixture's second measure: accuracy, or its chance probability.
        keep: Grid worlds. Keep each cluster that is well above chance, or only the largest.
        slopes: Grid worlds. Let participants differ in their effects, not only their intercepts.
        learning: Grid worlds. Run the regressions of learning in training.
        similarity: Grid worlds. Compare people's effects with those that each --model predicts.
        contrast: Grid worlds. A contrast for that comparison; repeat it. The first two if left out.
        draws: Grid worlds. Posterior draws kept from each chain.
        warmup: Grid worlds. Draws that tune each chain first.
        chains: Grid worlds. Chains for each regression.
    """
    return cogtransfer.analyze(
        data,
        design,
        out=out,
        exclude=exclude,
        screen=screen,
        keep=keep,
        slopes=slopes,
        learning=learning,
        similarity=similarity,
        model=model,
        set=parse_settings(set),
        contrast=contrast,
        draws=draws,
        warmup=warmup,
        chains=chains,
        report=report,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
