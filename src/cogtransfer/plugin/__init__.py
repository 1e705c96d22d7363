"""What a task family from another package is built from. The manual has a whole example.

The parts of a report are in `plugin.report`, which imports Matplotlib.
"""

from cogtransfer.core.analysis import (
    Analysis,
    AnalysisHooks,
    Curves,
    OwnTasks,
    Playable,
    Responses,
    Trials,
)
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.designs.contrasts import Cell, Contrast
from cogtransfer.core.designs.design import Design
from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.core.family import Doubt, EpisodeHooks, Family, ModelHooks, TableCheck
from cogtransfer.core.people import identify, sort_rows, split_people
from cogtransfer.core.rule import Options, Place, Rule, next_trial, same_trial
from cogtransfer.core.table import Table
from cogtransfer.inference.means import sum_of_means
from cogtransfer.server.screens.defaults import Screens
from cogtransfer.server.screens.screen import Screen, notice
from cogtransfer.study.analysis.contrasts import analyze_contrasts
from cogtransfer.study.analysis.interface import FamilyAnalysis, Study
from cogtransfer.study.exclusions import Sample
from cogtransfer.study.missed_trials import attendance
from cogtransfer.study.orders import CounterbalancedDesign
from cogtransfer.study.reading import make_dataset
from cogtransfer.study.row_order import in_order

__all__ = [
    "Analysis",
    "AnalysisHooks",
    "Cell",
    "Contrast",
    "CounterbalancedDesign",
    "Curves",
    "Dataset",
    "Design",
    "Doubt",
    "EpisodeHooks",
    "Experiment",
    "Family",
    "FamilyAnalysis",
    "ModelHooks",
    "Options",
    "OwnTasks",
    "Person",
    "Place",
    "Playable",
    "Responses",
    "Rule",
    "Sample",
    "Screen",
    "Screens",
    "Study",
    "Table",
    "TableCheck",
    "Trials",
    "analyze_contrasts",
    "attendance",
    "identify",
    "in_order",
    "make_dataset",
    "next_trial",
    "notice",
    "same_trial",
    "sort_rows",
    "split_people",
    "sum_of_means",
]
