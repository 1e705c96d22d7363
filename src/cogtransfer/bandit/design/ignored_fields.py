"""Find the fields that a design gives, but that change none of its trials.

They are warned of and not refused, since stored designs and studies may have them.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from cogtransfer.bandit.design.condition_task import ConditionTask
from cogtransfer.bandit.design.payoffs import FeaturePayoff, TargetPayoff
from cogtransfer.bandit.design.sections import Condition, Stage, TaskFields

NO_TARGETS = "no stage pays by targets"
LISTED = "trials that list correct, expected or outcomes pay what they list"


def ignored_fields(
    design: TaskFields, conditions: Mapping[str, Condition], tasks: Mapping[str, ConditionTask]
) -> Iterator[str]:
    """A field of the design itself is ignored only if every condition ignores it."""
    unused = {name: _unused(task) for name, task in tasks.items()}
    for field in _given(design, dict(zip(design.stage_names, design.stages, strict=True))):
        if all(field in reasons for reasons in unused.values()):
            yield f"{field} has no effect, since {next(iter(unused.values()))[field]}."
    for name, condition in conditions.items():
        for field in _given(condition, condition.stages):
            if reason := unused[name].get(field):
                yield f"conditions.{name}.{field} has no effect, since {reason}."


def _given(owner: TaskFields | Condition, stages: Mapping[str, Stage]) -> list[str]:
    """The names of the fields of its reward that it states, and of others that it changes."""
    given = [f"reward.{name}" for name in sorted(owner.reward.model_fields_set)]
    sections = [("", owner), *((f"stages.{name}.", stage) for name, stage in stages.items())]
    for prefix, section in sections:
        for name, field in type(section).model_fields.items():
            if getattr(section, name) != field.default:
                given.append(prefix + name)
    return given


def _unused(task: ConditionTask) -> dict[str, str]:
    """The fields that this task would not use if they were given, each with the reason."""
    unused, payoffs = {}, [stage.payoff for stage in task.stages]
    by_features = [isinstance(payoff, FeaturePayoff) for payoff in payoffs]
    if not any(isinstance(payoff, TargetPayoff) and payoff.uses_carry for payoff in payoffs):
        unused["carry"] = "no stage pays by a new target beside one from an earlier stage"
    if not task.by_targets.any():
        unused |= dict.fromkeys(["bonuses", "draw_targets"], NO_TARGETS)
    if not task.uses_bonus:
        unused |= dict.fromkeys(["reward.base", "reward.bonus"], f"{NO_TARGETS} or by correct")
    if not any(by_features):
        unused |= dict.fromkeys(["payoffs", "drift"], LISTED)
    if task.reward.noise_sd and task.reward.kind == "binary":
        unused["reward.noise_sd"] = "rewards are binary"
    elif task.reward.noise_sd and not np.isnan(task.displays.outcomes).any():
        unused["reward.noise_sd"] = "every trial lists its outcomes"
    for index, stage in enumerate(task.stages):
        if not any(by_features[index:]):
            unused[f"stages.{stage.name}.payoffs"] = LISTED
        if not task.by_targets[index:].any():
            unused[f"stages.{stage.name}.targets"] = f"{NO_TARGETS} from there on"
        if not stage.has_shows:
            unused[f"stages.{stage.name}.order"] = "the stage has no shows to put in order"
    return unused
