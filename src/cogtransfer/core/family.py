"""The one interface through which everything reaches a task family."""

import copy
import functools
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.design import Design
from cogtransfer.core.discovery import installed_families
from cogtransfer.core.errors import InputError, require_known, unknown
from cogtransfer.core.model import Model
from cogtransfer.core.reward_scale import RewardScale
from cogtransfer.core.rule import Episode, Rule, count_trials
from cogtransfer.core.table import Table

Part = TypeVar("Part")


class Person(NamedTuple):
    """One participant. The arrays have an entry for each of their rows, in the order played."""

    name: str
    condition: str
    episode: Episode  # without the missed trials
    answered: Flags
    block: Integers  # from 0, rising
    stage: Integers  # an index into `Dataset.stages`


@dataclass(frozen=True)
class Dataset:
    """A table that has been checked, and put in order of participant and trial."""

    family_name: str
    table: Table  # every column, as the user had it
    frame: pl.DataFrame  # the same rows, with the family's columns parsed
    people: Sequence[Person]
    stages: Sequence[str] = ("1",)
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # behind indices, by kind
    reward_unit: float = 1.0  # by how much rewards differ
    notes: Sequence[str] = ()  # what had to be assumed
    traits: frozenset[str] = frozenset()  # what its trials have that not every model suits
    reward_zero: float = 0.0  # the reward that is 0 on the standard scale
    has_two_rewards: bool = False
    reward_range: tuple[float, float] | None = None  # the lowest and highest that were shown

    @property
    def family(self) -> "Family":
        return find_family(self.family_name)

    @property
    def reward_scale(self) -> RewardScale:
        return RewardScale(self.reward_zero, self.reward_unit, self.has_two_rewards)

    @property
    def n_actions(self) -> int:
        return int(self.people[0].episode.n_actions)

    @functools.cached_property
    def chance(self) -> pl.DataFrame:
        """Each participant's free choices, and the scores that a random chooser has on them."""
        rows = []
        for person in self.people:
            counts = self.family.open_actions(person.episode)
            counts = counts[counts > 1]
            rows.append((person.name, len(counts), -np.log(counts).sum(), (1 / counts).sum()))
        return pl.DataFrame(
            rows, ["participant", "choices", "log_likelihood", "hits"], orient="row"
        )

    @property
    def chance_accuracy(self) -> float:
        return float(self.chance["hits"].sum()) / max(int(self.chance["choices"].sum()), 1)

    def seen_by(self, model: Model) -> "Dataset":
        """With the model's `inputs` in its episodes."""
        if not model.inputs:
            return self
        return self.family.require(self.family.add_inputs, "a model's inputs")(self, model)

    def conditions_in(self, design: Design) -> list[str]:
        """Each person's condition, which must be one of the design's if it has several."""
        if len(design.condition_names) == 1:
            return design.condition_names * len(self.people)
        for person in self.people:
            owner = f"{self.table.source}, participant {person.name}"
            require_known(owner, "condition", [person.condition], design.condition_names)
        return [person.condition for person in self.people]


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
        doubts: `doubts(data)` gives the family's own.
        is_confirmed: `is_confirmed(data)` tells whether choices or rewards that never change can
            be believed. By default they can if the table is simulated, and so names a model.
    """

    responses: Callable[[Dataset], pl.DataFrame] = lambda data: data.frame.select(
        "^(choice|reward)$"
    )
    doubts: Callable[[Dataset], Iterable[Doubt]] = lambda data: ()
    is_confirmed: Callable[[Dataset], bool] = lambda data: not data.table.text("model").has_nulls()


class Curves(NamedTuple):
    """What a family's learning curves are drawn from.

    Attributes:
        step_name: What a step along a curve is, such as "Trial in the stage".
        reward_name: What the mean reward at a step is called.
        performance_name: What `performance` measures.
        steps: `steps(data)` has the person, stage and step of each choice.
        rebuild: `rebuild(data, seed)` gives the people's own episodes for a model to play, and a
            sentence on them. It gives None if the table does not tell enough.
        performance: `performance(data, episodes)` has the person, stage, step and value of each
            trial in those. Chance has a value of 0.
        targets: `targets(data)` gives the right actions and the one taken, each by choice and
            action, or None if the table does not tell. A choice with no right action is not scored.
        remedy: What a table needs for `rebuild`, said where it gives None.
    """

    step_name: str
    reward_name: str
    performance_name: str
    steps: Callable[[Dataset], pl.DataFrame]
    rebuild: Callable[[Dataset, int], tuple[list[Episode], str] | None]
    performance: Callable[[Dataset, Sequence[Episode]], pl.DataFrame]
    targets: Callable[[Dataset], tuple[Flags, Flags] | None] = lambda data: None
    remedy: str = ""


class Playable(NamedTuple):
    """How fitted people play their own trials, and how those are written in the table's labels.

    Attributes:
        own_trials: `own_trials(data, seed)` gives each person's episode for a model to play, or
            None if the table does not tell enough, and a sentence on them.
        rewrite: `rewrite(data, person, played)` gives, for each new row, the person's row that it
            takes its task from, and the columns that the model's choices decide.
        task_columns: A regular expression for the columns that no choice changes, apart from
            session, condition, block, stage and trial. Any other is left out.
        remedy: What a table needs for `own_trials`.
    """

    own_trials: Callable[[Dataset, int], tuple[Sequence[Episode | None], str]]
    rewrite: Callable[[Dataset, Person, Episode], tuple[Integers, dict[str, Any]]]
    task_columns: str
    remedy: str = ""


class Analysis(NamedTuple):
    """What a family's `analyze` found."""

    findings: list[str]
    tables: dict[str, pl.DataFrame]
    warnings: list[str]
    draw: Callable[[], Any]  # returns the report
    files: Mapping[str, Callable[[Path], object]] = {}  # other files, and what writes each
    details: Any = None  # what the family's `compare` needs beyond the tables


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
        columns: Those that each of its tables has. A table with all of them is this family's.
        read: `read(table)` checks a table, and returns its `Dataset`.
        tabulate: `tabulate(design, names, condition, episodes)` makes a table, a row an action.
        table_check: For the check that a table can come from a learning task.
        other_columns: For the drafts of `import`. A regular expression for the names of the other
            columns that `read` takes, apart from session, condition, stage and rt_ms.
        measure: For `power`. `measure(design, condition, episode)` scores each cell of contrasts.
        chance: `chance(design, condition, seeds)` has a row of those scores for each seed, whose
            mean is that of random choosers. Without it, random choosers are simulated.
        observation_space: For Gymnasium. `observation_space(design)` returns the space.
        observation: `observation(design, episode, place, outcome)` is a point in that space.
            Without it, the situation's fields are.
        vary: For `search`. `vary(design, original, random)` gives a neighbour's fields, or None.
        show_design: For the report of `search`. `show_design(design)` is a figure or a table.
        analyze: For `analyze`. `analyze(design, data, options, runner)` returns an `Analysis`.
        compare: For `analyze` of several experiments. `compare(analyses, options)` takes each
            one's `Analysis` by name, and returns another. Without it, they are only listed.
        screens: For `serve`. `screens(design)` returns its `Screens`.
        pages: For `serve`. The folder of its page.js, page.css and wording.toml.
        starters: For `new`. The file to copy for a "design", and for a "model".
        curves: For the learning curves of `fit`.
        playable: For `simulate` of a table.
        model_sets: Sets of models that `fit --holdout stage` compares apart, by name.
        axis: `axis(data, person, name)` labels an axis of a hidden variable that `Dataset.labels`
            does not have, or that differs between people. Otherwise it returns None.
        scale_rewards: `scale_rewards(episode, factor)`, if a `Dataset` has a `reward_unit`.
        shift_rewards: `shift_rewards(episode, amount)` adds to them, if it has a `reward_zero`.
        finish: A copy of a played episode that is ready to be replayed.
        count_choices: The actions in such an episode. A rule with steps needs it.
        count_timeouts: Its trials that ran out of steps.
        count_open: For each of its actions, how many were allowed. A rule that restricts needs it.
        usual_models: `usual_models(traits)` gives the built-in models that suit a table or design.
        adapt: `adapt(model, traits)` refuses a model that cannot run on those, or returns it.
        pairs: For `fit --holdout stage`. If options come in fixed pairs, `pairs(data)` has for each
            choice its "pair", the action that takes its "first" option, and whether it "is_taken".
        add_inputs: `add_inputs(data, model)` puts the columns that a model reads in the episodes.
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
    tabulate: Callable[[Any, Sequence[str], str, Sequence[Episode]], pl.DataFrame]
    table_check: TableCheck = field(default_factory=TableCheck)
    other_columns: str | None = None
    measure: Callable[[Any, str, Episode], Floats] | None = None
    chance: Callable[[Any, str, range], Floats] | None = None
    observation_space: Callable[[Any], Any] | None = None
    observation: Callable[..., dict[str, Any]] | None = None
    vary: Callable[..., dict[str, Any] | None] | None = None
    show_design: Callable[[Any], Any] | None = None
    analyze: Callable[..., Analysis] | None = None
    compare: Callable[..., Analysis] | None = None
    screens: Callable[[Any], Any] | None = None
    pages: Path | None = None
    starters: Mapping[str, Path] | None = None
    curves: Curves | None = None
    playable: Playable | None = None
    model_sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    axis: Callable[[Dataset, Person, str], Sequence[str] | None] = lambda data, person, name: None
    scale_rewards: Callable[[Episode, float], Episode] = lambda episode, factor: episode
    shift_rewards: Callable[[Episode, float], Episode] = lambda episode, amount: episode
    finish: Callable[[Episode], Episode] = copy.deepcopy
    count_choices: Callable[[Episode], int] = count_trials
    count_timeouts: Callable[[Episode], int] = lambda episode: 0
    count_open: Callable[[Episode], Integers] | None = None
    usual_models: Callable[[frozenset[str]], Sequence[Model]] | None = None
    adapt: Callable[[Model, frozenset[str]], Model] = lambda model, traits: model
    pairs: Callable[[Dataset], pl.DataFrame | None] = lambda data: None
    add_inputs: Callable[[Dataset, Model], Dataset] | None = None

    def __post_init__(self) -> None:
        if self.name != self.name.lower() or not self.designs:
            raise ValueError("A family needs a name in lower case, and at least one design.")
        # Compiled code trusts the count, and would read past the end of its arrays.
        if self.rule.has_steps and self.count_choices is count_trials:
            raise ValueError("A family whose rule has steps needs count_choices.")

    @property
    def named_models(self) -> dict[str, Model]:
        return {model.name: model for model in self.models}

    def open_actions(self, episode: Episode) -> Integers:
        """How many actions were allowed at each choice. A choice of one is forced, and unscored."""
        if self.count_open:
            return self.count_open(episode)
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
