"""The screens between two stages: a question on the one that ended, and a notice of the next."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from cogtransfer.bandit.design.condition_task import ConditionTask
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.design.generate.arrays import EVERY_BLOCK
from cogtransfer.bandit.screens.cards import SYMBOL, caption, dimension_label
from cogtransfer.bandit.screens.instructions import round_kind
from cogtransfer.bandit.task import NONE, NOT_SHOWN, Episode
from cogtransfer.core.arrays import Flags
from cogtransfer.core.designs.experiment import Experiment, Question
from cogtransfer.core.model import OUTCOMES_SHOWN
from cogtransfer.server.screens.screen import Fields, Screen, notice
from cogtransfer.server.screens.stimuli import Symbols
from cogtransfer.server.screens.wording import fill


class StageBreaks:
    """The screens between one person's stages. `looks` has their look of each feature."""

    def __init__(
        self,
        design: BanditDesign,
        experiment: Experiment,
        condition: str,
        episode: Episode,
        symbols: Symbols,
        looks: Sequence[Fields],
    ) -> None:
        self._design, self._episode = design, episode
        self._experiment, self._words = experiment, experiment.words
        self._symbols, self._looks = symbols, looks
        met = design.met_in(condition)
        self._tasks = [design.tasks[name] for name in met for _ in range(design.blocks)]

    def after(self, ended: int) -> list[Screen]:
        """The screens after a trial. There are none unless it ends its stage."""
        episode, coming = self._episode, ended + 1
        is_over = coming == len(episode.block)
        if not is_over and episode.position[coming] > 0:
            return []
        screens = self._ask_best(int(episode.block[ended]), int(episode.stage[ended]))
        if not is_over and episode.announced_stage[coming] == episode.stage[coming]:
            screens.append(self._announce(ended, coming))
        return screens

    def _announce(self, ended: int, coming: int) -> Screen:
        design, words = self._design, self._words
        block, stage = int(self._episode.block[coming]), int(self._episode.stage[coming])
        if stage == 0:
            title = fill(words["round_title"], {"number": block + 1, "count": design.all_blocks})
            news = [words[round_kind(design)]]
        else:
            title = words["stage_title"]
            news = _news(self._tasks[block], block % design.blocks, stage, self._experiment)
        if (shown := self._outcomes_shown(coming)) != self._outcomes_shown(ended):
            news.append(words[f"now_{shown}"])
        return (
            notice(title, "\n\n".join(news)) if news else notice(words["part_title"], words["part"])
        )

    def _outcomes_shown(self, trial: int) -> str:
        """Whose outcomes are shown in this trial's stage."""
        episode = self._episode
        first = trial - episode.position[trial]
        kind, *others = set(episode.shown[first : first + episode.length[trial]].tolist())
        return "mixed" if others else str(OUTCOMES_SHOWN[kind])

    def _ask_best(self, block: int, stage: int) -> list[Screen]:
        """A form that asks which features paid most, if the stage has any to ask about."""
        task = self._tasks[block]
        groups = asked_about(task, stage) if self._design.experiment.ask_best_feature else []
        if not groups:
            return []
        asked = [self._question(block, stage, dimensions) for dimensions in groups]
        shown = {"title": self._words["best_title"], "questions": [fields for fields, _ in asked]}
        targets = {fields["name"]: target for fields, target in asked}
        hidden = {"block": block + 1, "stage": task.stages[stage].name, "targets": targets}
        return [Screen("form", shown, hidden)]

    def _question(self, block: int, stage: int, dimensions: list[str]) -> tuple[Fields, str]:
        """The question on the best feature of these dimensions, and its right answers."""
        task, experiment = self._tasks[block], self._experiment
        dimension_of = [task.features.dimensions[index] for index in task.features.dimension_of]
        features = np.flatnonzero(np.isin(dimension_of, dimensions) & task.in_play[stage]).tolist()
        looks, kinds = [self._looks[i] for i in features], [dimension_of[i] for i in features]
        names = [
            (kind == SYMBOL and self._symbols.name_of(look)) or task.features.labels[index]
            for index, kind, look in zip(features, kinds, looks, strict=True)
        ]
        captions = [caption(*parts, experiment) for parts in zip(kinds, names, looks, strict=True)]
        captions = _made_distinct(captions, [dimension_label(kind, experiment) for kind in kinds])
        options = _made_distinct(names, kinds)
        name, subject = "best_feature", self._words["any_dimension"]
        if len(dimensions) == 1:
            name, subject = f"best_{dimensions[0]}", dimension_label(dimensions[0], experiment)
        text = fill(self._words["best"], {"dimension": subject})
        question = Question.model_construct(name=name, text=text, options=options).model_dump()
        is_target = np.isin(features, self._episode.targets[block, stage])
        # A target may cost points, and then all the other features are best.
        worth = is_target * task.target_bonus[stage, task.features.dimension_of[features]]
        best = " | ".join(compress(options, worth == worth.max()))
        return question | {"pictures": looks, "captions": captions}, best


