"""`search`: find a design that tells models apart with fewer participants."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cogtransfer.commands.job import Job, Models, Place, check_participants
from cogtransfer.commands.result import Result
from cogtransfer.core.arrays import Floats
from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.files.designs import format_design
from cogtransfer.planning.effects import require_contrasts
from cogtransfer.planning.searching import NEEDED, Candidate, Search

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
    "confirmation", which scores the original again on fresh seeds, and the winner if it is another.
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
        is_new = winner.design is not study
        fresh = searcher.confirm([study, winner.design] if is_new else [study])
        job.warnings += searcher.warnings
        origin = f"A variant of {study.name}," if is_new else f"{study.name}, unbeaten when"
        best = winner.design.model_copy(
            update={
                "name": f"{study.name[:60]}-searched",
                "description": f"{origin} searched for telling apart "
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

            return search_report(study, best if is_new else None, tables)

        findings = [_comparison(fresh), _sample_size(fresh, pairs, best)]
        files = {"best.toml": lambda path: path.write_text(format_design(best), encoding="utf-8")}
        return job.finish(findings, tables, draw, files)


def _interval(resamples: Floats) -> tuple[float, float, float]:
    """The estimate, which is resample 0, and its 95% interval."""
    low, high = np.quantile(resamples[1:], [0.025, 0.975])
    return float(resamples[0]), float(low), float(high)


def _needed(resamples: Floats) -> list[int | None]:
    """Participants for 80% power, and their interval. Only its low end, if D² may be 0."""
    separation, low, high = _interval(resamples)
    ends = (separation if low > 1e-9 else 0, high, low)
    return [math.ceil(NEEDED / each) if each > 1e-9 else None for each in ends]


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
        (name, pair, *_interval(own), *_needed(own))
        for name, resamples in zip(("original", "best"), fresh, strict=False)
        for pair, own in zip(pairs, resamples.T, strict=True)
    ]
    counts = dict.fromkeys(["participants", "participants_low", "participants_high"], pl.Int64)
    columns = ["design", "pair", "separation", "low", "high", *counts]
    return pl.DataFrame(rows, columns, schema_overrides=counts, orient="row")


def _comparison(fresh: Floats) -> str:
    closest = fresh.min(axis=2)
    if len(closest) == 1:
        separation, low, high = _interval(closest[0])
        return (
            "No variant that was tried beat the original, so best.toml is the original design. On "
            f"fresh seeds its closest pair of models is separated by {separation:.3f} "
            f"({low:.3f} to {high:.3f}, 95% interval)."
        )
    before, after = closest
    _, low, high = _interval(after - before)
    verdict = "better" if low > 0 else "worse" if high < 0 else "not clearly better"
    advice = " Keep the original." if high < 0 else ""
    return (
        f"On fresh seeds, the search's best design is {verdict} than the original. The closest "
        f"pair of models is separated by {after[0]:.3f} against {before[0]:.3f}, a difference of "
        f"{low:+.3f} to {high:+.3f} (95% interval).{advice}"
    )


def _sample_size(fresh: Floats, pairs: Sequence[str], best: Design) -> str:
    def people(design: Floats) -> str | None:
        size, low, high = _needed(design.min(axis=1))
        return f"{size:,} participants ({low:,} to {high:,})" if size else None

    closest, before, after = pairs[fresh[-1, 0].argmin()], people(fresh[0]), people(fresh[-1])
    if not after:
        return f"Its contrasts do not clearly separate {closest}, so it has no sample size."
    against = f"takes {before}" if before else "does not clearly separate its closest pair"
    return (
        f"With {best.n_trials} trials each, it takes {after} to tell the closest pair ({closest}) "
        "apart with 80% power." + (f" The original {against}." if len(fresh) > 1 else "")
    )
