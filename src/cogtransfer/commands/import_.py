"""`import`: make one of our tables from what a lab's software saved."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from cogtransfer.commands.job import Job, Place
from cogtransfer.commands.result import Result
from cogtransfer.engine.errors import InputError, unknown
from cogtransfer.engine.family import Dataset
from cogtransfer.engine.table import Table
from cogtransfer.files.importing import franklin_frank
from cogtransfer.files.importing.drafting import Survey
from cogtransfer.files.importing.gathering import gather
from cogtransfer.files.importing.mapping import read_mapping
from cogtransfer.files.importing.records import find_files, read_records
from cogtransfer.files.limits import check_shape
from cogtransfer.files.reading import check_table
from cogtransfer.files.writing import atomic, check_table_name
from cogtransfer.papers.catalog import load_design


def import_(
    sources: Place | Sequence[Place], mapping: Place | None = None, *, out: Place | None = None
) -> Result:
    """Read jsPsych, psiTurk or plain files, or folders of them, through a mapping.

    `mapping` is a TOML file, or "franklin-frank". Without one, the result shows the fields that
    were found and a draft, which is saved if `out` ends in .toml.
    """
    with Job("import", locals(), folder=False) as job:
        listed = [sources] if isinstance(sources, str | Path) else sources
        files, passed = find_files([Path(each) for each in listed])
        for file in files:
            job.note_input(file)
        if passed:
            job.warnings.append(f"These are not tables, and were left out: {_some(passed)}.")
        if mapping is None:
            return _draft(job, files)
        if job.out:
            check_table_name(job.out)
        dropped: Counter[str] = Counter()
        table = _mapped(job, files, _find_mapping(str(mapping)), dropped)
        matches: list[str] = []
        if str(mapping) == franklin_frank.NAME:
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


def _find_mapping(given: str) -> Callable[[Table, Counter[str]], Table]:
    if given == franklin_frank.NAME:
        return franklin_frank.read_presses
    if not Path(given).suffix and not Path(given).exists():
        raise InputError(f"{unknown('mapping', given, [franklin_frank.NAME])} Or give a TOML file.")
    return read_mapping(Path(given)).apply


def _mapped(
    job: Job,
    files: Sequence[Path],
    apply: Callable[[Table, Counter[str]], Table],
    dropped: Counter[str],
) -> Table:
    parts, empty, rows = [], [], 0
    for file in files:
        part = apply(read_records(file), dropped)
        job.warnings += part.notes
        if part.frame.is_empty():
            empty.append(file)
        else:
            parts.append(part)
            check_shape("The imported table", rows := rows + len(part.frame), part.frame.width)
    if not parts:
        reasons = "".join(f" {count:,} were dropped where {why}." for why, count in dropped.items())
        raise InputError(f"No row is left.{reasons} Run without --mapping to see the values.")
    if empty:
        job.warnings.append(f"No row was kept from {_some(empty)}.")
    return gather(parts)


def _draft(job: Job, files: Sequence[Path]) -> Result:
    saved = job.out if job.out and job.out.suffix.lower() == ".toml" else None
    if saved and saved.exists():
        raise InputError(f"{saved} exists, and a draft never replaces it. Choose another name.")
    survey = Survey(map(read_records, files))
    findings = [f"Found {_many(survey.rows, 'row')} in {_many(len(files), 'file')}.", ""]
    findings += [*survey.describe(), ""]
    if {"Goal Locations", "Key-press"} <= survey.filled.keys():
        findings.append(
            f"These are Franklin & Frank's records. Add --mapping {franklin_frank.NAME}"
        )
        saved = None
    elif saved:
        with atomic(saved) as place:
            place.write_text(survey.draft(), encoding="utf-8")
        findings += [survey.draft(), f"Check the draft, then run again with --mapping {saved}"]
    else:
        findings += [survey.draft(), "No table was written. To save this draft: --out NAME.toml"]
    return Result(findings, {"fields": survey.fields()}, job.warnings, saved)


def _summary(data: Dataset) -> str:
    people, rows = _many(len(data.people), "participant"), len(data.frame)
    if data.family.name == "gridworld":
        trials = sum(len(person.session.presses) for person in data.people)
        return f"{people} made {rows:,} presses in {_many(trials, 'trial')}."
    lengths = sorted({len(person.answered) for person in data.people})
    each = f"{lengths[0]:,}" + f" to {lengths[-1]:,}" * (len(lengths) > 1)
    missed = data.frame["choice"].null_count()
    return f"{people} had {_many(rows, 'trial')}, {each} each, and missed {missed:,}."


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _some(files: Sequence[Path]) -> str:
    return ", ".join(map(str, files[:3])) + f" and {len(files) - 3:,} more" * (len(files) > 3)
