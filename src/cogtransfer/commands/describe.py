"""`describe`: what people did, with no design and no model."""

from functools import partial

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError


@options.recorded
def describe(
    arguments: options.Arguments,
    data: options.Data,
    *,
    by: options.By = None,
    people: options.OptionalTable = None,
    out: options.OutFolder = None,
    report: options.Report = True,
) -> Result:
    """Show what people did: accuracy, reward, staying, misses, times and learning curves.

    Args:
        people: A table with participant, optionally session, and columns that --by names.

    Returns:
        The tables "measures", "differences", "curves" and "participant_means". For a multi-step
        task also, where they apply, "staying", "first_choices" and "end_states".
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.core.times import in_seconds
    from cogtransfer.inference.behaviour import description
    from cogtransfer.inference.behaviour.cells import Cells
    from cogtransfer.inference.behaviour.columns import read_columns
    from cogtransfer.inference.behaviour.measures import Measures
    from cogtransfer.inference.wording import origin

    with Job("describe", out, report=report) as job:
        if people is not None and not by:
            raise InputError("--people needs --by, with one of its columns.")
        measures = Measures(job.data(data))
        listed = None if people is None else job.table(people, "the table of people")
        columns, warnings = read_columns(measures, by, listed)
        cells, values = Cells(measures, columns, curves_by=list(columns)), measures.of_people()
        tables = description.describe_people(measures, cells, values, columns)
        splits = {name: levels.filter(measures.answered) for name, levels in columns.items()}
        special = measures.data.family.analysis.describe(measures.data, splits)
        job.warnings += warnings + special.warnings
        if "rt_ms" in values and in_seconds(measures.data.table.text("rt_ms")):
            job.warnings.append("rt_ms seems to be in seconds. If so, multiply it by 1000.")
        job.remarks += description.left_out(values)
        job.counts["Participants"] = f"{len(measures.data.people):,}"
        job.counts["Trials"] = f"{len(measures.rows):,}"
        job.methods["Data"] = (
            f"The data were {len(measures.rows):,} trials of {origin(measures.data)}"
        )
        times = " Response times of 0 or less were dropped." * ("rt_ms" in values)
        job.methods["Measures"] = f"{measures.method}{times} {cells.method}"
        job.methods["Statistics"] = f"Nobody was excluded. {description.INTERVALS}"
        if job.wants_report:
            from cogtransfer.report.behaviour import description_report

            job.draw = partial(description_report, measures, cells.columns, tables, special.draw)
        findings = [*special.findings, *description.findings(tables, cells.columns)]
        return job.finish(arguments | {"seed": None}, findings, tables | special.tables)
