"""The trials that a design's stages list, checked and turned into arrays."""

import re
from typing import Any

import numpy as np

from cogtransfer.bandit.design.generate.arrays import EVERY_BLOCK, Displays
from cogtransfer.bandit.design.label_index import LabelIndex
from cogtransfer.bandit.design.sections import Display, Stage, TaskFields
from cogtransfer.bandit.task import FREE, NOT_SHOWN
from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.designs.design import MOST_TRIALS
from cogtransfer.core.errors import InputError
from cogtransfer.core.inputs import OUTCOME_COLUMNS
from cogtransfer.core.model import OUTCOMES_SHOWN

TABLE_COLUMNS = (
    rf"{OUTCOME_COLUMNS}|participant|model|session|condition|block|stage|trial|intended|notice"
    r"|option_?\d.*|cue_.*|expected_?\d+|n_options|available|forced(_choice)?|outcomes_shown"
)


def list_displays(fields: TaskFields, features: LabelIndex, cues: LabelIndex) -> Displays:
    rows = []
    for index, (name, stage) in enumerate(zip(fields.stage_names, fields.stages, strict=True)):
        _check_stage(fields, f"Stage '{name}'", stage)
        for number, display in enumerate(stage.shows or [Display()], 1):
            where = f"Stage '{name}', shows[{number}]"
            _check_display(fields, where, display)
            rows.append(_row(fields, where, index, display, features, cues))
    return Displays(**{name: np.array([row[name] for row in rows]) for name in Displays._fields})


def list_inputs(fields: TaskFields) -> Floats:
    """[display, input]: the design's columns of numbers."""
    if taken := [name for name in fields.inputs if re.fullmatch(TABLE_COLUMNS, name)]:
        raise InputError(f"inputs: tables have a column {taken[0]} already. Choose another name.")
    rows = []
    for name, stage in zip(fields.stage_names, fields.stages, strict=True):
        for display in stage.shows or [Display()]:
            if lacking := [column for column in display.inputs if column not in fields.inputs]:
                raise InputError(
                    f"Stage '{name}' shows the input {lacking[0]}. Declare it under [inputs], with "
                    "its value on other trials."
                )
            rows.append([*(fields.inputs | display.inputs).values()])
    return np.array(rows, np.float64)


def _row(
    fields: TaskFields,
    where: str,
    stage: int,
    display: Display,
    features: LabelIndex,
    cues: LabelIndex,
) -> dict[str, Any]:
    """One display's entry in each field of `Displays`."""
    options = np.arange(fields.options) + 1
    listed = display.options or [[] if fields.dimensions else [str(arm)] for arm in options]
    listed_features = np.array([features.by_dimension(where, names) for names in listed])
    available = np.isin(options, display.available or options)
    correct = NOT_SHOWN
    if isinstance(display.correct, str):
        (correct,) = features.find(where, [display.correct])
        if display.options and correct not in listed_features:
            raise InputError(f"{where}: correct is '{display.correct}', which no option has.")
    return {
        "stage": stage,
        "block": display.block - 1 if display.block else EVERY_BLOCK,
        "times": display.times,
        "is_listed": any(listed),
        "features": listed_features,
        "correct": correct,
        "expected": _expected(fields, where, display, available),
        "outcomes": np.array(display.outcomes or [np.nan] * fields.options),
        "cues": cues.by_dimension(where, display.cues),
        "available": available,
        "forced": display.forced - 1 if display.forced else FREE,
        "shown": OUTCOMES_SHOWN.index(
            display.outcomes_shown or fields.stages[stage].outcomes_shown
        ),
    }


def _expected(fields: TaskFields, where: str, display: Display, available: Flags) -> Floats:
    """[option]: the utility that the display gives it, or NaN if that depends on its features."""
    if not isinstance(display.correct, int):
        return np.array(display.expected or display.outcomes or [np.nan] * fields.options)
    reward, is_correct = fields.reward, np.arange(fields.options) + 1 == display.correct
    if display.outcomes and not (display.expected or reward.model_fields_set & {"base", "bonus"}):
        raise InputError(
            f"{where}: beside outcomes, correct does not say what the options pay on average. "
            "Give expected, or under [reward] the others' mean as base and the correct one's "
            "advantage as bonus."
        )
    expected = np.array(display.expected or reward.base + reward.bonus * is_correct, np.float64)
    if expected[display.correct - 1] < expected[available].max():
        raise InputError(f"{where}: another option pays more on average than the correct one.")
    return expected


def _check_stage(fields: TaskFields, where: str, stage: Stage) -> None:
    if stage.trials is None and not stage.shows:
        raise InputError(f"{where} needs trials, or a list of what it shows.")
    if len({display.lists_payoff for display in stage.shows}) > 1:
        raise InputError(
            f"{where}: only some of its shows have correct, expected or outcomes. Give one to each."
        )
    listed = sum(display.times * (1 if display.block else fields.blocks) for display in stage.shows)
    if listed > MOST_TRIALS:
        raise InputError(
            f"{where}: shows lists {listed:,} trials over all blocks, and the limit is "
            f"{MOST_TRIALS:,}. Lower times or blocks."
        )
    blocks = {display.block for display in stage.shows} or {None}
    if late := [block for block in blocks if block and block > fields.blocks]:
        raise InputError(f"{where} shows trials of block {max(late)}. Raise blocks to that.")
    if len(blocks - {None}) < fields.blocks and blocks != {None}:
        empty = min(set(range(1, fields.blocks + 1)) - blocks)
        raise InputError(
            f"{where} has no trials of its own in block {empty}, but every block goes through "
            "every stage. Models start afresh in a block, so a test is a stage of the same block."
        )


def _check_display(fields: TaskFields, where: str, display: Display) -> None:
    for field in ("options", "expected", "outcomes"):
        if len(getattr(display, field)) not in (0, fields.options):
            raise InputError(
                f"{where}: {field} needs an entry for each of {fields.options} options."
            )
    if display.options and not fields.dimensions:
        raise InputError(f"{where}: arms keep their places. Use available, or add [dimensions].")
    given = display.correct, display.forced, *display.available
    numbers = [number for number in given if isinstance(number, int)]
    if not all(1 <= number <= fields.options for number in numbers):
        raise InputError(
            f"{where}: correct, forced and available count options from 1 to {fields.options}."
        )
    offered = display.available or range(1, fields.options + 1)
    if not all(number in offered for number in numbers):
        raise InputError(f"{where}: a correct or forced option must be among those available.")
    if display.options and not all(display.options[option - 1] for option in offered):
        raise InputError(f"{where}: an option has no features. Leave it out of available.")
    if (display.outcomes or display.expected) and isinstance(display.correct, str):
        raise InputError(f"{where}: beside expected or outcomes, give correct as a number.")
