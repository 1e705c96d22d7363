"""`power`: how many participants does each contrast need?"""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError

SAMPLE_SIZES = options.Option(list[int] | None, settings={"consume_multiple": True})


@options.recorded
def power(
    arguments: options.Arguments,
    design: options.Design,
    model: options.Models = None,
    *,
    participants: Annotated[int | Sequence[int] | None, SAMPLE_SIZES] = None,
    inattentive: float = 0.0,
    level: float = 0.05,
    pool: int = 4000,
    difference: options.Names = None,
    parameters: options.Fits = None,
    set: options.Settings = None,
    out: options.OutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Work out the chance of detecting each contrast, for each model and sample size.

    Args:
        participants: Sample sizes, over all conditions together.
        inattentive: The share of people who respond at random.
        level: The level of the two-sided test.
        pool: Simulated agents for each model and condition, from which samples are drawn.
        difference: In place of the design's contrasts, a difference between two groups' medians of
            a parameter, as in learning_rate=0.2,0.3. Repeat for more.

    Returns:
        The tables "power" and "sample_sizes".
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.inference.fitting import Fitter
    from cogtransfer.planning import power as planning
    from cogtransfer.planning.differences import (
        MEANING,
        TwoGroups,
        predict_differences,
        read_difference,
    )
    from cogtransfer.planning.effects import require_contrasts
    from cogtransfer.planning.fitted_people import caveats, for_planning
    from cogtransfer.report.methods.planning import power_methods

    with Job("power", out, seed, jobs, scheduler, report) as job:
        study = job.design(design)
        wanted = [difference] if isinstance(difference, str) else difference or ()
        differences, tested = [*map(read_difference, wanted)], study
        if differences:
            if not model and parameters is None:
                raise InputError("--difference needs a --model, or --parameters from a fit.")
            names = list(dict.fromkeys(planned.name for planned in differences))
            tested = TwoGroups(family=study.family, name=study.name, differences=names)
        else:
            require_contrasts(study, "`power`")
        samples = planning.samples_to_try(tested, participants)
        for size in samples:
            options.require_range("participants", size, planning.fewest_participants(tested))
        if not 0 <= inattentive < 1:
            raise InputError(
                f"--inattentive is a share, at least 0 and below 1, not {inattentive:g}."
            )
        if not 0 < level <= 0.5:
            raise InputError(f"--level must be above 0 and at most 0.5, not {level:g}.")
        options.require_range("pool", pool, 30, 1_000_000)
        models = job.agents(model, study, set, parameters)
        if parameters is not None:
            models = for_planning(study, models, seed)
        if differences:
            fitter = Fitter(job.runner, seed)
            effects = predict_differences(study, models, differences, inattentive, pool, fitter)
            job.remarks.insert(0, MEANING)
        else:
            effects, warnings = planning.predict(study, models, inattentive, pool, seed, job.runner)
            job.warnings += warnings
        tables = planning.power_tables(tested, effects, samples, level)
        if job.wants_report:
            from cogtransfer.report.power import power_report

            job.draw = partial(power_report, tested, effects, tables, level, inattentive, models)
        job.methods |= power_methods(study, models, arguments, differences)
        findings = planning.findings(tested, tables["sample_sizes"]) + caveats(models)
        return job.finish(arguments, findings, tables)
