"""`simulate`: let models play a design."""

from cogtransfer.commands import Result, options


def simulate(
    design: options.Design,
    model: options.Models = None,
    *,
    participants: int = 100,
    condition: options.Names = None,
    set: options.Settings = None,
    out: options.OutFile = None,
    parameters_out: options.File = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Let models play a design, and write their choices as a table.

    Args:
        participants: How many for each model and condition.
        condition: Only this condition. Repeat for more.
        parameters_out: A table of the parameters that each participant was given.

    Returns:
        The choices as `result.table`, and the table "parameters". With `out`, the choices are
        streamed to that file and not held in memory.
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.core.simulation import trouble
    from cogtransfer.files.writing import write_table
    from cogtransfer.planning.simulating import Simulation

    with Job("simulate", out, seed, jobs, scheduler) as job:
        options.require_range("participants", participants, 1)
        draft = job.table_draft(parameters_out) if parameters_out else None
        study = job.design(design)
        models = job.agents(model, study, set)
        wanted = [condition] if isinstance(condition, str) else condition or ()
        run = Simulation(study, models, study.pick_conditions(wanted), participants, seed)
        tables = job.stream(run.choices(job.runner))
        parameters = tables["parameters"] = run.parameters()
        if draft:
            write_table([parameters], draft)
        summary = f"Simulated {len(parameters):,} participants on {study.name}: {run.rows:,} rows."
        warnings = job.warnings + trouble(run.capped, run.timeouts)
        return Result([summary, *job.remarks], tables, warnings, job.out)
