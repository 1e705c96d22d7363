"""What a task family can add to the analysis of its tables and designs."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.rule import Episode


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
    steps: Callable[[Dataset[Any]], pl.DataFrame]
    rebuild: Callable[[Dataset[Any], int], tuple[Sequence[Episode], str] | None]
    performance: Callable[[Dataset[Any], Sequence[Any]], pl.DataFrame]
    targets: Callable[[Dataset[Any]], tuple[Flags, Flags] | None] = lambda data: None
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

    own_trials: Callable[[Dataset[Any], int], tuple[Sequence[Episode | None], str]]
    rewrite: Callable[[Dataset[Any], Person[Any], Any], tuple[Integers, dict[str, Any]]]
    task_columns: str
    remedy: str = ""


class Analysis(NamedTuple):
    """All that `analyze` found in a table, or across several."""

    findings: list[str]
    tables: dict[str, pl.DataFrame]
    warnings: list[str]
    draw: Callable[[], Any]  # returns the report
    files: Mapping[str, Callable[[Path], object]] = {}  # other files, and what writes each
    details: Any = None  # what the family's `compare` needs beyond the tables
    methods: Mapping[str, str] = {}  # paragraphs of the Methods, by heading


class AnalysisHooks(NamedTuple):
    """A family's own analyses. Each is optional.

    Attributes:
        analyze: For `analyze`. `analyze(study)` takes a `Study`, and returns a `FamilyAnalysis`.
            Without it, `analyze_contrasts` is used.
        compare: For `analyze` of several experiments. `compare(analyses, seed)` takes each one's
            `Analysis` by name, and returns another. Without it, they are only listed.
        takes_models: Whether its `analyze` uses the models of `--model` and `--set`.
        renumber: For `analyze_contrasts`. `renumber(design, data, episode)` returns a person's
            episode with its labels numbered as the design numbers them, for `measure`.
        chance: `chance(design, condition, seeds)` has a row of the family's scores for each seed,
            whose mean is that of random choosers. Without it, random choosers are simulated.
        curves: For the learning curves of `fit`.
        playable: For `simulate` of a table.
        pairs: For `fit --holdout stage`. If options come in fixed pairs, `pairs(data)` has for each
            choice its "pair", the action that takes its "first" option, and whether it "is_taken".
        show_design: For the report of `search`. `show_design(design)` is a figure or a table.
    """

    analyze: Callable[[Any], Any] | None = None
    compare: Callable[[Mapping[str, Analysis], int], Analysis] | None = None
    takes_models: bool = False
    renumber: Callable[[Any, Dataset[Any], Any], Episode] = lambda design, data, episode: episode
    chance: Callable[[Any, str, range], Floats] | None = None
    curves: Curves | None = None
    playable: Playable | None = None
    pairs: Callable[[Dataset[Any]], pl.DataFrame | None] = lambda data: None
    show_design: Callable[[Any], Any] | None = None
