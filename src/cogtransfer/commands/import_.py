"""`import`: make one of our tables from what a lab's software saved."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cogtransfer.commands.job import Job, Place
from cogtransfer.commands.result import Result
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.family import Dataset
from cogtransfer.core.stepping import count_trials
from cogtransfer.files.designs import load_design
from cogtransfer.files.headers import Layout
from cogtransfer.files.importing.drafting import Draft
from cogtransfer.files.importing.fields import some
from cogtransfer.files.importing.gathering import gather, gather_mapped, read_each
from cogtransfer.files.importing.mapping import Mapping, read_mapping
from cogtransfer.files.importing.records import find_files
from cogtransfer.files.importing.survey import Survey
from cogtransfer.files.reading import check_table
from cogtransfer.files.writing import atomic, check_table_name
from cogtransfer.papers import franklin_frank


def import_(
    sources: Place | Sequence[Place], mapping: Place | None = None, *, out: Place | None = None
) -> Result:
    """Read jsPsych, psiTurk, MATLAB or plain files, or folders of them, through a mapping.

    `mapping` is a TOML file, or "franklin-frank". Without one, the result shows the fields that
    were found and a draft, which is saved if `out` ends in .toml. A mapping with only [file] in it
    gives a draft too.
    """
    with Job("import", locals(), folder=False) as job:
        listed = [sources] if isinstance(sources, str | Path) else sources
        files, passed = find_files([Path(each) for each in listed])
        for file in files:
            job.note_input(file)
        if passed:
            job.warnings.append(f"These are not tables, and were left out: {some(passed)}.")
        if mapping is None:
            return _draft(job, files, Layout())
        own = None if str(mapping) == franklin_frank.NAME else _own_mapping(job, str(mapping))
        if own and not own.columns:
            if job.out and job.out.suffix.lower() != ".toml":
                raise InputError(f"{mapping} has no [columns]. For a draft, use --out NAME.toml")
            return _draft(job, files, own.file.layout())
        if job.out:
            check_table_name(job.out)
        dropped: Counter[str] = Counter()
        matches: list[str] = []
        if own:
            table = gather_mapped(files, own, dropped, job.warnings)
        else:
            tables = read_each(files, Layout(), job.warnings)
            table = gather(tables, franklin_frank.read_presses, dropped, job.warnings)
            designs: list[Any] = [load_design(name) for name in franklin_frank.DESIGNS]
            table, matches, doubts = franklin_frank.name_contexts(table, designs)
            job.warnings += doubts
        unused = [reason for reason, count in dropped.items() if not count]
        data = check_table(table)
        kept = len(data.frame)
        findings = [
            f"Kept {kept:,} of {_many(kept + dropped.total(), 'row')} from "
            f"{_many(len(files), 'file')}.",
            *(f"Dropped {count:,} where {reason}." for reason, count in dropped.items() if count),
            _summary(data),
            *matches,
        ]
        job.warnings += [f"No row was there to drop where {why}." for why in unused]
        held = job.stream([data.table.frame])
        return Result(findings, held, [*job.warnings, *data.notes], job.out)


def _own_mapping(job: Job, given: str) -> Mapping:
    if not Path(given).suffix and not Path(given).exists():
        raise InputError(f"{unknown('mapping', given, [franklin_frank.NAME])} Or give a TOML file.")
    mapping = read_mapping(Path(given))
    job.note_input(given)
    return mapping


def _draft(job: Job, files: Sequence[Path], layout: Layout) -> Result:
    saved = job.out if job.out and job.out.suffix.lower() == ".toml" else None
    if saved and saved.exists():
        raise InputError(f"{saved} exists, and a draft never replaces it. Choose another name.")
    survey, draft = Survey(), Draft(layout)
    for table in read_each(files, layout, job.warnings):
        job.warnings += table.notes
        survey.add(table)
        draft.add(table)
    findings = [f"Found {_many(survey.rows, 'row')} in {_many(len(files), 'file')}.", ""]
    findings += [*survey.describe(), ""]
    if {"Goal Locations", "Key-press"} <= survey.filled.keys():
        findings.append(
            f"These are Franklin & Frank's records. Add --mapping {franklin_frank.NAME}"
        )
        return Result(findings, {"fields": survey.fields()}, job.warnings)
    text = draft.write()
    if saved:
        with atomic(saved) as place:
            place.write_text(text, encoding="utf-8")
        findings += [text, f"Check the draft, then run again with --mapping {saved}"]
    else:
        findings += [text, "No table was written. To save this draft: --out NAME.toml"]
    return Result(findings, {"fields": survey.fields()}, job.warnings + draft.doubts, saved)


def _summary(data: Dataset) -> str:
    people, rows = _many(len(data.people), "participant"), len(data.frame)
    if data.family.rule.has_steps:
        trials = sum(count_trials(person.episode) for person in data.people)
        return f"{people} made {rows:,} presses in {_many(trials, 'trial')}."
    lengths = sorted({len(person.answered) for person in data.people})
    each = f"{lengths[0]:,} to {lengths[-1]:,}" if len(lengths) > 1 else f"{lengths[0]:,}"
    missed = sum(int((~person.answered).sum()) for person in data.people)
    return f"{people} had {_many(rows, 'trial')}, {each} each, and missed {missed:,}."


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