def _made_distinct(labels: list[str], dimensions: Sequence[str]) -> list[str]:
    """With their dimensions before them, if two are alike."""
    written = [label.casefold() for label in labels if label]
    if len(set(written)) == len(written):
        return labels
    return [label and f"{name}: {label}" for name, label in zip(dimensions, labels, strict=True)]


def asked_about(task: ConditionTask, index: int) -> list[list[str]]:
    """The dimensions of each question after this stage. Each has one target that is new in it."""
    stage, displays = task.stages[index], task.displays
    is_marked = all(part.notice for part in task.stages[index : index + 2])
    is_seen = (displays.shown[displays.stage == index] != NONE).any()
    if task.are_arms or not (task.by_targets[index] and is_marked and is_seen):
        return []
    if stage.shift:
        return [[name for earlier in task.stages[: index + 1] for name in earlier.adds]]
    if stage.targets == "each" or set(stage.targets) == set(stage.adds):
        return [[name] for name in stage.adds]
    # Asking about a target's dimension alone would tell which dimension matters.
    has_one = stage.targets == "one" or len(stage.targets) == 1
    return [stage.adds] if stage.adds and has_one else []


def named_dimensions(design: BanditDesign) -> set[str]:
    """The dimensions that a notice or a question may name."""
    named: set[str] = set()
    for task in design.tasks.values():
        for index, stage in enumerate(task.stages):
            if index and stage.notice:
                named.update(stage.adds)
            if design.experiment.ask_best_feature:
                named.update(*asked_about(task, index))
    return named


def _news(task: ConditionTask, block: int, index: int, experiment: Experiment) -> list[str]:
    """What a stage changes, without saying which option is better."""
    stage, displays = task.stages[index], task.displays
    is_due = np.isin(displays.block, [block, EVERY_BLOCK])
    now, before = is_due & (displays.stage == index), is_due & (displays.stage < index)
    has_new = bool(_features(task, now) - _features(task, before))
    is_regrouped = bool(_sets(task, now) - _sets(task, before))
    applies = {
        "stage": bool(stage.adds),
        "new_features": has_new and not stage.adds,
        "new_sets": is_regrouped and not has_new and bool(_sets(task, before)),
        "new_cues": bool(set(displays.cues[now].flat) - {NOT_SHOWN, *displays.cues[before].flat}),
        "shift": bool(stage.shift),
        "new_payoffs": stage.sets_payoffs,
    }
    added = {"dimensions": ", ".join(dimension_label(name, experiment) for name in stage.adds)}
    return [fill(experiment.words[name], added) for name in applies if applies[name]]


def _features(task: ConditionTask, rows: Flags) -> set[int]:
    """The features that these displays list, or draw at random."""
    displays = task.displays
    drawn = task.in_play[displays.stage[rows & ~displays.is_listed]].any(axis=0)
    return {*np.flatnonzero(drawn), *displays.features[rows].flat} - {NOT_SHOWN}


def _sets(task: ConditionTask, rows: Flags) -> set[frozenset[tuple[int, ...]]]:
    """The options that these displays list together."""
    displays = task.displays
    listed = displays.features[rows & displays.is_listed].tolist()
    return {frozenset(map(tuple, options)) for options in listed}
