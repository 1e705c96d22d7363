"""The built-in mapping for the psiTurk records of Franklin & Frank's grid-world experiments."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from cogtransfer.core.table import Table, within_limit
from cogtransfer.families.gridworld.task import MOST_GOALS
from cogtransfer.files.headers import column_name
from cogtransfer.files.importing.fields import drop_rows, field_cells, some, spellings
from cogtransfer.files.importing.mapping import Mapping
from cogtransfer.files.importing.records import Records, spell

if TYPE_CHECKING:
    from cogtransfer.families.gridworld.design import GridDesign

NAME = "franklin-frank"
DESIGNS = ("joint-structure", "independent-structure", "ambiguous-structure")

MOVES = {"up": "north", "down": "south", "right": "east", "left": "west", "wait": "none"}
KEYS = {str(ord(key.upper())): key for key in "asdfjkl"} | {"186": ";", "59": ";"}  # 59 in Firefox
PLAIN_COLUMNS = {
    "participant": "uniqueid",
    "trial": {"from": "Trial Number", "add": 1},
    "press": "Steps Taken",
    "context": "Context",
    "x": {"from": "Start Location", "item": 1},
    "y": {"from": "Start Location", "item": 2},
    "key": {"from": "Key-press", "recode": KEYS},
    "move": {"from": "Action", "recode": MOVES},
    "goal": {"from": "Chosen Goal", "recode": {"None": ""}, "others": "keep"},
    "reward": "Reward",
    "rt_ms": "rt",
    "walls": "Walls",
    "places": "Goal Locations",
}


def read_presses(table: Records, tally: Counter[str]) -> Table:
    everyone = field_cells(table, "uniqueid").drop_nulls().unique(maintain_order=True)
    practice = pl.repeat(True, len(table.frame), eager=True)
    for phase in spellings(table, "phase") or [field_cells(table, "phase")]:
        practice &= phase.ne_missing("Experiment")
    if practice.any():
        table = drop_rows(table, practice, "phase is not 'Experiment'", tally)
    if table.frame.is_empty():
        return table
    if lost := everyone.filter(~everyone.is_in(field_cells(table, "uniqueid").to_list())).to_list():
        note = (
            f"{table.source}: no row of {some(lost)} has the phase 'Experiment'. They are left out."
        )
        table = replace(table, notes=[*table.notes, note])
    table = _longest_attempts(table, tally)
    stray = ~field_cells(table, "Key-press").is_in(list(KEYS)) & (
        field_cells(table, "Action") == "wait"
    )
    # Walls are saved only with a trial's first press, which may be a stray one.
    rows = pl.DataFrame(
        [field_cells(table, each) for each in ("uniqueid", "Trial Number", "Walls")],
        ["who", "trial", "walls"],
    )
    first = pl.col("walls").replace("[]", None).max()
    table = replace(table, frame=table.frame.with_columns(rows.select(first.over("who", "trial"))))
    if stray.any():
        table = drop_rows(table, stray.fill_null(False), "the key is not one of the eight", tally)
    table = Mapping.model_validate({"columns": PLAIN_COLUMNS}).apply(table, tally)
    if table.frame.is_empty():
        return table
    points, reached = table.numbers("reward"), table.text("goal").is_not_null()
    frame = table.frame.drop("places").with_columns(
        *_unpacked(table, "places", _goal_places),
        *_unpacked(table, "walls", _walls),
        reward=points.sign().cast(pl.Int8).set(~reached & (points == 0), None),
        points=points,
    )
    return replace(table, frame=frame)


def _longest_attempts(table: Records, tally: Counter[str]) -> Records:
    """Someone who reloads the page starts again, under the same id and trial numbers."""
    rows = pl.DataFrame(
        [field_cells(table, each) for each in ("uniqueid", "Trial Number", "Steps Taken")],
        ["who", "trial", "step"],
    )
    begins = pl.all_horizontal(pl.col(each) == pl.first(each) for each in ("trial", "step"))
    rows = rows.with_columns(attempt=begins.cum_sum().over("who"))
    rows = rows.with_columns(length=pl.col("trial").n_unique().over("who", "attempt"))
    longest = pl.col("attempt").get(pl.col("length").arg_max()).over("who")
    other = rows.select(pl.col("attempt") != longest).to_series().fill_null(False)
    if not other.any():
        return table
    people = rows["who"].filter(other).unique(maintain_order=True).to_list()
    note = (
        f"{table.source}: {some(people)} began the task more than once. Only the attempt with the "
        "most trials was kept. They may have learned from an earlier one, so consider leaving "
        "them out."
    )
    table = replace(table, notes=[*table.notes, note])
    return drop_rows(table, other, "the person made a longer or earlier attempt", tally)


def name_contexts(
    table: Table, designs: Sequence["GridDesign"]
) -> tuple[Table, list[str], list[str]]:
    """The table with a design's contexts and conditions, with findings and warnings.

    The records only number the contexts, and do not say which experiment or condition they are.
    A person gets names only if all that they met agrees with a design, context by context.
    """
    goals = {name[5:-2] for name in table.frame.columns if name.startswith("goal_")}
    frame = table.frame.with_columns(table.integers("context", required=True))
    met = frame.group_by("participant", "context", maintain_order=True).agg(
        trials=pl.col("trial").n_unique(),
        won=pl.col("goal").filter(pl.col("reward") == 1).unique(),
        lost=pl.col("goal").filter(pl.col("reward") == 0).unique(),
        hand=pl.col("key").is_in([*"asdf"]).filter(pl.col("move") != "none").first(),
    )
    names, matched, unmatched = [], Counter[str](), []
    for (person,), own in met.group_by("participant", maintain_order=True):
        fitting = [
            (design, condition)
            for design in designs
            for condition in design.condition_names
            if set(design.goals) == goals and _agrees(own, design, condition)
        ]
        if not fitting:
            unmatched.append(person)
            continue
        design, condition = fitting[0][0], fitting[0][1] if len(fitting) == 1 else ""
        matched[f"{design.name}{f', condition {condition}' if condition else ''}"] += 1
        names += [
            (person, number, [*design.contexts][number], condition or None)
            for number in own["context"]
        ]
    schema = {
        "participant": pl.String,
        "context": pl.Int64,
        "name": pl.String,
        "condition": pl.String,
    }
    frame = frame.join(
        pl.DataFrame(names, schema, orient="row"),
        ["participant", "context"],
        "left",
        maintain_order="left",
    )
    frame = frame.with_columns(context=pl.coalesce("name", pl.col("context").cast(pl.String)))
    findings = [
        f"Contexts were named after the design {name}, for {count:,} of them."
        for name, count in matched.items()
    ]
    warnings = [
        f"{len(unmatched):,} of the participants, such as {person!r}, match no built-in design, so "
        "their contexts keep their numbers. They can be fitted; `analyze` needs a design of theirs."
        for person in unmatched[:1]
    ]
    return replace(table, frame=frame.drop("name")), findings, warnings


def _agrees(met: pl.DataFrame, design: "GridDesign", condition: str) -> bool:
    contexts, hands = list(design.contexts_in(condition).items()), set()
    for number, trials, won, lost, hand in met.drop("participant").rows():
        if not 0 <= number < len(contexts):
            return False
        name, context = contexts[number]
        planned = sum(part.trials.get(name, 0) for part in design.parts)
        if trials > planned or set(won) - {context.goal} or context.goal in lost:
            return False
        hands |= set() if hand is None else {(hand, context.mapping)}
    # Either hand may have either mapping, but each has only one.
    return len(hands) == len({hand for hand, _ in hands}) == len({each for _, each in hands})


def _unpacked(
    table: Table, column: str, unpack: Callable[[Any], dict[str, str]]
) -> list[pl.Series]:
    """The columns that the JSON in `column` stands for."""
    cells, found = table.text(column).fill_null("[]"), {}
    for cell in cells.unique(maintain_order=True):
        try:
            found[cell] = unpack(json.loads(cell))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            table.refuse(cells == cell, "this is not as the experiment saves it.", column)
    names = sorted({name for each in found.values() for name in each})
    within_limit(table.source, "goals", len(names) // 2, MOST_GOALS)
    return [
        cells.replace({cell: each.get(name) or None for cell, each in found.items()}).alias(name)
        for name in names
    ]


def _goal_places(places: Any) -> dict[str, str]:
    """From {"0,4": "A"}."""
    return {
        column_name(f"goal_{label}_{axis}"): value
        for place, label in places.items()
        for axis, value in zip("xy", str(spell(place)).split(","), strict=True)
    }


def _walls(walls: Any) -> dict[str, str]:
    """From [[3, 2, "down"]]."""
    return {"walls": " ".join(f"{int(x)}:{int(y)}:{MOVES[side]}" for x, y, side in walls)}
