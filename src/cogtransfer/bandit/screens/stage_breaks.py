"""The screens between two stages: a question on the one that ended, and a notice of the next."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from cogtransfer.bandit.design.condition_task import ConditionTask
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.design.generate.arrays import EVERY_BLOCK
from cogtransfer.bandit.screens.instructions import round_kind
from cogtransfer.bandit.screens.pictures import Pictures, caption, spoken
from cogtransfer.bandit.task import NONE, NOT_SHOWN, Episode
from cogtransfer.core.arrays import Flags
from cogtransfer.core.experiment import Experiment, Question
from cogtransfer.core.model import OUTCOMES_SHOWN
from cogtransfer.server.screens.screen import Fields, Step, notice
from cogtransfer.server.screens.wording import fill


class Interludes:
    """Of one person, whose features have these `looks`."""

    def __init__(
        self,
        design: BanditDesign,
        experiment: Experiment,
        condition: str,
        episode: Episode,
        pictures: Pictures,
        looks: Sequence[Fields],
    ) -> None:
        self._design, self._episode, self._looks = design, episode, looks
        self._experiment, self._words = experiment, experiment.words
        self._pictures = pictures
        met = design.met_in(condition)
        self._tasks = [design.tasks[name] for name in met for _ in range(design.blocks)]

    def between(self, ended: int, coming: int) -> list[Step]:
        episode = self._episode
        is_over = coming == len(episode.block)
        if not is_over and episode.position[coming] > 0:
            return []
        steps = self._ask_best(int(episode.block[ended]), int(episode.stage[ended]))
        if not is_over and episode.announced_stage[coming] == episode.stage[coming]:
            steps.append(self._announce(ended, coming))
        return steps

    def _announce(self, ended: int, coming: int) -> Step:
        design, words = self._design, self._words
        block, stage = int(self._episode.block[coming]), int(self._episode.stage[coming])
        if stage == 0:
            title = fill(words["round_title"], {"number": block + 1, "count": design.all_blocks})
            news = [words[round_kind(design)]]
        else:
            title = words["stage_title"]
            news = _news(self._tasks[block], block % design.blocks, stage, self._experiment)
        if (shown := self._shown(coming)) != self._shown(ended):
            news.append(words[f"now_{shown}"])
        return (
            notice(title, "\n\n".join(news)) if news else notice(words["part_title"], words["part"])
        )

    def _shown(self, trial: int) -> str:
        """Whose outcomes are shown in this trial's stage."""
        episode = self._episode
        first = trial - episode.position[trial]
        kind, *others = set(episode.shown[first : first + episode.length[trial]].tolist())
        return "mixed" if others else str(OUTCOMES_SHOWN[kind])

    def _ask_best(self, block: int, stage: int) -> list[Step]:
        task, experiment, words = self._tasks[block], self._experiment, self._words
        numbering, questions, targets = task.features, [], {}
        owners = [numbering.dimensions[owner] for owner in numbering.dimension_of]
        for group in asked_about(task, stage) if experiment.ask_best_feature else ():
            features = np.flatnonzero(np.isin(owners, group) & task.in_play[stage]).tolist()
            looks = [self._looks[index] for index in features]
            labels = [
                self._pictures.symbol_on(look) or numbering.labels[i]
                for i, look in zip(features, looks, strict=True)
            ]
            kinds = [owners[index] for index in features]
            captions = [caption(*own, experiment) for own in zip(kinds, labels, looks, strict=True)]
            captions = _told_apart(captions, [spoken(own, experiment) for own in kinds])
            labels = _told_apart(labels, kinds)
            kind = spoken(group[0], experiment) if len(group) == 1 else words["any_dimension"]
            name = f"best_{group[0] if len(group) == 1 else 'feature'}"
            asked = Question.model_construct(
                name=name, text=fill(words["best"], {"dimension": kind}), options=labels
            )
            questions.append(asked.model_dump() | {"pictures": looks, "captions": captions})
            is_target = np.isin(features, self._episode.targets[block, stage])
            # A target may cost points, and then all the other features are best.
            worth = is_target * task.target_bonus[stage, numbering.dimension_of[features]]
            targets[name] = " | ".join(compress(labels, worth == worth.max()))
        shown = {"title": words["best_title"], "questions": questions}
        hidden = {"block": block + 1, "stage": task.stages[stage].name, "targets": targets}
        return [Step("form", shown, hidden)] if questions else []


def _told_apart(labels: list[str], dimensions: Sequence[str]) -> list[str]:
    written = [label.casefold() for label in labels if label]
    if len(set(written)) == len(written):
        return labels
    return [own and f"{name}: {own}" for name, own in zip(dimensions, labels, strict=True)]


def asked_about(task: ConditionTask, index: int) -> list[list[str]]:
    """The dimensions of each question after this stage. Each has one target that is new in it."""
    stage, displays = task.stages[index], task.displays
    is_marked = all(each.notice for each in task.stages[index : index + 2])
    is_seen = (displays.shown[displays.stage == index] != NONE).any()
    if task.are_arms or not (task.by_targets[index] and is_marked and is_seen):
        return []
    if stage.shift:
        return [[name for each in task.stages[: index + 1] for name in each.adds]]
    if stage.targets == "each" or set(stage.targets) == set(stage.adds):
        return [[name] for name in stage.adds]
    # Asking about a target's dimension alone would tell which dimension matters.
    has_one = stage.targets == "one" or len(stage.targets) == 1
    return [stage.adds] if stage.adds and has_one else []


def named_dimensions(design: BanditDesign) -> set[str]:
    """Those that a notice or a question may name."""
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
    added = {"dimensions": ", ".join(spoken(name, experiment) for name in stage.adds)}
    return [fill(experiment.words[name], added) for name in applies if applies[name]]


def _features(task: ConditionTask, rows: Flags) -> set[int]:
    """Those that these displays list or deal."""
    displays = task.displays
    dealt = task.in_play[displays.stage[rows & ~displays.is_listed]].any(axis=0)
    return {*np.flatnonzero(dealt), *displays.features[rows].flat} - {NOT_SHOWN}


def _sets(task: ConditionTask, rows: Flags) -> set[frozenset[tuple[int, ...]]]:
    """The options that these displays list together."""
    displays = task.displays
    listed = displays.features[rows & displays.is_listed].tolist()
    return {frozenset(map(tuple, options)) for options in listed}
