"""A lab's own table of trials, written into its design as stages that list what they show."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.bandit.design.sections import MOST_CONDITIONS
from cogtransfer.bandit.table.feedback import read_available, read_outcomes
from cogtransfer.bandit.table.options import OPTION_COLUMN, read_cues, read_options
from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.designs.design import MOST_TRIALS
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.model import OUTCOMES_SHOWN
from cogtransfer.core.people import natural_order, refuse_two_spellings
from cogtransfer.core.table import Table, within_limit
from cogtransfer.study.feedback import read_shown

Fields = dict[str, Any]
PAYOFF_COLUMN = re.compile(r"(outcome|expected)_?(\d{1,2})")
PLACE_COLUMNS = ("condition", "block", "stage", "trial")
OTHER_COLUMNS = (*PLACE_COLUMNS, "correct_choice", "forced_choice", "available")


def with_schedules(fields: Fields, read: Callable[[str], Table]) -> Fields:
    """Fields of the wrong type are left as they are, for the design's own check to name."""
    given, stages = fields.get("conditions", {}), fields.get("stages", [])
    if not (isinstance(given, dict) and isinstance(stages, list)):
        return fields
    if not (_are_tables([*given.values(), *stages]) and all(map(_has_stages, given.values()))):
        return fields
    fields, conditions = dict(fields), {name: dict(changes) for name, changes in given.items()}
    tables: dict[str | None, Table] = {}
    for condition, owner in {None: fields, **conditions}.items():
        if "schedule" in owner:
            table = read(str(owner.pop("schedule")))
            if condition and len(_by_condition(table)) > 1:
                raise InputError(
                    f"{table.source} has several conditions. Name it as the design's schedule, "
                    f"not as that of '{condition}'."
                )
            tables |= {condition: table} if condition else _by_condition(table)
    if not tables:
        return fields
    if None not in tables and (lacking := [name for name in conditions if name not in tables]):
        raise InputError(
            f"Condition '{lacking[0]}' has no schedule, unlike {', '.join(map(str, tables))}. "
            "Give it one, or correct its name."
        )
    found: Fields = {"dimensions": {}, "cues": {}, "blocks": 1, "options": 2}
    has_payoffs = any({"payoffs", "drift"} & set(owner) for owner in (fields, *conditions.values()))
    declared = fields.get("inputs")
    inputs = [name.lower() for name in declared] if isinstance(declared, dict) else []
    listed = {name: _stages(table, found, has_payoffs, inputs) for name, table in tables.items()}
    names = list(next(iter(listed.values())))
    given_stages = {str(stage.get("name", number)): stage for number, stage in enumerate(stages, 1)}
    require_known("stages", "stage of the schedule", given_stages, names)
    stages = [{"name": name, "order": "listed"} | given_stages.get(name, {}) for name in names]
    for condition, shows in listed.items():
        if list(shows) != names:
            raise InputError(f"{tables[condition].source}: each condition needs the same stages.")
        changes = conditions.setdefault(condition, {}) if condition else {}
        by_name = changes["stages"] = dict(changes.get("stages", {}))
        for stage, name in zip(stages, names, strict=True):
            if condition:
                by_name[name] = by_name.get(name, {}) | {"shows": shows[name]}
            else:
                stage["shows"] = shows[name]
    return found | fields | {"stages": stages, "conditions": conditions}


def _are_tables(values: Iterable[Any]) -> bool:
    return all(isinstance(value, dict) for value in values)


def _has_stages(condition: Fields) -> bool:
    stages = condition.get("stages", {})
    return isinstance(stages, dict) and _are_tables(stages.values())


def _by_condition(table: Table) -> dict[str | None, Table]:
    if table.labels("condition").is_null().all():
        return {None: table}
    names = table.labels("condition", required=True)
    within_limit(table.source, "conditions", names.n_unique(), MOST_CONDITIONS)
    return {
        name: table.take(np.flatnonzero(names == name))
        for name in names.unique(maintain_order=True)
    }


