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
from cogtransfer.core.arrays import Flags, Floats, Integers, read_only
from cogtransfer.core.choice_rules import guesser, softmax
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.designs.contrasts import Cell, Contrast
from cogtransfer.core.designs.design import MOST_TRIALS, Design
from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.core.designs.rewards import Amount, Drift, Gamble, exact_decimals, reflect
from cogtransfer.core.designs.sections import Count, Label, Section
from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.family import Doubt, EpisodeHooks, Family, ModelHooks, TableCheck
from cogtransfer.core.messages import Detail
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.people import (
    codes,
    identify,
    natural_order,
    refuse_two_spellings,
    sort_rows,
    split_people,
    trial_starts,
)
from cogtransfer.core.priors import LogitNormal
from cogtransfer.core.reward_scale import RewardScale
from cogtransfer.core.rule import Options, Place, Rule, next_trial, same_trial
from cogtransfer.core.table import Table, within_limit
from cogtransfer.core.usual_parameters import INVERSE_TEMPERATURE, LEARNING_RATE, SOFTMAX
from cogtransfer.inference.behaviour.measures import stated_accuracy
from cogtransfer.inference.means import share_interval, sum_of_means
from cogtransfer.inference.wording import interval
from cogtransfer.server.screens.defaults import Looks, Screens
from cogtransfer.server.screens.keyboard import option_keys
from cogtransfer.server.screens.screen import Fields, Screen, notice
from cogtransfer.study.analysis.contrasts import analyze_contrasts
from cogtransfer.study.analysis.interface import FamilyAnalysis, Study
from cogtransfer.study.exclusions import Sample
from cogtransfer.study.feedback import read_shown, require_feedback
from cogtransfer.study.missed_trials import attendance
from cogtransfer.study.orders import CounterbalancedDesign
from cogtransfer.study.reading import MOST_STAGES, make_dataset
from cogtransfer.study.rewards import missing_codes, reward_range, reward_scale
from cogtransfer.study.row_order import in_order

__all__ = [
    "INVERSE_TEMPERATURE",
    "LEARNING_RATE",
    "MOST_STAGES",
    "MOST_TRIALS",
    "OUTCOMES_SHOWN",
    "SOFTMAX",
    "Amount",
    "Analysis",
    "AnalysisHooks",
    "Cell",
    "Contrast",
    "Count",
    "CounterbalancedDesign",
    "Curves",
    "Dataset",
    "Design",
    "Detail",
    "Doubt",
    "Drift",
    "EpisodeHooks",
    "Experiment",
    "Family",
    "FamilyAnalysis",
    "Fields",
    "Flags",
    "Floats",
    "Gamble",
    "InputError",
    "Integers",
    "Label",
    "LogitNormal",
    "Looks",
    "Model",
    "ModelHooks",
    "Options",
    "OwnTasks",
    "Parameter",
    "Person",
    "Place",
    "Playable",
    "Responses",
    "RewardScale",
    "Rule",
    "Sample",
    "Screen",
    "Screens",
    "Section",
    "Study",
    "Table",
    "TableCheck",
    "Trials",
    "Values",
    "analyze_contrasts",
    "attendance",
    "codes",
    "exact_decimals",
    "guesser",
    "identify",
    "in_order",
    "interval",
    "make_dataset",
    "missing_codes",
    "natural_order",
    "next_trial",
    "notice",
    "option_keys",
    "read_only",
    "read_shown",
    "reflect",
    "refuse_two_spellings",
    "require_distinct",
    "require_feedback",
    "require_known",
    "reward_range",
    "reward_scale",
    "same_trial",
    "share_interval",
    "softmax",
    "sort_rows",
    "split_people",
    "stated_accuracy",
    "sum_of_means",
    "trial_starts",
    "within_limit",
]
