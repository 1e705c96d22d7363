"""Which default texts are true of a design. Everyone reads the same, whatever their condition."""

from collections.abc import Mapping

import numpy as np

from cogtransfer.bandit.design.condition_task import ConditionTask
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import NONE
from cogtransfer.server.screens.screen import Fields
from cogtransfer.server.screens.wording import fill


def topics(design: BanditDesign) -> list[str]:
    """The tables of wording.toml that apply."""
    tasks = design.tasks.values()
    can_learn = all((task.displays.shown != NONE).any() for task in tasks)
    by_features = all(map(_only_features_matter, tasks))
    applies = {
        "task": True,
        "features": can_learn and by_features,
        "options": can_learn and not by_features,
        "trying": can_learn,
        "rules": bool(_rules(design)),
        "cues": bool(design.cues),
        "stages": _every_stage_adds(design),
        "carry": can_learn and all(map(_carries_targets, tasks)),
        f"{round_kind(design)}s": design.all_blocks > 1,
    }
    return [topic for topic in applies if applies[topic]]


def placeholders(design: BanditDesign, words: Mapping[str, str]) -> Fields:
    """Values for the {names} in those tables."""
    lengths = {
        tuple(np.sum([stage.lengths for stage in task.stages], axis=0))
        for task in design.tasks.values()
    }
    choices = fill(words["about"], {"count": design.n_trials})
    if "criterion" in design.uses or (len(lengths) > 1 and not design.within):
        most = max(
            design.blocks * sum(design.tasks[name].lengths[:, 1].sum() for name in met)
            for met in map(design.met_in, design.condition_names)
        )
        choices = fill(words["up_to"], {"count": most})
    up_to = fill(words["up_to"], {"count": design.options})
    return {
        "options": design.options,
        "offered": up_to if "available" in design.uses else design.options,
        "then": words["then_maybe" if "none" in design.traits else "then_points"],
        "rules": "\n\n".join(fill(words[name], {"choices": choices}) for name in _rules(design)),
        "choices": choices,
        "rounds": fill(words["rounds"], {"count": design.all_blocks}),
        "blocks": design.all_blocks,
        "stages": len(design.stages),
    }


def round_kind(design: BanditDesign) -> str:
    """The word for what is known of a new block's best features."""
    if not (design.dimensions and design.has_only_targets):
        return "plain_round"
    if design.draw_targets == "each block":
        return "round"
    shifts = any(stage.shift for task in design.tasks.values() for stage in task.stages)
    return "plain_round" if shifts or design.within else "same_round"


def _rules(design: BanditDesign) -> list[str]:
    """The names of the sentences that apply, for {rules}."""
    tasks = design.tasks.values()
    later = [stage for task in tasks for stage in task.stages[1:]]
    has_notices = "notice" not in design.uses
    applies = {
        "rule_cues": bool(design.cues),
        "rule_available": "available" in design.uses,
        "rule_forced": "forced" in design.uses,
        "rule_all": "all" in design.traits,
        "rule_drift": any(task.drift for task in tasks),
        "rule_change": not has_notices or any(stage.shift or stage.sets_payoffs for stage in later),
        "rule_parts": bool(later) and has_notices and not _every_stage_adds(design),
        "rule_criterion": "criterion" in design.uses,
    }
    return [name for name in applies if applies[name]]


def _only_features_matter(task: ConditionTask) -> bool:
    """Whether options are shuffled, and neither their place nor a cue decides what they pay."""
    displays = task.displays
    keeps_order = np.array([stage.order == "listed" for stage in task.stages])[displays.stage]
    pays_by_number = ~np.isnan(displays.expected).all(axis=1)
    by_place = np.where(displays.is_listed, keeps_order, pays_by_number)
    return not (task.are_arms or task.cues.labels or by_place.any())


def _every_stage_adds(design: BanditDesign) -> bool:
    later = [stage for task in design.tasks.values() for stage in task.stages[1:]]
    return bool(later) and all(stage.adds and stage.notice for stage in later)


def _carries_targets(task: ConditionTask) -> bool:
    """Whether a later stage adds a dimension, while targets pay."""
    return bool(task.by_targets.all()) and any(stage.adds for stage in task.stages[1:])
