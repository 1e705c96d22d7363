"""`recover`: which parameters and models can a design tell apart?"""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import polars as pl

from cogtransfer.commands.job import Job, Models, Place, check_participants
from cogtransfer.commands.result import Result
from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError, unknown
from cogtransfer.foresight import recovery
from cogtransfer.foresight.recovery import RECOVERED, TOLD_APART, TRADED
from cogtransfer.inference.estimates import Estimator
from cogtransfer.inference.fitting import Fitter

if TYPE_CHECKING:
    from cogtransfer.report.page import Report


def recover(
    design: Place | Design,
    model: Models = None,
    *,
    participants: int = 50,
    method: Literal["ml", "map"] = "map",
    set: Mapping[str, float] | None = None,
    out: Place | None = None,
    report: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Simulate `participants` from each model, and fit every model to them.

    The tables are "parameter_recovery", "model_recovery", "trade_offs" and "model_pairs".
    """
    with Job("recover", locals()) as job:
        check_participants(participants, 3)
        if method not in ("ml", "map"):
            raise unknown("method", method, ["ml", "map"])
        study = job.design(design)
        models = job.players(model, study, set)
        estimate = Estimator(Fitter(job.runner, seed), method)
        found = [
            recovery.recover_model(study, each, models, participants, estimate) for each in models
        ]
        flags = Counter(text for each in found for text in each.warnings)
        serious = [text for text in flags if text.startswith(("failed", "invalid", "reached"))]
        job.warnings += [f"{flags[text]} fits: {text}" for text in serious[:5]]
        if min(len(each.true) for each in found) < 3:
            raise InputError(f"Too few fits succeeded to measure recovery. {job.warnings[0]}")
        tables = {
            "parameter_recovery": recovery.parameter_table(found),
            "model_recovery": recovery.confusion_table(found),
            "trade_offs": recovery.trade_off_table(found),
            "model_pairs": recovery.pair_table(found),
        }

        def draw() -> "Report":
            from cogtransfer.report.recovery import recovery_report

            return recovery_report(study, found, tables, method)

        return job.finish(_findings(tables), tables, draw)


def _findings(tables: Mapping[str, pl.DataFrame]) -> list[str]:
    findings, parameters = [], tables["parameter_recovery"].fill_null(0)
    poor = parameters.filter(pl.col("rank_correlation") < RECOVERED)
    if len(parameters):
        findings.append(
            f"{len(parameters) - len(poor)} of {len(parameters)} parameters are recovered, with a "
            f"rank correlation of at least {RECOVERED} between true and fitted."
        )
    for own in poor.partition_by("model"):
        names = ", ".join(
            f"{name} ({r:.2f})" for name, r in own["parameter", "rank_correlation"].rows()
        )
        findings.append(f"This design cannot measure, in {own['model'][0]}: {names}.")
    traded = tables["trade_offs"].filter(pl.col("error_correlation").abs() >= TRADED)
    if len(traded):
        pairs = "; ".join(f"{a} with {b} in {model} ({r:+.2f})" for model, a, b, r in traded.rows())
        findings.append(f"Errors in these parameters trade off: {pairs}.")
    confused = tables["model_pairs"].filter(pl.col("correct") < TOLD_APART)
    if len(confused):
        pairs = "; ".join(f"{a} and {b} ({share:.0%} right)" for a, b, share in confused.rows())
        findings.append(f"In single people, this design cannot tell apart: {pairs}.")
    elif len(tables["model_pairs"]):
        findings.append(
            f"Every pair of models is told apart in at least {TOLD_APART:.0%} of people."
        )
    return findings or ["There is nothing to recover: one model, with no free parameter."]
