"""`recover`: which parameters and models can a design tell apart?"""

from functools import partial
from typing import Literal

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError, unknown


@options.recorded
def recover(
    arguments: options.Arguments,
    design: options.Design,
    model: options.Models = None,
    *,
    participants: int = 50,
    method: Literal["ml", "map"] = "map",
    parameters: options.Fits = None,
    set: options.Settings = None,
    out: options.OutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Find out which parameters and models a design can tell apart.

    Args:
        participants: How many to simulate from each model, over all conditions.
        method: How every model is fitted to them.

    Returns:
        The tables "parameter_recovery", "model_recovery", "trade_offs" and "model_pairs".
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.inference.fitting import Fitter
    from cogtransfer.planning import fitted_people, recovery

    with Job("recover", out, seed, jobs, scheduler, report) as job:
        options.require_range("participants", participants, recovery.FEWEST_PEOPLE)
        if method not in ("ml", "map"):
            raise unknown("method", method, ["ml", "map"])
        study = job.design(design)
        models = job.agents(model, study, set, parameters)
        # People from the priors are fitted under those priors, and others as `fit` would fit them.
        if parameters is not None:
            models = fitted_people.for_planning(study, models, seed)
        fitter = Fitter(job.runner, seed)
        found = [
            recovery.recover_model(study, agent, models, participants, fitter, method)
            for agent in models
        ]
        job.warnings += recovery.serious_warnings(found)
        if min(len(recovered.true) for recovered in found) < recovery.FEWEST_PEOPLE:
            raise InputError(f"Too few fits succeeded to measure recovery. {job.warnings[0]}")
        tables = {
            "parameter_recovery": recovery.parameter_table(found),
            "model_recovery": recovery.confusion_table(found),
            "trade_offs": recovery.trade_off_table(found),
            "model_pairs": recovery.pair_table(found),
        }
        if job.wants_report:
            from cogtransfer.report.recovery import recovery_report

            job.draw = partial(recovery_report, study, found, tables, method)
        findings = recovery.findings(tables, participants) + fitted_people.caveats(models)
        return job.finish(arguments, findings, tables)
