"""Work a design's fields, and what one condition changes in them, out into a `ConditionTask`."""

from typing import TypeVar

import numpy as np

from cogtransfer.bandit.design.condition_checks import check_task
from cogtransfer.bandit.design.condition_task import ConditionTask, StageTask
from cogtransfer.bandit.design.displays import list_displays, list_inputs
from cogtransfer.bandit.design.generate.arrays import Displays
from cogtransfer.bandit.design.label_index import LabelIndex
from cogtransfer.bandit.design.payoffs import TargetPayoff, new_payoffs, stage_payoffs
from cogtransfer.bandit.design.sections import Condition, Stage, TaskFields
from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.designs.sections import Section
from cogtransfer.core.errors import InputError, require_distinct, require_known

AnySection = TypeVar("AnySection", bound=Section)


def condition_task(design: TaskFields, condition: Condition) -> ConditionTask:
    """The only way to make a `ConditionTask`. It refuses one whose trials could not be drawn."""
    fields = _fields_in(design, condition)
    _check_stages(fields)
    features, cues = LabelIndex("feature", fields.features), LabelIndex("cue", fields.cues)
    displays = list_displays(fields, features, cues)
    in_play, has_target = _in_play(fields, features), _has_target(fields)
    in_use = _in_use(in_play, displays)
    payoffs_set, _ = new_payoffs(fields, features)
    payoffs = stage_payoffs(fields, condition.carry, features, has_target)
    stages = [
        StageTask(
            name=name,
            notice=stage.notice,
            lengths=stage.lengths,
            plays_list_once=stage.trials is None,
            criterion=stage.criterion or 0,
            has_shows=bool(stage.shows),
            order=stage.order,
            adds=stage.adds,
            in_play=in_play[index],
            in_use=in_use[index],
            targets=stage.targets,
            shift=stage.shift,
            has_target=has_target[index],
            new_payoffs=payoffs_set[index],
            payoff=payoffs[index],
        )
        for index, (name, stage) in enumerate(zip(fields.stage_names, fields.stages, strict=True))
    ]
    task = ConditionTask(
        blocks=fields.blocks,
        options=fields.options,
        are_arms=not fields.dimensions,
        features=features,
        cues=cues,
        added_in=np.array(fields.added_in),
        draws_targets_once=fields.draw_targets == "once",
        reward=fields.reward,
        drift=fields.drift,
        stages=stages,
        displays=displays,
        inputs=list_inputs(fields),
    )
    check_task(task)
    _check_targets_stay_in_play(fields, task)
    return task


def _fields_in(design: TaskFields, condition: Condition) -> TaskFields:
    """The design's fields, with those that the condition gives in their place."""
    require_known("stages", "stage", condition.stages, design.stage_names)
    if any(changes.name for changes in condition.stages.values()):
        raise InputError("stages: a stage has one name in every condition. Remove name.")
    stages = [
        _changed(stage, condition.stages.get(name, Stage()))
        for name, stage in zip(design.stage_names, design.stages, strict=True)
    ]
    if hidden := [name for name in condition.payoffs if name in stages[0].payoffs]:
        raise InputError(
            f"payoffs: the first stage replaces that of '{hidden[0]}'. Move the stage's "
            "payoffs to [payoffs]."
        )
    if not any(stage.adds for stage in stages):
        stages[0] = stages[0].model_copy(update={"adds": list(design.features)})
    changes = {
        "stages": stages,
        "reward": _changed(design.reward, condition.reward),
        "payoffs": design.payoffs | condition.payoffs,
        "drift": condition.drift or design.drift,
    }
    shared = {name: getattr(design, name) for name in TaskFields.model_fields}
    return TaskFields.model_validate(shared | changes)


def _changed(section: AnySection, changes: AnySection) -> AnySection:
    """Tables, such as payoffs, change entry by entry. An empty one removes the section's own."""
    given = {name: getattr(changes, name) for name in changes.model_fields_set}
    for name, entries in given.items():
        if entries and isinstance(entries, dict):
            given[name] = getattr(section, name) | entries
    return section.model_copy(update=given)


def _check_stages(fields: TaskFields) -> None:
    """Each dimension is added once, by the stage that gives it its target."""
    added = [dimension for stage in fields.stages for dimension in stage.adds]
    require_known("stages.adds", "dimension", added, fields.features)
    require_distinct("added dimension", added)
    if unused := [dimension for dimension in fields.features if dimension not in added]:
        raise InputError(f"No stage adds the dimension '{unused[0]}'.")
    if not (fields.stages[0].adds and fields.stages[0].notice):
        raise InputError("The first stage begins a block, so it needs adds, and has notice.")
    for name, stage in zip(fields.stage_names, fields.stages, strict=True):
        if not isinstance(stage.targets, str):
            require_known(f"Stage '{name}', targets", "added dimension", stage.targets, stage.adds)


def _check_targets_stay_in_play(fields: TaskFields, task: ConditionTask) -> None:
    for stage, given, before in zip(task.stages[1:], fields.stages[1:], task.stages, strict=False):
        is_narrowed = np.isin(task.features.dimensions, [*given.features])
        keeps_targets = isinstance(stage.payoff, TargetPayoff) and not stage.shift
        if keeps_targets and before.has_target[is_narrowed].any():
            raise InputError(
                f"Stage '{stage.name}': features may take the target out of play. Say where it "
                'goes, as in shift = "same dimension".'
            )


def _in_play(fields: TaskFields, features: LabelIndex) -> Flags:
    """[stage, feature]: all those of the dimensions added so far, unless `features` names some."""
    in_play = np.zeros((len(fields.stages), len(features.labels)), np.bool_)
    labels: dict[str, list[str]] = {}
    for index, (name, stage) in enumerate(zip(fields.stage_names, fields.stages, strict=True)):
        where = f"Stage '{name}', features"
        labels |= {dimension: fields.features[dimension] for dimension in stage.adds}
        require_known(where, "shown dimension", stage.features, labels)
        labels |= stage.features
        names = [f"{dimension}:{label}" for dimension in labels for label in labels[dimension]]
        in_play[index, features.find(where, names)] = True
    return in_play


def _in_use(in_play: Flags, displays: Displays) -> Flags:
    """[stage, feature]: those that a display lists, and those in play if one draws its options."""
    in_use = np.zeros_like(in_play)
    for stage, is_listed, listed in zip(
        displays.stage, displays.is_listed, displays.features, strict=True
    ):
        in_use[stage, listed[listed != NOT_SHOWN] if is_listed else in_play[stage]] = True
    return in_use


def _has_target(fields: TaskFields) -> Floats:
    """[stage, dimension]: the probability that it has a target."""
    by_stage, probability = [], np.zeros(len(fields.features))
    for index, stage in enumerate(fields.stages):
        is_shown = np.array(fields.added_in) <= index
        if stage.shift is None:
            candidates = stage.adds if isinstance(stage.targets, str) else stage.targets
            shared_by = max(len(candidates), 1) if stage.targets == "one" else 1
            probability = probability + np.isin(list(fields.features), candidates) / shared_by
        elif stage.shift == "other dimension":
            probability = is_shown * (1 - probability) / max(is_shown.sum() - 1, 1)
        elif stage.shift == "any dimension":
            probability = is_shown / is_shown.sum()
        by_stage.append(probability)
    return np.array(by_stage)
