"""`recover`: which parameters and models can a design tell apart?"""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import polars as pl

from cogtransfer.commands.job import Job, Models, Place, check_participants
from cogtransfer.commands.result import Result
from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.inference.estimates import Estimator
from cogtransfer.inference.fitting import Fitter
from cogtransfer.planning import recovery
from cogtransfer.planning.recovery import RECOVERED, TOLD_APART, TRADED, UNSETTLED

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

        return job.finish(_findings(tables, participants), tables, draw)


def _findings(tables: Mapping[str, pl.DataFrame], participants: int) -> list[str]:
    findings = [
        *_parameter_findings(tables["parameter_recovery"].fill_null(0)),
        *_trade_off_findings(tables["trade_offs"]),
        *_pair_findings(tables["model_pairs"]),
    ]
    if not findings:
        return ["There is nothing to recover: one model, with no free parameter."]
    return [
        *findings,
        f"Verdicts rest on 95% intervals from {participants:,} simulated people a model. More "
        "--participants narrow them.",
    ]


def _listed(lead: str, table: pl.DataFrame, wording: str) -> list[str]:
    """One sentence that words each row, or none if there are no rows."""
    rows = "; ".join(wording.format(**row) for row in table.iter_rows(named=True))
    return [f"{lead}: {rows}."] if rows else []


def _parameter_findings(table: pl.DataFrame) -> list[str]:
    if table.is_empty():
        return []
    counts = Counter(table["verdict"])
    findings = [
        f"{counts['recovered']} of {len(table)} parameters are recovered, with a rank correlation "
        f"of at least {RECOVERED} between true and fitted. Poorly recovered: {counts['poor']}. "
        f"Not settled either way: {counts[UNSETTLED]}."
    ]
    wording = "{parameter} ({rank_correlation:.2f} [{low:.2f}, {high:.2f}])"
    for verdict, lead in (("poor", "Poorly recovered"), (UNSETTLED, "Not settled")):
        for own in table.filter(verdict=verdict).partition_by("model"):
            findings += _listed(f"{lead}, in {own['model'][0]}", own, wording)
    return findings


def _trade_off_findings(table: pl.DataFrame) -> list[str]:
    wording = (
        "{parameter} with {other} in {model} ({error_correlation:+.2f} [{low:+.2f}, {high:+.2f}])"
    )
    suspects = table.filter(pl.col("error_correlation").abs() >= TRADED, verdict=UNSETTLED)
    return [
        *_listed(
            "Errors in these parameters trade off", table.filter(verdict="trade off"), wording
        ),
        *_listed("Not settled, but these may trade off", suspects, wording),
    ]


def _pair_findings(table: pl.DataFrame) -> list[str]:
    wording = "{model} and {other} ({correct:.0%} right [{low:.0%}, {high:.0%}])"
    enough = f"told apart in at least {TOLD_APART:.0%} of people"
    confused, unsettled = table.filter(verdict="confused"), table.filter(verdict=UNSETTLED)
    findings = [
        *_listed("In single people, this design cannot reliably tell apart", confused, wording),
        *_listed(f"Not settled whether these are {enough}", unsettled, wording),
    ]
    return findings if findings or table.is_empty() else [f"Every pair of models is {enough}."]
