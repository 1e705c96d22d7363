"""`simulate`: let models play a design, or fitted people their own trials."""

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError

USUAL_PARTICIPANTS = options.Default(100)


def simulate(
    design: options.DesignOrData,
    model: options.Models = None,
    *,
    participants: int = USUAL_PARTICIPANTS,
    condition: options.Names = None,
    parameters: options.Fits = None,
    set: options.Settings = None,
    out: options.OutFile = None,
    parameters_out: options.File = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Let models play a design or people's own trials, and write their choices as a table.

    Args:
        participants: How many for each model and condition. With --parameters, leave it out for
            each fitted person once.
        condition: Only this condition. Repeat for more.
        parameters_out: A table of the parameters that each participant was given.

    Returns:
        The choices as `result.table`, and the table "parameters". With `out`, the choices are
        streamed to that file and not held in memory.
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.core.running.simulation import trouble
    from cogtransfer.files.tables.writing import write_table
    from cogtransfer.planning.fitted_people import origin
    from cogtransfer.planning.own_trials import OwnTrials
    from cogtransfer.planning.simulation import Simulation

    with Job("simulate", out, seed, jobs, scheduler) as job:
        options.require_range("participants", participants, 1)
        wanted = [condition] if isinstance(condition, str) else condition or ()
        one_per_person = parameters is not None and participants is USUAL_PARTICIPANTS
        run: Simulation | OwnTrials
        if not options.is_table(design):
            study = job.design(design)
            models, task = job.agents(model, study, set, parameters), study.name
            count = None if one_per_person else participants
            run = Simulation(study, models, study.pick_conditions(wanted), count, seed)
        elif one_per_person:
            data = job.data(design)
            models = job.fitted(model, data, set, parameters)
            run, task = OwnTrials(data, models, wanted, seed), f"the trials of {data.table.source}"
            job.remarks.insert(0, run.method)
        else:
            raise InputError(
                "On a table of choices, each fitted person plays their own trials once. Give "
                "--parameters from a fit and no --participants, or else give a design."
            )
        draft = job.table_draft(parameters_out) if parameters_out else None
        tables = job.stream(run.choices(job.runner))
        drawn = tables["parameters"] = run.parameters()
        if draft:
            write_table([drawn], draft)
        count = drawn["participant"].n_unique()
        summary = f"Simulated {count:,} participants on {task}: {run.rows:,} rows."
        if parameters is not None:
            summary += f" Their parameters come from {origin(models)}."
        warnings = job.warnings + run.warnings + trouble(run.capped, run.timeouts)
        return Result([summary, *job.remarks], tables, warnings, job.out)
