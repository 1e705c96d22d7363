"""`search`: find a design that tells models apart with fewer participants."""

from functools import partial

from cogtransfer.commands import Result, options


@options.recorded
def search(
    arguments: options.Arguments,
    design: options.Design,
    model: options.Models = None,
    *,
    candidates: int = 240,
    participants: int = 300,
    set: options.Settings = None,
    out: options.OutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Search for the design that best tells models apart, with no more trials.

    Args:
        candidates: How many designs to try.
        participants: Simulated agents for each candidate, model and condition.

    Returns:
        The tables "candidates", with each design's TOML, and "confirmation", which scores the
        original and the winner again on fresh seeds. The winner is written to best.toml.
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.files.designs import format_design
    from cogtransfer.planning import design_search
    from cogtransfer.report.methods.planning import search_methods

    with Job("search", out, seed, jobs, scheduler, report) as job:
        options.require_range("participants", participants, 10)
        options.require_range("candidates", candidates, 1, 100_000)
        study = job.design(design)
        models = job.agents(model, study, set)
        searcher = design_search.Search(study, models, participants, seed, job.runner)
        winner = searcher.run(candidates)
        is_new = winner.design is not study
        fresh = searcher.confirm([study, winner.design] if is_new else [study])
        job.warnings += searcher.warnings
        best = searcher.named(winner.design)
        tables = {
            "candidates": design_search.candidates_table(searcher.candidates, winner),
            "confirmation": design_search.confirmation_table(fresh, searcher.pairs),
        }
        if job.wants_report:
            from cogtransfer.report.search import search_report

            job.draw = partial(search_report, study, best if is_new else None, tables)
        findings = [
            design_search.comparison(fresh),
            design_search.sample_size(fresh, searcher.pairs, best),
        ]
        job.methods |= search_methods(study, models, participants, len(searcher.candidates) - 1)
        files = {"best.toml": lambda path: path.write_text(format_design(best), encoding="utf-8")}
        return job.finish(arguments, findings, tables, files)
