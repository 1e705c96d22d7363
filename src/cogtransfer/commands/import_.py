"""`import`: make one of our tables from what a lab's software saved."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cogtransfer.commands import Result, options
from cogtransfer.commands.options import ANY_NUMBER, BY_NAME, Option, Place
from cogtransfer.core.errors import InputError, unknown


def import_(
    sources: Annotated[Place | Sequence[Place], Option(Path, kind=ANY_NUMBER)],
    mapping: Annotated[Place | None, Option(str | None, kind=BY_NAME)] = None,
    *,
    out: options.File = None,
) -> Result:
    """Make a table from jsPsych, psiTurk, MATLAB or other files. With no mapping, draft one.

    Args:
        sources: Files, or folders of them.
        mapping: A TOML file, or franklin-frank for that paper's psiTurk records. One that maps
            no columns gives a draft too.
        out: The table to write. With no mapping, a .toml file for the draft.

    Returns:
        The choices as `result.table`, or with a draft the table "fields".
    """
    from cogtransfer.commands.import_draft import draft_mapping
    from cogtransfer.commands.job import Job
    from cogtransfer.core.messages import first_few
    from cogtransfer.core.progress import doing
    from cogtransfer.files.designs import load_design
    from cogtransfer.files.importing.formats.records import Source, find_files
    from cogtransfer.files.importing.gathering import gather, gather_mapped, read_files
    from cogtransfer.files.importing.mapping import read_mapping
    from cogtransfer.files.tables.reading import check_table
    from cogtransfer.files.tables.writing import check_table_name
    from cogtransfer.papers.generalization import psiturk
    from cogtransfer.report.summaries import import_findings

    with Job("import", out) as job, doing("Importing the files"):
        rules = None
        if mapping is not None and str(mapping) != psiturk.NAME:
            if not Path(mapping).suffix and not Path(mapping).exists():
                error = unknown("mapping", str(mapping), [psiturk.NAME])
                raise InputError(f"{error} Or give a TOML file.")
            rules = read_mapping(Path(mapping))
            job.note_input(mapping)
        listed = [sources] if isinstance(sources, str | Path) else sources
        files, skipped = find_files([Path(source) for source in listed])
        for file in files:
            job.note_input(file)
        if skipped:
            job.warnings.append(f"These are not tables, and were left out: {first_few(skipped)}.")
        saved = job.out if job.out and job.out.suffix.lower() == ".toml" else None
        if mapping is None:
            return draft_mapping(files, Source(), saved, job.warnings)
        if rules and not rules.columns and not rules.files:
            if job.out and not saved:
                raise InputError(f"{mapping} has no [columns]. For a draft, use --out NAME.toml")
            return draft_mapping(files, rules.file, saved, job.warnings)
        if job.out:
            check_table_name(job.out)
        dropped: Counter[str] = Counter()
        matches: list[str] = []
        if rules:
            table = gather_mapped(files, rules, dropped, job.warnings)
        else:
            tables = read_files(files, Source(), job.warnings)
            table = gather(tables, psiturk.read_presses, dropped, job.warnings)
            designs: list[Any] = [load_design(name) for name in psiturk.DESIGNS]
            table, matches, doubts = psiturk.name_contexts(table, designs)
            job.warnings += doubts
        data = check_table(table)
        findings = [*import_findings(data, len(files), dropped), *matches]
        unused = [reason for reason, count in dropped.items() if not count]
        job.warnings += [f"No row was there to drop where {reason}." for reason in unused]
        imported = job.stream([data.table.frame])
        return Result(
            findings, imported, list(dict.fromkeys([*job.warnings, *data.notes])), job.out
        )
