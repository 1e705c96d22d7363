"""`search`: find a design that tells models apart with fewer participants."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cogtransfer.commands.job import Job, Models, Place, check_participants
from cogtransfer.commands.result import Result
from cogtransfer.engine.arrays import Floats
from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError
from cogtransfer.files.designs import format_design
from cogtransfer.foresight.effects import require_contrasts
from cogtransfer.foresight.searching import NEEDED, Candidate, Search

if TYPE_CHECKING:
    from cogtransfer.report.page import Report

MOST_CANDIDATES = 100_000


def search(
    design: Place | Design,
    model: Models = None,
    *,
    candidates: int = 240,
    participants: int = 300,
    set: Mapping[str, float] | None = None,
    out: Place | None = None,
    report: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Vary a design, within its number of trials, to separate the models' contrasts.

    The winner goes to best.toml. The tables are "candidates", which has each design's TOML, and
    "confirmation", which scores the winner and the original again on fresh seeds.
    """
    with Job("search", locals()) as job:
        check_participants(participants, 10)
        if not 1 <= candidates <= MOST_CANDIDATES:
            raise InputError(
                f"--candidates must be from 1 to {MOST_CANDIDATES:,}, not {candidates}."
            )
        study = job.design(design)
        require_contrasts(study)
        models = job.players(model, study, set)
        if len(models) < 2:
            raise InputError("A search separates models, so give --model at least twice.")
        searcher = Search(study, models, participants, seed, job.runner)
        winner = searcher.run(candidates)
        fresh = searcher.confirm([study, winner.design])
        job.warnings += searcher.warnings
        best = winner.design.model_copy(
            update={
                "name": f"{study.name[:60]}-searched",
                "description": f"A variant of {study.name}, searched for telling apart "
                + ", ".join(each.name for each in models),
            }
        )
        pairs = [f"{first.name} vs {second.name}" for first, second in combinations(models, 2)]
        tables = {
            "candidates": _candidates(searcher.candidates, winner),
            "confirmation": _confirmation(fresh, pairs),
        }

        def draw() -> "Report":
            from cogtransfer.report.search import search_report

            return search_report(study, best, tables)

        files = {"best.toml": lambda path: path.write_text(format_design(best), encoding="utf-8")}
        return job.finish(_findings(fresh, pairs, best), tables, draw, files)


def _needed(separation: float) -> int | None:
    return math.ceil(NEEDED / separation) if separation > 1e-9 else None


def _candidates(tried: Sequence[Candidate], winner: Candidate) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "candidate": range(len(tried)),
            "generation": [each.generation for each in tried],
            "separation": [each.score for each in tried],
            "times_scored": [len(each.separations) for each in tried],
            "trials": [each.design.n_trials for each in tried],
            "winner": [each is winner for each in tried],
            "design": [format_design(each.design) for each in tried],
        }
    )


def _confirmation(fresh: Floats, pairs: Sequence[str]) -> pl.DataFrame:
    rows = [
        (name, pair, own[0], *np.quantile(own[1:], [0.025, 0.975]), _needed(own[0]))
        for name, resamples in zip(("original", "best"), fresh, strict=True)
        for pair, own in zip(pairs, resamples.T, strict=True)
    ]
    columns = ["design", "pair", "separation", "low", "high", "participants"]
    return pl.DataFrame(rows, columns, schema_overrides={"participants": pl.Int64}, orient="row")


def _findings(fresh: Floats, pairs: Sequence[str], best: Design) -> list[str]:
    before, after = fresh.min(axis=2)
    low, high = np.quantile((after - before)[1:], [0.025, 0.975])
    closest, needed = pairs[fresh[1, 0].argmin()], [_needed(each[0]) for each in (before, after)]
    findings = [
        f"On fresh seeds, the best design is {'' if low > 0 else 'not clearly '}better than the "
        f"original. The closest pair of models is separated by {after[0]:.3f} against "
        f"{before[0]:.3f}, a gain of {low:+.3f} to {high:+.3f} (95% interval)."
    ]
    if np.quantile(after[1:], 0.025) <= 0 or not needed[1]:
        return [*findings, f"No design that was tried tells {closest} by its contrasts."]
    against = f", where the original takes {needed[0]:,}" if needed[0] else ""
    return [
        *findings,
        f"With {best.n_trials} trials each, it takes {needed[1]:,} participants to tell the "
        f"closest pair ({closest}) apart with 80% power{against}.",
    ]
