"""`reproduce`: run the simulations of the two papers, and test their claims."""

from functools import partial
from typing import Literal

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError, unknown


@options.recorded
def reproduce(
    arguments: options.Arguments,
    paper: Literal["generalization", "transfer"] | None = None,
    *,
    data: options.OptionalTable = None,
    participants: int | None = None,
    all_readings: bool = False,
    out: options.OutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Reproduce the simulations of one paper, or of both.

    Args:
        paper: Franklin & Frank (generalization), or Malloy et al. (transfer).
        data: People's choices, for the comparison of models in Malloy et al.
        participants: Simulated agents for each model and condition, if not the usual number.
        all_readings: Test Malloy et al.'s claims under every reading of their text, and not only
            the usual one. It takes several times as long.

    Returns:
        The table "claims". For generalization also "contrasts", "first_goals", "popularity" and
        "similarity". For transfer also "readings", "performance", "heldout", "anova" and "tukey".
    """
    import polars as pl

    from cogtransfer import papers
    from cogtransfer.commands.job import Job

    with Job("reproduce", out, seed, jobs, scheduler, report) as job:
        if paper is not None and paper not in papers.AUTHORS:
            raise unknown("paper", paper, papers.AUTHORS)
        if participants is not None:
            fewest = papers.FEWEST_AGENTS[paper or "generalization"]
            options.require_range("participants", participants, fewest)
        if data is not None and paper == "generalization":
            raise InputError("--data is for `reproduce transfer`. For grid worlds, use `analyze`.")
        if all_readings and paper == "generalization":
            raise InputError("--all-readings is for `reproduce transfer`.")
        people = None if data is None else papers.require_stages(job.data(data))
        studies: list[papers.Reproduction] = []
        if paper != "transfer":
            from cogtransfer.papers.generalization import simulations as generalization

            designs = [job.design(name) for name in generalization.DESIGNS]
            studies.append(generalization.reproduce(designs, participants, seed, job.runner))
        if paper != "generalization":
            from cogtransfer.papers.transfer import simulations as transfer

            design = job.design(transfer.DESIGN)
            studies.append(
                transfer.reproduce(design, people, all_readings, participants, seed, job.runner)
            )
        tables = {name: table for study in studies for name, table in study.tables.items()}
        tables["claims"] = pl.concat([study.claims for study in studies], how="diagonal")
        job.warnings += [line for study in studies for line in study.warnings]
        for study in studies:
            job.methods |= study.methods
        if job.wants_report:
            from cogtransfer.papers.report import reproduction_report

            job.draw = partial(reproduction_report, paper, studies, people)
        return job.finish(arguments, [line for study in studies for line in study.findings], tables)
