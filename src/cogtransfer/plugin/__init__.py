"""What a task family from another package is built from. The manual has a whole example."""

from cogtransfer.core.analysis import Analysis, AnalysisHooks, Curves, Playable
from cogtransfer.core.contrasts import Cell, Contrast
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.design import Design
from cogtransfer.core.experiment import Experiment
from cogtransfer.core.family import Doubt, EpisodeHooks, Family, ModelHooks, TableCheck
from cogtransfer.core.people import identify, sort_rows, split_people
from cogtransfer.core.rule import Place, Rule, next_trial, same_trial
from cogtransfer.core.table import Table
from cogtransfer.server.screens.defaults import Screens
from cogtransfer.server.screens.screen import Screen, notice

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
    "Experiment",
    "Family",
    "ModelHooks",
    "Person",
    "Place",
    "Playable",
    "Rule",
    "Screen",
    "Screens",
    "Table",
    "TableCheck",
    "identify",
    "next_trial",
    "notice",
    "same_trial",
    "sort_rows",
    "split_people",
]
