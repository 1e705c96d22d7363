"""The one interface through which everything reaches a task family."""

import copy
import functools
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from cogtransfer.core.analysis import AnalysisHooks
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.discovery import installed_families
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.model import Model
from cogtransfer.core.rule import Episode, Rule, count_trials
from cogtransfer.core.table import Table

Part = TypeVar("Part")


class Doubt(NamedTuple):
    """Rows that are unlikely to be what they seem. They are refused, unless marked as intended."""

    rows: Flags
    problem: str  # with its remedy
    column: str | None = None  # whose cell the message quotes


class TableCheck(NamedTuple):
    """What the check on reading needs to know of a family's tables.

    Attributes:
        responses: `responses(data)` has each row's "choice" and "reward", or null where there is
            none. By default they are the columns of `data.frame` with those names, if it has them.
        doubts: `doubts(data)` gives a `Doubt` for each problem that only this family can have.
        is_confirmed: `is_confirmed(data)` tells whether choices or rewards that never change can
            be believed. By default they can if the table is simulated, and so names a model.
        chosen_columns: A regular expression for its columns that follow from the choice, beside
            choice and reward. They cannot be a model's inputs, nor split the checks of `fit`.
    """

    responses: Callable[[Dataset[Any]], pl.DataFrame] = lambda data: data.frame.select(
        "^(choice|reward)$"
    )
    doubts: Callable[[Dataset[Any]], Iterable[Doubt]] = lambda data: ()
    is_confirmed: Callable[[Dataset[Any]], bool] = lambda data: (
        not data.table.text("model").has_nulls()
    )
    chosen_columns: str = ""


class EpisodeHooks(NamedTuple):
    """What shared code cannot tell from a family's episodes. A simple family needs none of it.

    Attributes:
        finish: `finish(episode)` is a copy of a played episode that is ready to be replayed.
        count_timeouts: `count_timeouts(episode)` counts its trials that ran out of steps.
        count_open: `count_open(episode)` says, for each choice, how many actions were allowed. A
            rule that restricts needs it.
        observation: For Gymnasium. `observation(design, episode, place, outcome)` is a point in
            the family's `observation_space`. Without it, the situation's fields are.
        reward_fields: The fields with the rewards that models see. They are put on a standard
            scale for fitting, if the `Dataset` has a `reward_unit` or a `reward_zero`.
        keep: For a rule that `may_miss`. `keep(episode, flags)` is a finished episode with only
            those trials.
    """

    finish: Callable[[Any], Episode] = copy.deepcopy
    count_timeouts: Callable[[Any], int] = lambda episode: 0
    count_open: Callable[[Any], Integers] | None = None
    observation: Callable[..., dict[str, Any]] | None = None
    reward_fields: Sequence[str] = ()
    keep: Callable[[Any, Flags], Episode] | None = None


class ModelHooks(NamedTuple):
    """For a family whose models do not all suit every table or design.

    Attributes:
        usual: `usual(traits)` gives the built-in models that suit a table or design.
        adapt: `adapt(model, traits)` refuses a model that cannot run on those, or returns it.
        sets: Sets of models that `fit --holdout stage` compares apart, by name.
        conventions: For the Methods of a report: the words that its models' `equations` use, and
            what all of them do with blocks, sessions and missed trials.
    """

    usual: Callable[[frozenset[str]], Sequence[Model]] | None = None
    adapt: Callable[[Model, frozenset[str]], Model] = lambda model, traits: model
    sets: Mapping[str, Sequence[str]] = {}
    conventions: str = ""


