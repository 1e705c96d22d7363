"""`export`: a served study's data, as the table that `fit` and `analyze` read."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cogtransfer.commands import Result, options
from cogtransfer.commands.serve import DEFAULT_DATABASE, require_server
from cogtransfer.core.errors import InputError, unknown

if TYPE_CHECKING:
    from cogtransfer.commands.job import Job
    from cogtransfer.server.export.payments import Bonuses


def export(
    *,
    database: options.Database = DEFAULT_DATABASE,
    out: options.File = None,
    kind: str = "person",
    unfinished: Annotated[bool, options.Option(settings={"negative": ()})] = False,
    participants_out: options.File = None,
    answers_out: options.File = None,
    payments_out: options.File = None,
    bonuses_out: options.File = None,
    design_out: options.File = None,
) -> Result:
    """Write a served study's choices as the table that fit and analyze read.

    Args:
        out: The table of choices: .csv, .tsv, .parquet or .xlsx.
        kind: Whose runs: person, pilot or preview.
        unfinished: Also the choices of runs that have not reached the end.
        participants_out: A table of runs, with demographics and closing answers.
        answers_out: A table of every answer to a question.
        payments_out: A table of IDs, codes and bonuses. It identifies people.
        bonuses_out: The lines of ID and amount that Prolific's bulk bonus takes, as text, without
            those marked as paid. With several Prolific studies, each has a file, named after it.
        design_out: The design that the study was started with, as TOML, and beside it any of its
            pictures that are not there.

    Returns:
        The choices as `result.table`. "participants", "answers" and "payments" cover every run.
    """
    require_server()
    import polars as pl

    from cogtransfer.commands.job import Job
    from cogtransfer.files.designs import format_design
    from cogtransfer.files.tables.writing import write_table
    from cogtransfer.server.export import tables
    from cogtransfer.server.export.payments import Bonuses
    from cogtransfer.server.store.database import Database
    from cogtransfer.server.store.study import KINDS, PERSON, PILOT, StoredStudy

    others = {"participants": participants_out, "answers": answers_out, "payments": payments_out}
    if kind not in KINDS:
        raise unknown("kind of run", kind, KINDS)
    if bonuses_out and kind != PERSON:
        raise InputError(f"Only people are paid. Remove --kind {kind}, or --bonuses-out.")
    with Job("export", out) as job, StoredStudy(Database(database, reading=True)) as study:
        job.note_input(study.database.file)
        drafts = {name: job.table_draft(path) for name, path in others.items() if path}
        statuses = study.statuses(kind)
        wanted = tables.runs_to_export(statuses, unfinished)
        parts = tables.choices(study, wanted)
        first = next(parts, None)
        if first is None and (out or not any([design_out, bonuses_out, *others.values()])):
            held = ", ".join(f"{len(study.statuses(name))} {name}" for name in KINDS)
            raise InputError(
                f"{study.database.name} has no {'' if unfinished else 'finished '}{kind} runs "
                f"with choices. Runs begun: {held}. --unfinished and --kind export the others."
            )
        exported = []

        def note_exported(part: pl.DataFrame) -> pl.DataFrame:
            exported.append(part.select("^(participant|session)$").row(0))
            return part

        made = {} if first is None else job.stream(map(note_exported, chain([first], parts)))
        for name in others:
            made[name] = tables.OTHER_TABLES[name](study, statuses)
            if name in drafts:
                write_table([made[name]], drafts[name])
        to_pay = (
            _write_bonuses(Bonuses(study, statuses), Path(bonuses_out), job) if bonuses_out else []
        )
        if design_out:
            text = format_design(study.written)
            job.outputs.draft(Path(design_out)).write_text(text, encoding="utf-8")
            for file, content in study.picture_files().items():
                if not (path := Path(design_out).parent / file).exists():
                    job.outputs.draft(path).write_bytes(content)
    runs = "simulated pilot runs" if kind == PILOT else f"{kind} runs"
    findings = [f"Exported {len(exported):,} of {len(statuses):,} {runs} of {study.design.name}."]
    wanted_ids, with_rows = {state.run.id for state in wanted}, set(exported)
    left = Counter(
        "with no trial yet" if state.run.id in wanted_ids else state.status
        for state in statuses
        if tuple(study.naming_columns(state.run).values()) not in with_rows
    )
    if left:
        counts = ", ".join(f"{count:,} {status}" for status, count in left.items())
        findings.append(f"Left out of the choices: {counts}.")
    return Result(findings + to_pay, made, job.warnings, path=job.out)


def _write_bonuses(bonuses: "Bonuses", path: Path, job: "Job") -> list[str]:
    """A file for each Prolific study, and a sentence on state."""
    files = {path.with_stem(bonuses.file_name(name, path.stem)): name for name in bonuses.owed}
    if not files or (path.exists() and path not in files):  # its old lines must not be paid again
        job.outputs.draft(path).write_text("")
    job.warnings += bonuses.warnings
    findings = []
    for file, name in files.items():
        job.outputs.draft(file).write_text(bonuses.lines(name), encoding="utf-8")
        if count := len(bonuses.owed[name]):
            findings.append(
                f"{file} has the bonuses of {count:,} of the participants, "
                f"{bonuses.total(name):,.2f} in all. Once they are paid, run "
                f"`cogtransfer paid {file}`, or the next file has them too."
            )
    return findings or ["Nobody with a Prolific ID is owed a bonus."]
