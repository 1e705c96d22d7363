"""The step of `fit` that checks each fitted model against what people did."""

import re
from collections.abc import Sequence

import polars as pl

from cogtransfer.commands import options
from cogtransfer.commands.job import MOST_HEADLINES, Job
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.inputs import OUTCOME_COLUMNS
from cogtransfer.inference.behaviour import checks
from cogtransfer.inference.behaviour.cells import Cells
from cogtransfer.inference.behaviour.columns import read_columns
from cogtransfer.inference.behaviour.measures import Measures, name_of
from cogtransfer.inference.estimates import Estimates
from cogtransfer.inference.wording import listed


def prepare_checks(job: Job, data: Dataset, arguments: options.Arguments) -> tuple[Measures, Cells]:
    """Read --by and --design, and refuse them before any time is spent on fitting."""
    design = None if arguments["design"] is None else job.design(arguments["design"])
    if design and design.family != data.family_name:
        raise InputError(
            f"{data.table.source} is a {data.family_name} table, but design '{design.name}' is "
            f"of the family {design.family}. Give the design that was run."
        )
    measures, people = Measures(data, design), arguments["people"]
    people = job.table(people, "the table of people") if people is not None else None
    columns, warnings = read_columns(measures, arguments["by"], people)
    for name in columns:
        is_chosen = re.fullmatch(f"{OUTCOME_COLUMNS}|rt_ms", name) and name != "correct_choice"
        if is_chosen or data.family.follows_choice(name):
            raise InputError(
                f"--by {name}: that tells of the people's own choices, and a model makes others. "
                "Split by columns of the task, or of the people."
            )
    job.warnings += warnings
    return measures, Cells(measures, columns)


def run_checks(
    job: Job,
    prepared: tuple[Measures, Cells],
    fitted: Sequence[Estimates],
    tables: dict[str, pl.DataFrame],
    findings: list[str],
    arguments: options.Arguments,
) -> checks.Checks:
    """Add the table "checks", and to the headlines the best model's clearest miss."""
    found = checks.check_models(*prepared, fitted, arguments["seed"])
    job.warnings += found.warnings
    if found.quantiles is not None:
        tables["quantiles"] = found.quantiles
    if found.table is None or found.reason:
        notes = job.warnings if arguments["by"] or arguments["design"] is not None else job.remarks
        notes.insert(0, f"The models were not checked against the people. {found.reason}")
        return found
    tables["checks"], best = found.table, tables["comparison"]["model"][0]
    of_best = found.table.filter(model=best)
    lines = list(checks.findings(of_best, found.cells.columns))
    last = MOST_HEADLINES - 1
    findings[last:last], job.remarks[:0] = lines[:1], lines[1:]
    if len(of_best):
        missed = of_best["misses"].sum()
        job.counts[f"Checks that {best} misses"] = f"{missed:,} of {len(of_best):,}"
    names = [name_of(name) for name in found.table["measure"].unique(maintain_order=True)]
    job.methods["Model checks"] = (
        f"{found.method} The measures were {listed(names)}. {found.measures.method} "
        f"{found.cells.method} {found.test}"
    )
    return found
