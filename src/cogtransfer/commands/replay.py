"""`replay`: follow recorded choices with a model."""

from cogtransfer.commands import Result, options

SUITED_UNITS = 0.2, 5  # the default parameters bear rewards that are off by a factor of 5


def replay(
    data: options.Data,
    model: options.Models = None,
    *,
    parameters: options.OptionalTable = None,
    set: options.Settings = None,
    out: options.OutFile = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Add to each row what a model expected and believed.

    Args:
        parameters: Each participant's model and parameters, as in fits.csv, or in Python the
            result of fit. Without it, each model runs at its defaults.

    Returns:
        The rows as `result.table`, in order of participant and trial.
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.core.inputs import far_centres
    from cogtransfer.core.running.simulation import trouble
    from cogtransfer.core.timed_models import time_warnings, with_time_limits
    from cogtransfer.files.parameters.assignments import Assignment, read_assignments
    from cogtransfer.files.tables.writing import check_table_name
    from cogtransfer.report.replay import Replayed

    with Job("replay", out, seed, jobs, scheduler) as job:
        if job.out:
            check_table_name(job.out)
        dataset = job.data(data)
        if parameters is None:
            models = [with_time_limits(agent, dataset) for agent in job.models(model, dataset, set)]
            is_suited = SUITED_UNITS[0] <= dataset.reward_unit <= SUITED_UNITS[1]
            if not is_suited and any(agent.free for agent in models):
                job.warnings.append(
                    f"Rewards differ by about {dataset.reward_unit:.2g}, but the default "
                    "parameters suit rewards that differ by 1, and were used as they are. Give "
                    "--parameters from a fit, or --set."
                )
            assignments = [
                Assignment(person, agent, agent.defaults())
                for agent in models
                for person in range(len(dataset.people))
            ]
        else:
            given = job.models(model, dataset, None) if model else []
            table = job.parameters(parameters)
            assignments, notes = read_assignments(table, dataset, given, set or {})
            job.warnings += notes
        used = list(dict.fromkeys(assignment.model for assignment in assignments))
        job.warnings += [*far_centres(dataset.table, used), *time_warnings(dataset, used)]
        replayed = Replayed(dataset, assignments)
        tables = job.stream(replayed.parts(job.runner, as_numbers=job.out is None))
        return Result(
            replayed.findings() + job.remarks,
            tables,
            job.warnings + trouble(replayed.capped, 0),
            job.out,
        )
