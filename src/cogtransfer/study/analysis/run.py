"""For each experiment and session, run the family's analysis and then the shared ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cogtransfer.core.analysis import Analysis
from cogtransfer.core.errors import InputError
from cogtransfer.core.messages import Count, Detail
from cogtransfer.inference.wording import origin
from cogtransfer.report.combining import combine
from cogtransfer.report.methods.planning import design_method
from cogtransfer.study.analysis.contrasts import analyze_contrasts
from cogtransfer.study.analysis.interface import Study
from cogtransfer.study.analysis.methods import sample_method
from cogtransfer.study.demographics import demographics
from cogtransfer.study.reaction_times import reaction_times
from cogtransfer.study.sessions import separate_sessions


def analyze_experiments(studies: Sequence[Study]) -> Analysis:
    """The studies are of one family. If there are several, its `compare` comes first."""
    analyses, has_sessions = {}, False
    for name, study in zip(_experiment_names(studies), studies, strict=True):
        found = _analyze_sessions(study)
        has_sessions |= found is not None
        found = found or _analyze_run(study)
        whose = origin(study.data) if len(studies) == 1 else Detail(origin(study.data))
        analyses[name] = found._replace(findings=[whose, *found.findings])
    if len(analyses) == 1:
        return analyses.popitem()[1]
    compare = studies[0].data.family.analysis.compare
    if compare and has_sessions:
        found = combine(analyses)
        warning = "The experiments are not compared, since that needs one session of each."
        return found._replace(warnings=[warning, *found.warnings])
    return combine(analyses, compare(analyses, studies[0].seed) if compare else None)


def _experiment_names(studies: Sequence[Study]) -> list[str]:
    """Experiments go by their designs' names, which are numbered if any two are the same."""
    names = [study.design.name for study in studies]
    if len(set(names)) == len(names):
        return names
    return [f"{name} ({number})" for number, name in enumerate(names, 1)]


def _analyze_sessions(study: Study) -> Analysis | None:
    """Each session by itself, or None if the table is one run of the design a person."""
    if not (sessions := separate_sessions(study.design, study.data)):
        return None
    analyses, refusals = {}, {}
    for name, rows in sessions.items():
        try:
            found = _analyze_run(replace(study, data=study.data.family.read(rows)))
        except InputError as error:  # such as a session that nobody has finished yet
            refusals[name] = error
            continue
        tables = {kind: table.drop("session", strict=False) for kind, table in found.tables.items()}
        analyses[name] = found._replace(tables=tables)
    if not analyses:
        raise next(iter(refusals.values()))
    found = combine(analyses, kind="session")
    skipped = [f"Session {name} was not analyzed: {error}" for name, error in refusals.items()]
    anew = "The design is played anew in each session, so each is analyzed by itself."
    return found._replace(findings=[Detail(anew), *skipped, *found.findings])


def _analyze_run(study: Study) -> Analysis:
    found = (study.data.family.analysis.analyze or analyze_contrasts)(study)
    sample = found.sample
    who, who_findings, who_warnings = demographics(study.data.table, study.people, sample)
    times, time_finding, time_warnings = reaction_times(study.data, sample)
    tables = found.tables | sample.tables() | {"demographics": who}
    if times is not None:
        tables["reaction_times"] = times

    def draw() -> Any:
        from cogtransfer.study.analysis.report import study_report

        return study_report(study, found.draw(), tables)

    findings = [
        *found.findings,
        (Detail if times is None else Count)(time_finding),
        *who_findings,
        *sample.findings,
    ]
    warnings = [*sample.warnings, *found.warnings, *who_warnings, *time_warnings]
    methods = {"Design": design_method(study.design)}
    methods |= {"Participants": sample_method(study, sample, times is not None), **found.methods}
    return Analysis(findings, tables, warnings, draw, found.files, found.details, methods)
