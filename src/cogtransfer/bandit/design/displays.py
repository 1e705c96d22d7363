"""The trials that a design's stages list, checked and turned into arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.bandit.design.generate import EVERY_BLOCK, Displays
from cogtransfer.bandit.design.sections import Display, Layout, Stage
from cogtransfer.bandit.task import FREE, NOT_SHOWN, Episode
from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.design import MOST_TRIALS
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.model import OUTCOMES_SHOWN


class Numbering:
    """The features, or the cues, of all dimensions in a row."""

    def __init__(self, kind: str, dimensions: Mapping[str, Sequence[str]]) -> None:
        self.kind, self.dimensions = kind, list(dimensions)
        self.labels = [label for own in dimensions.values() for label in own]
        sizes = [len(own) for own in dimensions.values()]
        self.first, self.owner = np.cumsum([0, *sizes]), np.repeat(np.arange(len(sizes)), sizes)
        # A label that two dimensions share is written with its dimension, as in color:red.
        full = [f"{name}:{label}" for name, own in dimensions.items() for label in own]
        alone = [label if self.labels.count(label) == 1 else None for label in self.labels]
        self.names = [short or long for short, long in zip(alone, full, strict=True)]
        self._numbers = {name: i for names in (self.names, full) for i, name in enumerate(names)}

    def find(self, where: str, names: Sequence[str]) -> list[int]:
        strange = [name for name in names if name not in self._numbers]
        require_known(where, self.kind, strange, self.names)
        return [self._numbers[name] for name in names]

    def spread(self, where: str, names: Sequence[str]) -> Integers:
        """[dimension]: the one that is named, or NOT_SHOWN."""
        numbers, by_dimension = self.find(where, names), np.full(len(self.dimensions), NOT_SHOWN)
        by_dimension[self.owner[numbers]] = numbers
        if (by_dimension != NOT_SHOWN).sum() < len(numbers):
            raise InputError(f"{where}: of {', '.join(names)}, name one {self.kind} a dimension.")
        return by_dimension.astype(np.int32)


def list_displays(layout: Layout, features: Numbering, cues: Numbering) -> Displays:
    rows = []
    for index, (name, stage) in enumerate(zip(layout.stage_names, layout.stages, strict=True)):
        _check_stage(layout, f"Stage '{name}'", stage)
        for number, display in enumerate(stage.shows or [Display()], 1):
            where = f"Stage '{name}', shows[{number}]"
            _check_display(layout, where, display)
            rows.append(_row(layout, where, stage, display, features) | {"stage": index})
            rows[-1]["cues"] = cues.spread(where, display.cues)
    return Displays(**{name: np.array([row[name] for row in rows]) for name in Displays._fields})


def _row(
    layout: Layout, where: str, stage: Stage, display: Display, features: Numbering
) -> dict[str, Any]:
    options, reward = np.arange(layout.options) + 1, layout.reward
    listed = display.options or [[] if layout.dimensions else [str(arm)] for arm in options]
    hands = np.array([features.spread(where, own) for own in listed])
    expected: Any = display.expected or display.outcomes or np.full(len(options), np.nan)
    correct = NOT_SHOWN
    if isinstance(display.correct, str):
        (correct,) = features.find(where, [display.correct])
        if display.options and correct not in hands:
            raise InputError(f"{where}: correct is '{display.correct}', which no option has.")
    elif display.correct and not display.expected:
        if display.outcomes and reward.has_usual_means:
            raise InputError(
                f"{where}: beside outcomes, correct does not say what the options pay on average. "
                "Give expected, or under [reward] the others' mean as base and the correct one's "
                "advantage as bonus."
            )
        expected = reward.base + reward.bonus * (options == display.correct)
    available = np.isin(options, display.available or options)
    if (
        isinstance(display.correct, int)
        and expected[display.correct - 1] < np.array(expected)[available].max()
    ):
        raise InputError(f"{where}: another option pays more on average than the correct one.")
    return {
        "block": display.block - 1 if display.block else EVERY_BLOCK,
        "times": display.times,
        "is_listed": any(listed),
        "features": hands,
        "correct": correct,
        "expected": np.array(expected, np.float64),
        "outcomes": np.array(display.outcomes or np.full(len(options), np.nan), np.float64),
        "available": available,
        "forced": display.forced - 1 if display.forced else FREE,
        "shown": OUTCOMES_SHOWN.index(display.outcomes_shown or stage.outcomes_shown),
    }


def _check_stage(layout: Layout, where: str, stage: Stage) -> None:
    if stage.trials is None and not stage.shows:
        raise InputError(f"{where} needs trials, or a list of what it shows.")
    if len({display.is_paid for display in stage.shows}) > 1:
        raise InputError(
            f"{where}: only some of its shows have correct, expected or outcomes. Give one to each."
        )
    listed = sum(each.times * (1 if each.block else layout.blocks) for each in stage.shows)
    if listed > MOST_TRIALS:
        raise InputError(
            f"{where}: shows lists {listed:,} trials over all blocks, and the limit is "
            f"{MOST_TRIALS:,}. Lower times or blocks."
        )
    blocks = {display.block for display in stage.shows} or {None}
    if late := [block for block in blocks if block and block > layout.blocks]:
        raise InputError(f"{where} shows trials of block {max(late)}. Raise blocks to that.")
    if len(blocks - {None}) < layout.blocks and blocks != {None}:
        empty = min(set(range(1, layout.blocks + 1)) - blocks)
        raise InputError(
            f"{where} has no trials of its own in block {empty}, but every block goes through "
            "every stage. Models start afresh in a block, so a test is a stage of the same block."
        )


def _check_display(layout: Layout, where: str, display: Display) -> None:
    for field in ("options", "expected", "outcomes"):
        if len(getattr(display, field)) not in (0, layout.options):
            raise InputError(
                f"{where}: {field} needs an entry for each of {layout.options} options."
            )
    if display.options and not layout.dimensions:
        raise InputError(f"{where}: arms keep their places. Use available, or add [dimensions].")
    numbers = [display.correct, display.forced, *display.available]
    if any(isinstance(each, int) and not 1 <= each <= layout.options for each in numbers):
        raise InputError(
            f"{where}: correct, forced and available count options from 1 to {layout.options}."
        )
    offered = display.available or range(1, layout.options + 1)
    if any(isinstance(each, int) and each not in offered for each in numbers):
        raise InputError(f"{where}: a correct or forced option must be among those available.")
    if display.options and not all(display.options[option - 1] for option in offered):
        raise InputError(f"{where}: an option has no features. Leave it out of available.")
    if (display.outcomes or display.expected) and isinstance(display.correct, str):
        raise InputError(f"{where}: beside expected or outcomes, give correct as a number.")


class Selection(NamedTuple):
    """The trials that offer all these features, and show a cue from each of these groups."""

    features: tuple[int, ...] = ()
    cues: tuple[tuple[int, ...], ...] = ()

    def of(self, trials: Episode | Displays) -> Flags:
        chosen = np.ones(len(trials.stage), np.bool_)
        for feature in self.features:
            chosen &= ((trials.features == feature).any(axis=2) & trials.available).any(axis=1)
        for group in self.cues:
            chosen &= (trials.cues[:, :, None] == np.array(group)).any(axis=(1, 2))
        return chosen
