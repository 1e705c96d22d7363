"""The report of `reproduce`."""

from collections.abc import Sequence

from cogtransfer.core.dataset import Dataset
from cogtransfer.papers import AUTHORS, Reproduction
from cogtransfer.papers.generalization.report import generalization_sections
from cogtransfer.papers.generalization.simulations import GeneralizationReproduction
from cogtransfer.papers.transfer.report import transfer_sections
from cogtransfer.papers.transfer.simulations import TransferReproduction
from cogtransfer.report.page import Report


def reproduction_report(
    paper: str | None, studies: Sequence[Reproduction], data: Dataset | None
) -> Report:
    title = "Reproducing " + (AUTHORS[paper] if paper else " and ".join(AUTHORS.values()))
    source = "Every result here is simulated, unless it is marked as published"
    source += f" or comes from {data.table.source}." if data else "."
    sections = []
    for study in studies:
        if isinstance(study, TransferReproduction):
            sections += transfer_sections(study)
        elif isinstance(study, GeneralizationReproduction):
            sections += generalization_sections(study)
    return Report(title, source, sections)
