"""`export`: a served study's data, as the table that `fit` and `analyze` read."""

from collections import Counter
from itertools import chain
from pathlib import Path

import polars as pl

from cogtransfer.commands.job import Job, Place
from cogtransfer.commands.result import Result
from cogtransfer.commands.serve import DEFAULT_DATABASE, require_server
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.files.designs import format_design
from cogtransfer.files.writing import write_table


def export(
    *,
    database: Place = DEFAULT_DATABASE,
    out: Place | None = None,
    kind: str = "person",
    unfinished: bool = False,
    participants_out: Place | None = None,
    answers_out: Place | None = None,
    payments_out: Place | None = None,
    design_out: Place | None = None,
) -> Result:
    """Export the runs of one `kind`: "person", "pilot" or "preview". The server may be running.

    `result.table` has the choices of the finished runs, and with `unfinished` of the others too.
    `result["participants"]`, `result["answers"]` and `result["payments"]` cover every run, and
    only the last has the participants' own IDs.
    """
    require_server()
    from cogtransfer.server import tables
    from cogtransfer.server.database import Database
    from cogtransfer.server.study import KINDS, PILOT, Study

    others = {"participants": participants_out, "answers": answers_out, "payments": payments_out}
    if kind not in KINDS:
        raise unknown("kind of run", kind, KINDS)
    with Job("export", {"out": out}, folder=False) as job, Study(Database(database)) as study:
        job.note_input(study.database.file)
        drafts = {name: job.table_draft(path) for name, path in others.items() if path}
        statuses = study.statuses(kind)
        wanted = tables.chosen(statuses, unfinished)
        parts = tables.choices(study, wanted)
        first = next(parts, None)
        if first is None and (out or not any([design_out, *others.values()])):
            held = ", ".join(f"{len(study.statuses(each))} {each}" for each in KINDS)
            raise InputError(
                f"{study.database.name} has no {'' if unfinished else 'finished '}{kind} runs "
                f"with choices. Runs begun: {held}. --unfinished and --kind export the others."
            )
        exported = []

        def counted(part: pl.DataFrame) -> pl.DataFrame:
            exported.append(part["participant"][0])
            return part

        made = {} if first is None else job.stream(map(counted, chain([first], parts)))
        for name in others:
            made[name] = tables.OTHER_TABLES[name](study, statuses)
            if name in drafts:
                write_table([made[name]], drafts[name])
        if design_out:
            text = format_design(study.written)
            job.outputs.draft(Path(design_out)).write_text(text, encoding="utf-8")
    runs = "simulated pilot runs" if kind == PILOT else f"{kind} runs"
    findings = [f"Exported {len(exported):,} of {len(statuses):,} {runs} of {study.design.name}."]
    chosen, kept = {each.run.id for each in wanted}, set(exported)
    left = Counter(
        "with no trial yet" if each.run.id in chosen else each.status
        for each in statuses
        if each.run.pseudonym not in kept
    )
    if left:
        counts = ", ".join(f"{count:,} {status}" for status, count in left.items())
        findings.append(f"Left out of the choices: {counts}.")
    return Result(findings, made, path=job.out)
