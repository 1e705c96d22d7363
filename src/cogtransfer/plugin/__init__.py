"""What a task family from another package is built from. The manual has a whole example."""

from cogtransfer.core.analysis import Analysis, AnalysisHooks, Curves, Playable
from cogtransfer.core.contrasts import Cell, Contrast
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.design import Design
from cogtransfer.core.family import Doubt, EpisodeHooks, Family, ModelHooks, TableCheck
from cogtransfer.core.people import identify, sort_rows, split_people
from cogtransfer.core.rule import Place, Rule, next_trial, same_trial
from cogtransfer.core.table import Table

__all__ = [
    "Analysis",
    "AnalysisHooks",
    "Cell",
    "Contrast",
    "Curves",
    "Dataset",
    "Design",
    "Doubt",
    "EpisodeHooks",
    "Family",
    "ModelHooks",
    "Person",
    "Place",
    "Playable",
    "Rule",
    "Table",
    "TableCheck",
    "identify",
    "next_trial",
    "same_trial",
    "sort_rows",
    "split_people",
]