@dataclass(frozen=True)
class Family:
    """A kind of task. With the fields that have no default, it can be simulated and fitted.

    Attributes:
        name: What a design's `family` says.
        rule: Its trial rule.
        blank_episode: An episode of no trials, whose fields have the types of every other.
        models: Its built-in models.
        design: Its subclass of `Design`.
        designs: The files of its built-in designs. `check` plays the first.
        columns: The columns that its tables must have. A table with all of them is this family's.
        read: `read(table)` checks a table, and returns its `Dataset`.
        tabulate: `tabulate(design, names, condition, episodes)` makes a table, a row an action.
        other_columns: For the drafts of `import`. A regular expression for the names of the other
            columns that `read` takes, apart from session, condition, stage and rt_ms.
        spell_column: `spell_column(name)` gives its own spelling of a column's title, or None.
            Titles are otherwise put in lower case, with _ between words.
        table_check: For the check that a table can come from a learning task.
        count_choices: `count_choices(episode)` counts the actions in a played episode. A rule with
            steps needs it.
        measure: For `power` and `analyze`. `measure(design, condition, episode)` gives one
            participant's scores, from which the contrasts are made.
        vary: For `search`. `vary(design, original, random)` gives a neighbour's fields, or None.
        observation_space: For Gymnasium. `observation_space(design)` returns the space.
        starters: For `new`. The file to copy for a "design", and for a "model".
        screens: For `serve` and `pilot`. Its subclass of `Screens`.
        analysis: Its own analyses and learning curves.
        episodes: What shared code cannot tell from its episodes.
        model_support: Which of its models suit which tables and designs.
    """

    name: str
    _: KW_ONLY
    rule: Rule
    blank_episode: Episode
    models: Sequence[Model]
    design: type[Design]
    designs: Sequence[Path]
    columns: Sequence[str]
    read: Callable[[Table], Dataset]
    tabulate: Callable[[Any, Sequence[str], str, Sequence[Any]], pl.DataFrame]
    other_columns: str | None = None
    spell_column: Callable[[str], str | None] = lambda name: None
    table_check: TableCheck = field(default_factory=TableCheck)
    count_choices: Callable[[Any], int] = count_trials
    measure: Callable[[Any, str, Any], Floats] | None = None
    vary: Callable[..., dict[str, Any] | None] | None = None
    observation_space: Callable[[Any], Any] | None = None
    starters: Mapping[str, Path] | None = None
    screens: type[Any] | None = None
    analysis: AnalysisHooks = field(default_factory=AnalysisHooks)
    episodes: EpisodeHooks = field(default_factory=EpisodeHooks)
    model_support: ModelHooks = field(default_factory=ModelHooks)

    def __post_init__(self) -> None:
        if self.name != self.name.lower() or not self.designs:
            raise ValueError("A family needs a name in lower case, and at least one design.")
        # Compiled code trusts the count, and would read past the end of its arrays.
        if self.rule.has_steps and self.count_choices is count_trials:
            raise ValueError("A family whose rule has steps needs count_choices.")

    @property
    def named_models(self) -> dict[str, Model]:
        return {model.name: model for model in self.models}

    def follows_choice(self, column: str) -> bool:
        return bool(re.fullmatch(self.table_check.chosen_columns, column))

    def own_columns(self, table: Table) -> list[str]:
        """Those that give a model its situation, or that would give away the choice."""
        return [*self.columns, *filter(self.follows_choice, table.frame.columns)]

    def open_actions(self, episode: Episode) -> Integers:
        """How many actions were allowed at each choice. A choice of one is forced, and unscored."""
        if self.episodes.count_open:
            return self.episodes.count_open(episode)
        return np.full(self.count_choices(episode), episode.n_actions)

    def require(self, part: Part | None, use: str) -> Part:
        """One of the optional fields, or a refusal that names the `use` that needs it."""
        if part is None:
            raise InputError(f"The task family '{self.name}' does not support {use}.")
        return part

    def __reduce__(self) -> tuple[Any, ...]:
        return find_family, (self.name,)


@functools.cache
def find_family(name: str) -> Family:
    if name not in installed_families():
        raise unknown("task family", name, installed_families())
    point = installed_families()[name]
    try:
        family = point.load()
    except Exception as error:  # it is another package's code, so any error is theirs to read
        raise InputError(
            f"The task family '{name}' cannot be loaded from {point.value}: {error!r}. Mend or "
            "uninstall its package."
        ) from error
    if not isinstance(family, Family) or family.name != name:
        raise InputError(f"{point.value} must be a Family named '{name}', like its entry point.")
    return family


def all_families() -> list[Family]:
    """Those that load. One package's fault must not stop work with the others."""
    families = []
    for name in installed_families():
        try:
            families.append(find_family(name))
        except InputError as error:
            warnings.warn(str(error), stacklevel=1)
    return families


def likeliest_family(columns: Iterable[str]) -> Family:
    """The one that finds the largest share of its columns among these, and then the most."""
    names = list(columns)
    found = [(np.isin(family.columns, names), family) for family in all_families()]
    return max(found, key=lambda pair: (pair[0].mean(), pair[0].sum()))[1]
