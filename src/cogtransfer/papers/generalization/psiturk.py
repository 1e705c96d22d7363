"""The built-in mapping for the psiTurk records of Franklin & Frank's grid-world experiments."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from cogtransfer.core.messages import first_few
from cogtransfer.core.table import Table, within_limit
from cogtransfer.files.importing.fields import drop_rows, field_cells, find_field, spellings
from cogtransfer.files.importing.formats.records import Records, as_cell
from cogtransfer.files.importing.mapping import Mapping
from cogtransfer.files.tables.headers import column_name
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.table.paths import GOAL_COLUMN
from cogtransfer.gridworld.task import MOST_GOALS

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
    """One file's key presses. `tally` gets the rows that were dropped, by reason."""
    reading = _instruction_times(table)
    table = _without_practice(table, tally)
    if table.frame.is_empty():
        return table
    table = _longest_attempts(table, tally)
    # Walls are saved only with a trial's first press, which may be a stray one.
    rows = _fields(table, who="uniqueid", trial="Trial Number", walls="Walls")
    walls = rows.select(pl.col("walls").replace("[]", None).max().over("who", "trial"))
    table = replace(table, frame=table.frame.with_columns(walls))
    is_known = field_cells(table, "Key-press").is_in(list(KEYS))
    stray = (~is_known & (field_cells(table, "Action") == "wait")).fill_null(False)
    if stray.any():
        table = drop_rows(table, stray, "the key is not one of the eight", tally)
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
    if reading:
        times = pl.Series(map(reading.get, table.text("participant")), dtype=pl.Float64)
        frame = frame.with_columns(instructions_ms=times)
    return replace(table, frame=frame)


def _fields(table: Records, **fields: str) -> pl.DataFrame:
    return pl.DataFrame({name: field_cells(table, field) for name, field in fields.items()})


def _instruction_times(table: Records) -> dict[str, float]:
    """Each person's total over the pages of instructions, which psiTurk times as viewTime."""
    if not (name := find_field(table, "viewTime")):
        return {}
    pages = _fields(table, who="uniqueid").with_columns(ms=table.numbers(name)).drop_nulls()
    return dict(pages.group_by("who").agg(pl.sum("ms")).iter_rows())


def _without_practice(table: Records, tally: Counter[str]) -> Records:
    people = field_cells(table, "uniqueid")
    phases = pl.DataFrame(spellings(table, "phase") or [field_cells(table, "phase")])
    practice = phases.select(pl.all_horizontal(pl.all().ne_missing("Experiment"))).to_series()
    if not practice.any():
        return table
    played = set(people.filter(~practice))
    lost = [
        person for person in people.drop_nulls().unique(maintain_order=True) if person not in played
    ]
    if played and lost:
        note = f"{table.source}: no row of {first_few(lost)} has the phase 'Experiment'."
        table = replace(table, notes=[*table.notes, f"{note} They are left out."])
    return drop_rows(table, practice, "phase is not 'Experiment'", tally)


def _longest_attempts(table: Records, tally: Counter[str]) -> Records:
    """Keep one attempt a person. A reloaded page starts again, with the same id and numbers."""
    rows = _fields(table, who="uniqueid", trial="Trial Number", step="Steps Taken")
    begins = pl.all_horizontal(pl.col(name) == pl.first(name) for name in ("trial", "step"))
    rows = rows.with_columns(attempt=begins.cum_sum().over("who"))
    rows = rows.with_columns(length=pl.col("trial").n_unique().over("who", "attempt"))
    longest = pl.col("attempt").get(pl.col("length").arg_max()).over("who")
    other = rows.select(pl.col("attempt") != longest).to_series().fill_null(False)
    if not other.any():
        return table
    people = rows["who"].filter(other).unique(maintain_order=True).to_list()
    note = (
        f"{table.source}: {first_few(people)} began the task more than once. Only the attempt "
        "with the most trials was kept. They may have learned from an earlier one, so consider "
        "leaving them out."
    )
    table = replace(table, notes=[*table.notes, note])
    return drop_rows(table, other, "the person made a longer or earlier attempt", tally)


