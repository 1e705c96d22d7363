"""Neighbouring grid-world designs, for a design search."""

import math
from itertools import product
from typing import Any

import numpy as np

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.gridworld.design.design_file import GridDesign

FEWEST_VISITS = 4  # a person needs a few trials to learn a context
UNCHANGED = 0.03  # most changes cannot be balanced, so leaving all alone would otherwise prevail


def vary(
    design: GridDesign, original: GridDesign, random: np.random.Generator
) -> dict[str, Any] | None:
    """Change some goals and mappings, then share out the trials so that both stay balanced.

    As in the paper, within training and within the test, each goal is correct on the same number
    of trials, and each mapping is in force on the same number.
    """
    fields = design.model_dump(exclude_unset=True)
    shared = fields["contexts"]
    overrides = [changes.get("contexts", {}) for changes in fields.get("conditions", {}).values()]
    choices = {"goal": design.goals, "mapping": list(design.mappings)}
    if random.random() > UNCHANGED:
        _reassign(
            [context for table in [shared, *overrides] for context in table.values()],
            choices,
            random,
        )
    conditions = [shared | table for table in overrides] or [shared]
    for stage, total in _budgets(design, original, random).items():
        parts = [part for part in fields["parts"] if part["stage"] == stage]
        names = list(dict.fromkeys(name for part in parts for name in part["trials"]))
        if not names:
            continue
        wanted = np.array([sum(part["trials"].get(name, 0) for part in parts) for name in names])
        wanted = wanted * np.exp(random.normal(0, 0.3, len(names)))
        scored = design.scored_visits if stage == "test" else None
        fewest = max(FEWEST_VISITS, len(parts), scored or 0)
        groups = [
            ([condition[name][field] == choice for name in names], total // len(values))
            for condition in conditions
            for field, values in choices.items()
            for choice in values
        ]
        counts = _balance(wanted * total / wanted.sum(), groups, fewest)
        if counts is None:
            return None
        for place, part in enumerate(parts):
            part["trials"] = dict(
                zip(names, ((counts + place) // len(parts)).tolist(), strict=True)
            )
    return fields


def _reassign(
    contexts: list[dict[str, str]], choices: dict[str, list[str]], random: np.random.Generator
) -> None:
    """Give one to three contexts another goal or mapping."""
    pairs = [dict(zip(choices, pair, strict=True)) for pair in product(*choices.values())]
    for index in random.permutation(len(contexts))[: random.integers(1, 4)]:
        others = [pair for pair in pairs if pair != contexts[index]]
        contexts[index] |= others[random.integers(len(others))]


def _budgets(
    design: GridDesign, original: GridDesign, random: np.random.Generator
) -> dict[str, int]:
    """The trials of each stage, in numbers that goals and mappings can both share evenly."""
    unit = math.lcm(len(design.goals), len(design.mappings))
    tested = design.trial_stages.count("test")
    if tested:
        tested = unit * max(1, round(tested / unit) + int(random.integers(-1, 2)))
    tested = min(tested, original.n_trials // unit * unit)
    return {"test": tested, "train": (original.n_trials - tested) // unit * unit}


def _balance(wanted: Floats, groups: list[tuple[Any, int]], fewest: int) -> Integers | None:
    """The whole numbers nearest to `wanted` that give each group its total, if there are any."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    size = len(wanted)
    members = np.array([inside for inside, _ in groups], dtype=float)
    totals = [total for _, total in groups]
    one, zero = np.eye(size), np.zeros(size)
    # The unknowns are the counts, followed by their distances from the wanted ones.
    solution = milp(
        np.concatenate([zero, zero + 1]),
        integrality=np.concatenate([zero + 1, zero]),
        bounds=Bounds(np.concatenate([zero + fewest, zero]), np.inf),
        constraints=[
            LinearConstraint(np.hstack([members, 0 * members]), totals, totals),
            LinearConstraint(
                np.block([[one, one], [-one, one]]), np.concatenate([wanted, -wanted])
            ),
        ],
    )
    return np.rint(solution.x[:size]).astype(int) if solution.success else None
