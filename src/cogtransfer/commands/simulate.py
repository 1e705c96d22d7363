"""`simulate`: let models play a design."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.commands.job import Job, Models, Place, check_participants
from cogtransfer.commands.result import Result
from cogtransfer.core.design import Design
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.simulation import TRIALS_A_CHUNK, Cohort, cohorts, play, trouble
from cogtransfer.files.writing import write_table


class _Part(NamedTuple):
    table: pl.DataFrame
    parameters: pl.DataFrame
    capped: int
    timeouts: int


def simulate(
    design: Place | Design,
    model: Models = None,
    *,
    participants: int = 100,
    condition: str | Sequence[str] | None = None,
    set: Mapping[str, float] | None = None,
    out: Place | None = None,
    parameters_out: Place | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Simulate `participants` for each model and condition.

    `result.table` has their choices, and `result["parameters"]` what was drawn for each.
    With `out`, the choices are streamed to that file and not held in memory.
    """
    with Job("simulate", locals(), folder=False) as job:
        check_participants(participants)
        drafted = job.table_draft(parameters_out) if parameters_out else None
        study = job.design(design)
        models = job.players(model, study, set)
        conditions = study.pick_conditions(
            [condition] if isinstance(condition, str) else condition or ()
        )
        size = max(1, TRIALS_A_CHUNK // study.n_trials)
        chunks = [
            (each, cohort)
            for each in models
            for name in conditions
            for cohort in cohorts(study, name, seed, participants, size)
        ]
        drawn: list[pl.DataFrame] = []
        counts: Counter[str] = Counter()

        def tables() -> Iterator[pl.DataFrame]:
            for part in job.runner.map(_simulate, chunks, "Simulating", keep=False):
                drawn.append(part.parameters)
                counts.update(rows=len(part.table), capped=part.capped, timeouts=part.timeouts)
                yield part.table

        held = job.stream(tables())
        parameters = pl.concat(drawn, how="diagonal")
        if drafted:
            write_table([parameters], drafted)
        summary = (
            f"Simulated {len(parameters):,} participants on {study.name}: {counts['rows']:,} rows."
        )
        warnings = job.warnings + trouble(counts["capped"], counts["timeouts"])
        return Result([summary], held | {"parameters": parameters}, warnings, job.out)


def _simulate(chunk: tuple[Model, Cohort]) -> _Part:
    model, cohort = chunk
    family = find_family(model.family)
    plays = [each._replace(episode=family.finish(each.episode)) for each in play(cohort, [model])]
    prefix = "-".join(filter(None, [model.name, cohort.condition]))
    names = [f"{prefix}-{index + 1}" for index in cohort.indices]
    table = family.tabulate(
        cohort.design, names, cohort.condition, [each.episode for each in plays]
    )
    values = np.array([each.values for each in plays]).T
    drawn = {
        "participant": names,
        "model": model.name,
        **dict(zip(model.names, values, strict=True)),
    }
    return _Part(
        table.insert_column(1, pl.lit(model.name).alias("model")),
        pl.DataFrame(drawn),
        sum(each.capped for each in plays),
        sum(family.count_timeouts(each.episode) for each in plays),
    )