def name_contexts(
    table: Table, designs: Sequence[GridDesign]
) -> tuple[Table, list[str], list[str]]:
    """The table with a design's contexts and conditions, with findings and warnings.

    The records only number the contexts, and do not say which experiment or condition they are.
    A person gets names only if all that they met agrees with a design, context by context.
    """
    goals = {match[1] for name in table.frame.columns if (match := GOAL_COLUMN.fullmatch(name))}
    frame = table.frame.with_columns(table.integers("context", required=True))
    met = frame.group_by("participant", "context", maintain_order=True).agg(
        trials=pl.col("trial").n_unique(),
        won=pl.col("goal").filter(pl.col("reward") == 1).unique(),
        lost=pl.col("goal").filter(pl.col("reward") == 0).unique(),
        hand=pl.col("key").is_in([*"asdf"]).filter(pl.col("move") != "none").first(),
    )
    names, conditions, matched, unmatched = {}, {}, Counter[str](), []
    for (person,), contexts_met in met.group_by("participant", maintain_order=True):
        fitting = [
            (design, condition)
            for design in designs
            for condition in design.condition_names
            if set(design.goals) == goals and _agrees(contexts_met, design, condition)
        ]
        if not fitting:
            unmatched.append(person)
            continue
        design, condition = fitting[0]
        names[person] = list(design.contexts)
        conditions[person] = condition if condition and len(fitting) == 1 else None
        matched[f"{design.name}, condition {condition}" if conditions[person] else design.name] += 1
    contexts = [
        names[person][number] if person in names else str(number)
        for person, number in frame["participant", "context"].iter_rows()
    ]
    frame = frame.with_columns(
        context=pl.Series(contexts),
        condition=pl.Series(map(conditions.get, frame["participant"]), dtype=pl.String),
    )
    findings = [
        f"Contexts were named after the design {name}, for {count:,} of them."
        for name, count in matched.items()
    ]
    warnings = []
    if unmatched:
        warnings.append(
            f"{len(unmatched):,} of the participants, such as {unmatched[0]!r}, match no built-in "
            "design, so their contexts keep their numbers. They can be fitted; `analyze` needs a "
            "design of theirs."
        )
    return replace(table, frame=frame), findings, warnings


def _agrees(met: pl.DataFrame, design: GridDesign, condition: str) -> bool:
    """Whether a person could have `met` these contexts in this condition of the design."""
    contexts, hands = list(design.contexts_in(condition).items()), set()
    for number, trials, won, lost, hand in met.drop("participant").rows():
        if not 0 <= number < len(contexts):
            return False
        name, context = contexts[number]
        planned = sum(part.trials.get(name, 0) for part in design.parts)
        if trials > planned or set(won) - {context.goal} or context.goal in lost:
            return False
        if hand is not None:
            hands.add((hand, context.mapping))
    # Either hand may have either mapping, but each has only one.
    return len(hands) == len({hand for hand, _ in hands}) == len({mapping for _, mapping in hands})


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
    names = sorted({name for values in found.values() for name in values})
    within_limit(table.source, "goals", len(names) // 2, MOST_GOALS)
    return [
        cells.replace({cell: values.get(name) or None for cell, values in found.items()}).alias(
            name
        )
        for name in names
    ]


def _goal_places(places: Any) -> dict[str, str]:
    """The goals' columns, from JSON like {"0,4": "A"}."""
    return {
        column_name(f"goal_{label}_{axis}"): value
        for place, label in places.items()
        for axis, value in zip("xy", str(as_cell(place)).split(","), strict=True)
    }


def _walls(walls: Any) -> dict[str, str]:
    """The column walls, from JSON like [[3, 2, "down"]]."""
    return {"walls": " ".join(f"{int(x)}:{int(y)}:{MOVES[side]}" for x, y, side in walls)}
