"""`analyze`: the statistics of a study, from its choices and its design."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cogtransfer.commands import Result, options
from cogtransfer.commands.family_options import settle_options, with_family_options
from cogtransfer.commands.options import BY_NAME, Option
from cogtransfer.core.errors import InputError

if TYPE_CHECKING:
    from cogtransfer.commands.job import Job
    from cogtransfer.core.dataset import Dataset
    from cogtransfer.core.designs.design import Design
    from cogtransfer.core.table import Table


@with_family_options
@options.recorded
def analyze(
    arguments: options.Arguments,
    /,
    data: Annotated[Any, Option(list[Path])],
    design: Annotated["options.Design | Sequence[options.Design]", Option(list[str], kind=BY_NAME)],
    *,
    people: Annotated[Any, Option(list[Path] | None)] = None,
    exclude: bool = False,
    mark_notes: bool = False,
    model: options.Models = None,
    set: options.Settings = None,
    out: options.RequiredOutFolder = None,
    report: options.Report = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    **family_options: Any,
) -> Result:
    """Estimate a design's contrasts from choices, with the rest of a results section.

    Args:
        data: A table of choices: CSV, TSV, xlsx or Parquet. Give several to compare experiments.
        design: A built-in design, or a TOML file. Give one for all the tables, or one for each.
        people: A table with a row for each participant, such as their age or rated difficulty.
            Give one for each table of choices.
        exclude: Drop the participants in exclusions.csv. Without it, they are only listed.
        mark_notes: Mark for exclusion those whose took_notes is yes.

    Returns:
        The tables "effects", "exclusions" and "demographics", and those of the task family's own
        analyses. With several experiments, the column "experiment" says whose each row is.
    """
    from cogtransfer.commands.job import Job
    from cogtransfer.core.family import find_family
    from cogtransfer.study.analysis.interface import Study
    from cogtransfer.study.analysis.run import analyze_experiments

    with Job("analyze", out, seed, jobs, scheduler, report) as job:
        tables, designs = _listed(data), _listed(design)
        if not tables or len(designs) not in (1, len(tables)):
            raise InputError(
                f"Give one --design for all the tables, or one for each in the same order. Tables: "
                f"{len(tables)}; designs: {len(designs)}."
            )
        rosters = [None] * len(tables) if people is None else _listed(people)
        if len(rosters) != len(tables):
            raise InputError("Give one --people for each table of choices, in the same order.")
        opened = [job.design(source) for source in designs] * (len(tables) // len(designs))
        if len({experiment.family for experiment in opened}) > 1:
            raise InputError("Experiments of different task families cannot be analyzed together.")
        family = find_family(opened[0].family)
        if (model or set) and not family.analysis.takes_models:
            raise InputError(
                f"The analysis of a {family.name} study takes no --model or --set. To compare "
                "models, use `cogtransfer fit`."
            )
        del arguments["family_options"]
        settings, unused = settle_options(family.name, family_options, arguments)
        arguments |= settings
        models, studies = job.models(model, family, set), []
        for table, experiment, roster in zip(tables, opened, rosters, strict=True):
            dataset = _read(job, table, experiment)
            roster = _read_people(job, roster, dataset)
            studies.append(
                Study(
                    experiment,
                    dataset,
                    roster,
                    exclude,
                    mark_notes,
                    settings,
                    models,
                    seed,
                    job.runner,
                )
            )
        found = analyze_experiments(studies)
        if len(studies) == 1:  # run.json has one table and design as they are, not as lists
            arguments |= {"data": tables[0], "design": designs[0]}
        job.warnings += unused + found.warnings
        job.methods |= found.methods
        if job.wants_report:
            job.draw = found.draw
        return job.finish(arguments, found.findings, found.tables, found.files)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _read(job: "Job", table: Any, design: "Design") -> "Dataset":
    dataset = job.data(table)
    if design.family != dataset.family.name:
        raise InputError(
            f"{dataset.table.source} is a {dataset.family.name} table, but '{design.name}' is "
            f"a {design.family} design. Give the design that was run."
        )
    if not design.contrast_names:
        job.warnings.append(f"Design '{design.name}' has no contrasts, so effects.csv is empty.")
    if len(design.condition_names) == 1 < len({person.condition for person in dataset.people}):
        job.warnings.append(f"Design '{design.name}' has one condition: the table's are pooled.")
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
    absent = [person.name for person in dataset.people if person.name not in listed]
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
