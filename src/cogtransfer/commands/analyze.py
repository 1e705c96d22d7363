"""`analyze`: the statistics of a study, from its choices and its design."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cogtransfer.commands import Result, options
from cogtransfer.commands.options import BY_NAME, Option
from cogtransfer.core.errors import InputError, require_known

if TYPE_CHECKING:
    from cogtransfer.commands.job import Job
    from cogtransfer.core.dataset import Dataset
    from cogtransfer.core.design import Design
    from cogtransfer.core.table import Table


@options.recorded
def analyze(
    arguments: options.Arguments,
    data: Annotated[Any, Option(list[Path])],
    design: Annotated["options.Design | Sequence[options.Design]", Option(list[str], kind=BY_NAME)],
    *,
    people: Annotated[Any, Option(list[Path] | None)] = None,
    exclude: bool = False,
    screen: Literal["accuracy", "binomial"] = "accuracy",
    keep: Literal["attentive", "largest"] = "attentive",
    mark_notes: bool = False,
    slopes: bool = True,
    learning: bool = True,
    similarity: bool = True,
    model: options.Models = None,
    set: options.Settings = None,
    contrast: options.Names = None,
    draws: int = 750,
    warmup: int = 300,
    chains: int = 4,
    out: options.RequiredOutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> Result:
    """Estimate a design's contrasts from choices, with the rest of a results section.

    The options from `screen` to `chains` are for task families with Bayesian regressions.

    Args:
        data: A table of choices: CSV, TSV, xlsx or Parquet. Give several to compare experiments.
        design: A built-in design, or a TOML file. Give one for all the tables, or one for each.
        people: A table with a row for each participant, such as their age or rated difficulty.
            Give one for each table of choices.
        exclude: Drop the participants in exclusions.csv. Without it, they are only listed.
        screen: The second measure of the mixture that finds inattentive people: accuracy, or its
            chance probability.
        keep: Keep each cluster of that mixture that is well above chance, or only the largest.
        mark_notes: Mark for exclusion those whose took_notes is yes.
        slopes: Let participants differ in their effects, not only their intercepts.
        learning: Run the regressions of learning in training.
        similarity: Compare people's effects with those that each --model predicts.
        contrast: A contrast for that comparison; repeat it. The first two if left out.
        draws: Posterior draws kept from each chain.
        warmup: Draws that tune each chain first.
        chains: Chains for each regression.

    Returns:
        The tables "effects" and "exclusions", and those of the task family's own analyses.
        With several experiments, the column "experiment" says whose each row is.
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.core.family import find_family
    from cogtransfer.inference.wording import origin
    from cogtransfer.report.combining import combine

    with Job("analyze", out, seed, jobs, scheduler, report) as job:
        options.require_range("draws", draws, 10, 100_000)
        options.require_range("warmup", warmup, 10, 100_000)
        options.require_range("chains", chains, 1, 64)
        require_known("--screen", "measure", [screen], ["accuracy", "binomial"])
        require_known("--keep", "rule", [keep], ["attentive", "largest"])
        tables, designs = _listed(data), _listed(design)
        if not tables or len(designs) not in (1, len(tables)):
            raise InputError(
                f"Give one --design for all the tables, or one for each in the same order. Tables: "
                f"{len(tables)}; designs: {len(designs)}."
            )
        rosters = [None] * len(tables) if people is None else _listed(people)
        if len(rosters) != len(tables):
            raise InputError("Give one --people for each table of choices, in the same order.")
        studies = [job.design(each) for each in designs] * (len(tables) // len(designs))
        family = find_family(studies[0].family)
        analysis = family.require(family.analysis.analyze, "`analyze`")
        if any(study.family != family.name for study in studies):
            raise InputError("Experiments of different task families cannot be analyzed together.")
        datasets = [_read(job, *pair) for pair in zip(tables, studies, strict=True)]
        rosters = [_read_people(job, *pair) for pair in zip(rosters, datasets, strict=True)]
        settings, analyses = arguments | {"models": job.models(model, family, set)}, {}
        experiments = zip(_names(studies), studies, datasets, rosters, strict=True)
        for name, study, dataset, roster in experiments:
            found = analysis(study, dataset, settings | {"people": roster}, job.runner)
            analyses[name] = found = found._replace(findings=[origin(dataset), *found.findings])
        if len(analyses) > 1:
            across = (
                family.analysis.compare(analyses, settings) if family.analysis.compare else None
            )
            found = combine(analyses, across)
        else:  # run.json has one table and design as they are, not as lists
            arguments |= {"data": tables[0], "design": designs[0]}
        job.warnings += found.warnings
        if job.wants_report:
            job.draw = found.draw
        return job.finish(arguments, found.findings, found.tables, found.files)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _names(studies: Sequence["Design"]) -> list[str]:
    """Experiments go by their designs' names, which are numbered if any two are the same."""
    names = [study.name for study in studies]
    if len({*names}) == len(names):
        return names
    return [f"{name} ({number})" for number, name in enumerate(names, 1)]


def _read(job: "Job", table: Any, study: "Design") -> "Dataset":
    dataset = job.data(table)
    if study.family != dataset.family.name:
        raise InputError(
            f"{dataset.table.source} is a {dataset.family.name} table, but '{study.name}' is "
            f"a {study.family} design. Give the design that was run."
        )
    if not study.contrast_names:
        job.warnings.append(f"Design '{study.name}' has no contrasts, so effects.csv is empty.")
    if len(study.condition_names) == 1 < len({each.condition for each in dataset.people}):
        job.warnings.append(f"Design '{study.name}' has one condition: the table's are pooled.")
    return dataset


def _read_people(job: "Job", source: Any, dataset: "Dataset") -> "Table | None":
    from cogtransfer.core.messages import first_few
    from cogtransfer.files.tables.reading import read_table

    if source is None:
        return None
    job.note_input(source)
    people = read_table(source)
    people.require(["participant"])
    job.warnings += people.notes
    listed = {*people.text("participant", required=True)}
    absent = [each.name for each in dataset.people if each.name not in listed]
    if len(absent) == len(dataset.people):
        raise InputError(
            f"{people.source} has none of the participants of {dataset.table.source}, such as "
            f"'{absent[0]}'. Give both tables the same IDs."
        )
    if absent:
        job.warnings.append(
            f"{people.source} lacks {len(absent):,} of the participants: {first_few(absent)}."
        )
    return people
