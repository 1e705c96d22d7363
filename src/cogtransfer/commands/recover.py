"""`recover`: which parameters and models can a design tell apart?"""

from functools import partial
from typing import Literal

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError, unknown

USUAL_PARTICIPANTS = options.Default(50)


@options.recorded
def recover(
    arguments: options.Arguments,
    design: options.DesignOrData,
    model: options.Models = None,
    *,
    participants: int = USUAL_PARTICIPANTS,
    method: Literal["ml", "map"] = "map",
    parameters: options.Fits = None,
    set: options.Settings = None,
    out: options.OutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Find out which parameters and models a design, or a table's own trials, can tell apart.

    Args:
        participants: How many to simulate from each model, over all conditions. With a table,
            leave it out for each fitted person once.
        method: How every model is fitted to them.

    Returns:
        The tables "parameter_recovery", "model_recovery", "trade_offs" and "model_pairs".
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.core.designs.design import Design
    from cogtransfer.core.timed_models import basis_of
    from cogtransfer.inference.fitting import Fitter
    from cogtransfer.planning import fitted_people, recovery
    from cogtransfer.planning.own_people import OwnPeople
    from cogtransfer.report.methods.planning import design_method, recovery_methods

    with Job("recover", out, seed, jobs, scheduler, report) as job:
        options.require_range("participants", participants, recovery.FEWEST_PEOPLE)
        if method not in ("ml", "map"):
            raise unknown("method", method, ["ml", "map"])
        study: Design | OwnPeople
        if not options.is_table(design):
            study = job.design(design)
            models = job.agents(model, study, set, parameters)
            # People from the priors are fitted under those, and others as `fit` would fit them.
            if parameters is not None:
                models = fitted_people.for_planning(study, models, seed)
            fitter = Fitter(job.runner, seed)
        elif parameters is not None:
            data = job.data(design)
            study = OwnPeople(data, job.fitted(model, data, set, parameters), seed)
            models, fitter = study.models, Fitter(job.runner, seed, data.reward_scale)
            participants = study.count if participants is USUAL_PARTICIPANTS else participants
            job.warnings += study.warnings
            job.methods["Trials"] = study.tasks.method
        else:
            raise InputError(
                "On a table of choices, the fitted people play their own trials. Give "
                "--parameters from a fit, or else give a design."
            )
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
        methods = (
            {"Design": design_method(study, False)} if isinstance(study, Design) else job.methods
        )
        job.methods = methods | recovery_methods(models, method, participants)
        if job.wants_report:
            from cogtransfer.report.recovery import recovery_report

            job.draw = partial(recovery_report, study.name, found, tables, method)
        findings = recovery.findings(tables, participants) + fitted_people.caveats(models)
        if basis_of(models) == "mixed":
            findings.insert(1, recovery.ON_CHOICES)
            job.methods["Models with and without times"] = recovery.ON_CHOICES
        return job.finish(arguments, findings, tables)
