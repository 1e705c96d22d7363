"""`power`: how many participants does each contrast need?"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from cogtransfer.commands.job import Job, Models, Place, check_participants
from cogtransfer.commands.result import Result
from cogtransfer.core.choosing import guesser
from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.simulation import measure_many, trouble_in
from cogtransfer.planning.effects import contrast_scores, mixture, moments, require_contrasts
from cogtransfer.planning.power import (
    LARGEST_SAMPLE,
    Effect,
    effects,
    fewest_participants,
    participants_needed,
    power_interval,
)

if TYPE_CHECKING:
    from cogtransfer.report.page import Report

USUAL_SAMPLES = (20, 40, 60, 80, 120, 160, 240)


def power(
    design: Place | Design,
    model: Models = None,
    *,
    participants: int | Sequence[int] | None = None,
    inattentive: float = 0.0,
    level: float = 0.05,
    pool: int = 4000,
    set: Mapping[str, float] | None = None,
    out: Place | None = None,
    report: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """The chance of detecting each contrast, if people behave as each model does.

    `participants` counts all conditions together. The tables are "power" and "sample_sizes".
    """
    with Job("power", locals()) as job:
        study = job.design(design)
        require_contrasts(study)
        samples = _check(study, participants, inattentive, level, pool)
        models = job.players(model, study, set)
        players = [*models, guesser(study.family)] if inattentive else models
        measured = measure_many(job.runner, [study], players, pool, seed)[0]
        job.warnings += trouble_in(measured)
        predicted = [moments(scores) for scores in contrast_scores(study, measured)]
        found = {
            (each.name, contrast): effect
            for each, own in zip(models, predicted, strict=False)
            for contrast, effect in zip(
                study.contrast_names,
                effects(mixture(own, predicted[-1], inattentive), pool),
                strict=True,
            )
        }
        rows = [
            (*names, size, *power_interval(study, effect, size, level), effect.direction)
            for names, effect in found.items()
            for size in samples
        ]
        columns = ["model", "contrast", "participants", "power", "low", "high", "direction"]
        powers = pl.DataFrame(rows, columns, orient="row").fill_nan(None)
        needed = _sample_sizes(study, found, level)
        tables = {"power": powers, "sample_sizes": needed}

        def draw() -> "Report":
            from cogtransfer.report.power import power_report

            return power_report(study, found, tables, level, inattentive)

        return job.finish(_findings(needed), tables, draw)


def _check(
    design: Design, given: int | Sequence[int] | None, inattentive: float, level: float, pool: int
) -> list[int]:
    fewest = fewest_participants(design)
    usual = [max(size, fewest) for size in USUAL_SAMPLES]
    samples = np.unique(usual if given is None else given).astype(int).tolist() or usual
    for size in samples:
        check_participants(size, fewest)
    if not 0 <= inattentive < 1:
        raise InputError(f"--inattentive is a share, at least 0 and below 1, not {inattentive:g}.")
    if not 0 < level <= 0.5:
        raise InputError(f"--level must be above 0 and at most 0.5, not {level:g}.")
    if not 30 <= pool <= 1_000_000:
        raise InputError(f"--pool must be from 30 to 1,000,000, not {pool}.")
    return list(samples)


def _sample_sizes(
    design: Design, found: Mapping[tuple[str, str], Effect], level: float
) -> pl.DataFrame:
    rows = [
        (
            *names,
            effect.size,
            effect.error,
            *participants_needed(design, effect, 0.80, level),
            *participants_needed(design, effect, 0.95, level),
            effect.direction,
        )
        for names, effect in found.items()
    ]
    counts = [f"for_{wanted}{end}" for wanted in (80, 95) for end in ("", "_low", "_high")]
    names = ["model", "contrast", "effect", "effect_se", *counts, "direction"]
    return pl.DataFrame(rows, names, schema_overrides=dict.fromkeys(counts, pl.Int64), orient="row")


def _findings(needed: pl.DataFrame) -> list[str]:
    findings = [
        f"{own['contrast'][0]}: " + "; ".join(map(_clause, own.iter_rows(named=True))) + "."
        for own in needed.partition_by("contrast")
    ]
    findings.append("Brackets are 95% Monte Carlo intervals, which a larger --pool narrows.")
    if "unresolved" in needed["direction"]:
        findings.append(
            "An effect within three standard errors of 0 may be 0, or only small. It has no sample "
            "size, and its power is blank wherever that doubt matters."
        )
    return findings


def _clause(row: Mapping[str, Any]) -> str:
    def people(column: str) -> str:
        size, low, high = (
            f"{count:,}" if count else f"over {LARGEST_SAMPLE:,}"
            for count in (row[column], row[f"{column}_low"], row[f"{column}_high"])
        )
        return f"{size} [{low}, {high}]" if row[column] else size

    model, size, error = row["model"], row["effect"], row["effect_se"]
    if row["direction"] == "unresolved":
        return (
            f"{model} predicts no effect that the pool can tell from 0 "
            f"({size:+.3f}, standard error {error:.3f})"
        )
    needs = f"needs {people('for_80')} people for 80% power, and {people('for_95')} for 95%"
    if row["direction"] == "opposite":
        return f"{model} predicts the opposite ({size:+.3f}), and finding that {needs}"
    return f"{model} ({size:+.3f}) {needs}"
