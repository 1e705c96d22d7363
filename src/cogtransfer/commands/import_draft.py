"""What `import` does without a mapping: show the fields that it found, and draft one."""

from collections.abc import Sequence
from pathlib import Path

from cogtransfer.commands import Result
from cogtransfer.core.errors import InputError
from cogtransfer.files.atomic import atomic
from cogtransfer.files.importing.drafts.drafting import known_fields, make_draft
from cogtransfer.files.importing.drafts.survey import Survey
from cogtransfer.files.importing.formats.records import Source
from cogtransfer.files.importing.gathering import read_files
from cogtransfer.files.importing.nesting import nesting
from cogtransfer.inference.wording import counted
from cogtransfer.papers.generalization.psiturk import NAME
from cogtransfer.report.summaries import import_findings


def draft_mapping(
    files: Sequence[Path], layout: Source, saved: Path | None, warnings: list[str]
) -> Result:
    """Survey the files and draft a mapping, which is written to `saved` if that is given."""
    if saved and saved.exists():
        raise InputError(f"{saved} exists, and a draft never replaces it. Choose another name.")
    is_matrix = False
    while True:  # once for each level of nesting
        survey, notes = Survey(), list[str]()
        tables, rows = known_fields(survey.observe(read_files(files, layout, notes), notes))
        if not (fields := [field for field in survey.nested if field not in layout.unfold]):
            break
        layout = layout.model_copy(update={"unfold": [*layout.unfold, *fields]})
        is_matrix |= f"{fields[0]}_1" in survey.filled
    warnings += notes
    findings = [f"Found {counted(survey.rows, 'row')} in {counted(len(files), 'file')}.", ""]
    findings += [*survey.describe(), ""]
    if {"Goal Locations", "Key-press"} <= survey.filled.keys():
        findings.append(f"These are Franklin & Frank's records. Add --mapping {NAME}")
        return Result(findings, {"fields": survey.fields()}, warnings)
    draft, tried = make_draft(tables, rows, layout)
    if is_matrix or (nesting(rows) and not layout.unfold):
        draft.ask("matrix", "Do the trials run along its rows? If not, map trial to nested_1.")
    text = draft.write()
    if tried:
        findings += [
            "The draft was tried:",
            *import_findings(tried.data, len(files), tried.dropped),
            "",
        ]
    else:
        findings += [
            "The draft gave no table to check, so it may have faults beyond its questions.",
            "",
        ]
    if saved:
        with atomic(saved) as place:
            place.write_text(text, encoding="utf-8")
        task = "Answer the draft's questions" if draft.sections["questions"] else "Check the draft"
        findings += [text, f"{task}, then run again with --mapping {saved}"]
    else:
        findings += [text, "No table was written. To save this draft: --out NAME.toml"]
    return Result(
        findings, {"fields": survey.fields()}, list(dict.fromkeys(warnings + draft.warnings)), saved
    )
