"""What `import` does without a mapping: show the fields that it found, and draft one."""

from collections.abc import Sequence
from pathlib import Path

from cogtransfer.commands import Result
from cogtransfer.core.errors import InputError
from cogtransfer.files.importing.drafting import Draft
from cogtransfer.files.importing.gathering import read_each
from cogtransfer.files.importing.records import Source
from cogtransfer.files.importing.survey import Survey
from cogtransfer.files.writing import atomic
from cogtransfer.papers.franklin_frank import NAME
from cogtransfer.report.summaries import counted


def draft_mapping(
    files: Sequence[Path], layout: Source, saved: Path | None, warnings: list[str]
) -> Result:
    if saved and saved.exists():
        raise InputError(f"{saved} exists, and a draft never replaces it. Choose another name.")
    survey, draft = Survey(), Draft(layout)
    for table in read_each(files, layout, warnings):
        warnings += table.notes
        survey.add(table)
        draft.add(table)
    findings = [f"Found {counted(survey.rows, 'row')} in {counted(len(files), 'file')}.", ""]
    findings += [*survey.describe(), ""]
    if {"Goal Locations", "Key-press"} <= survey.filled.keys():
        findings.append(f"These are Franklin & Frank's records. Add --mapping {NAME}")
        return Result(findings, {"fields": survey.fields()}, warnings)
    text = draft.write()
    if saved:
        with atomic(saved) as place:
            place.write_text(text, encoding="utf-8")
        findings += [text, f"Check the draft, then run again with --mapping {saved}"]
    else:
        findings += [text, "No table was written. To save this draft: --out NAME.toml"]
    return Result(findings, {"fields": survey.fields()}, warnings + draft.doubts, saved)