def _stages(
    table: Table, found: Fields, has_payoffs: bool, inputs: list[str]
) -> dict[str, list[Fields]]:
    """What each stage shows. The table's sizes and labels are added to `found`."""
    if table.frame.is_empty():
        raise InputError(f"{table.source} has a header but no rows.")
    within_limit(table.source, "trials", len(table.frame), MOST_TRIALS)
    for name in table.frame.columns:
        is_known = name in (*OTHER_COLUMNS, "outcomes_shown", *inputs) or name.startswith("cue_")
        if not (is_known or OPTION_COLUMN.fullmatch(name) or PAYOFF_COLUMN.fullmatch(name)):
            raise InputError(
                f"{table.source}: a schedule cannot have a column '{name}'. Remove it, or use "
                f"option1_<dimension>, cue_<dimension>, outcome1, expected1, outcomes_shown, "
                f"{', '.join(OTHER_COLUMNS)}. Declare other numbers under [inputs]."
            )
    places = pl.DataFrame(
        {
            "block": table.integers("block", "block" in table).fill_null(1),
            "stage": table.labels("stage", "stage" in table).fill_null("1"),
            "trial": table.numbers("trial"),
        }
    )
    table.refuse(places["block"] < 1, "blocks count from 1.", "block")
    refuse_two_spellings(table, "stage", [places["stage"]])
    names = places["stage"].unique(maintain_order=True).to_list()
    place = pl.col("stage").replace_strict(names, range(len(names)))
    is_back = (place.diff() < 0) | ((place.diff() == 0) & (pl.col("trial").diff() < 0))
    table.refuse(
        places.select(is_back.over("block")).to_series(),
        "list a block's trials in the order that they are played, with each stage once.",
    )
    found["blocks"] = max(found["blocks"], *places["block"])
    shows: dict[str, list[Fields]] = {name: [] for name in names}
    displays = _displays(table, found)
    for name in inputs:
        for display, number in zip(displays, table.numbers(name), strict=True):
            if number is not None:
                display.setdefault("inputs", {})[name] = number
    for (block, stage, _), display in zip(places.rows(), displays, strict=True):
        if not (has_payoffs or display.keys() & {"outcomes", "expected", "correct"}):
            raise InputError(
                f"{table.source}: say what each trial pays, in columns outcome1, outcome2…, "
                "expected1, expected2… or correct_choice, or give the design payoffs."
            )
        shows[stage].append(display | ({"block": block} if "block" in table else {}))
    return shows


def _displays(table: Table, found: Fields) -> list[Fields]:
    columns: Fields = {"cues": [row[0] for row in _named(read_cues(table), found["cues"])]}
    payoffs = [*filter(None, map(PAYOFF_COLUMN.fullmatch, table.frame.columns))]
    correct, forced = table.integers("correct_choice"), table.integers("forced_choice")
    n_options = max([2, *(int(match[2]) for match in payoffs), *correct.drop_nulls()])
    if any(map(OPTION_COLUMN.fullmatch, table.frame.columns)):
        columns["options"] = _named(read_options(table, correct), found["dimensions"])
        n_options = len(columns["options"][0])
    for numbers in (correct, forced):
        problem = f"options count from 1 to {n_options}."
        table.refuse(~numbers.is_between(1, n_options), problem, numbers.name)
    available = read_available(table, n_options)
    for prefix in {match[1] for match in payoffs}:
        amounts = read_outcomes(table, n_options, prefix)
        problem = f"give {prefix}1 to {prefix}{n_options} for every option that is available."
        table.refuse(np.any(np.isnan(amounts) & available, axis=1), problem)
        columns["outcomes" if prefix == "outcome" else prefix] = np.nan_to_num(amounts).tolist()
    found["options"] = max(found["options"], n_options)
    kinds = pl.Series(OUTCOMES_SHOWN).gather(read_shown(table))
    columns |= {
        "available": [[] if row.all() else (np.flatnonzero(row) + 1).tolist() for row in available],
        "outcomes_shown": kinds.set(table.text("outcomes_shown").is_null(), None),
        "correct": correct,
        "forced": forced,
    }
    rows = zip(*columns.values(), strict=True)
    return [{name: cell for name, cell in zip(columns, row, strict=True) if cell} for row in rows]


def _named(read: Any, dimensions: dict[str, list[str]]) -> list[list[list[str]]]:
    """[row, option]: the names of its features. Their labels are added to `dimensions`."""
    for dimension, label in read.labels:
        dimensions.setdefault(dimension, []).append(label)
    for dimension, labels in dimensions.items():
        dimensions[dimension] = natural_order(pl.Series(labels).unique())
    names = [f"{dimension}:{label}" for dimension, label in read.labels]
    return [
        [[names[feature] for feature in option if feature != NOT_SHOWN] for option in row]
        for row in read.features.tolist()
    ]
