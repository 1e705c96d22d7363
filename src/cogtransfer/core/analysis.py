"""What a task family can add to the analysis of its tables and designs."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.rule import Episode


class Responses(NamedTuple):
    """What people or a model did, for each trial of everyone's episodes. NaN is unknown.

    Attributes:
        option: A number for what was chosen, wherever it stood. It is negative after a timeout.
        correct: 1 or 0.
        shown: The reward, if it was shown.
        more: Any measures of the family's own, by names such as stay_after_rare_win.
    """

    option: Integers
    correct: Floats
    reward: Floats
    shown: Floats
    more: Mapping[str, Floats] = {}


class OwnTasks(NamedTuple):
    """People's own trials, made whole so that a model can play them.

    Attributes:
        draw: `draw(seed)` gives each person's episode, with what the table does not tell drawn.
        score: `score(episodes)` gives the `Responses` in those, once a model has played them.
        method: A sentence on where the outcomes come from.
        doubt: Why even the true model would differ from the people on these trials, if it would.
    """

    draw: Callable[[int], Sequence[Any]]
    score: Callable[[Sequence[Any]], Responses]
    method: str
    doubt: str = ""


class Trials(NamedTuple):
    """What `describe` and the checks of `fit` measure. Arrays go by trial, without missed ones.

    Attributes:
        people: The people's `Responses`.
        context: Equal for those of a person's trials that pose the same choice.
        step: The place along a learning curve, from 1.
        is_free: False if the choice was forced.
        method: Sentences on what counts as correct, and as staying.
        own_tasks: `own_tasks()` gives the `OwnTasks`, if models can play these trials.
    """

    people: Responses
    context: Integers
    step: Integers
    is_free: Flags
    method: str
    own_tasks: Callable[[], OwnTasks] | None = None


class Curves(NamedTuple):
    """What a family's learning curves and measures of behaviour are drawn from.

    Attributes:
        step_name: What a step along a curve is, such as "Trial in the stage".
        reward_name: What the mean reward at a step is called.
        trials: `trials(data, design)` gives a table's `Trials`. The design may be None.
    """

    step_name: str
    reward_name: str
    trials: Callable[[Dataset[Any], Any], Trials]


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
        curves: For the checks of `fit`, and `recover` of a table. Without it, `describe` measures
            the table's choice and reward, and a column correct.
        playable: For `simulate` of a table.
        pairs: For `fit --holdout stage`. If options come in fixed pairs, `pairs(data)` has for each
            choice its "pair", the action that takes its "first" option, and whether it "is_taken".
        describe: `describe(data, columns)` gives an `Analysis` that `describe` puts first, whose
            `draw` returns sections. `columns` has, by name, those that split the trials, with a
            cell for each answered one.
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
    describe: Callable[..., Analysis] = lambda data, columns: Analysis([], {}, [], list)
