"""Neighbouring grid-world designs, for a design search."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from cogtransfer.engine.arrays import Floats, Integers

if TYPE_CHECKING:
    from cogtransfer.gridworld.design import GridDesign

FEWEST_VISITS = 4  # a person needs a few trials to learn a context


def vary(
    design: "GridDesign", original: "GridDesign", random: np.random.Generator
) -> dict[str, Any] | None:
    """Change some goals and mappings, then share out the trials so that both stay balanced.

    As in the paper, within training and within the test, each goal is correct on the same number
    of trials, and each mapping is in force on the same number.
    """
    fields = design.model_dump(exclude_unset=True)
    tables = [
        fields["contexts"],
        *(each.get("contexts", {}) for each in fields.get("conditions", {}).values()),
    ]
    contexts = [context for table in tables for context in table.values()]
    for index in random.choice(len(contexts), random.integers(0, 4)):
        field, choices = (("goal", design.goals), ("mapping", [*design.mappings]))[
            random.integers(2)
        ]
        contexts[index][field] = choices[random.integers(len(choices))]
    unit = math.lcm(len(design.goals), len(design.mappings))
    tested = design.trial_stages.count("test")
    tested = unit * max(1, round(tested / unit) + int(random.integers(-1, 2))) if tested else 0
    totals = {"test": tested, "train": (original.n_trials - tested) // unit * unit}
    for stage, total in totals.items():
        indices = [index for index, part in enumerate(design.parts) if part.stage == stage]
        names = list(
            dict.fromkeys(name for index in indices for name in original.parts[index].trials)
        )
        if not names:
            continue
        now = np.array(
            [sum(design.parts[i].trials.get(name, 0) for i in indices) for name in names]
        )
        wanted = now * np.exp(random.normal(0, 0.3, len(names)))
        fewest = max(FEWEST_VISITS, len(indices), (design.scored_visits or 0) * (stage == "test"))
        conditions = [tables[0] | table for table in tables[1:]] or tables
        groups = [
            (np.array([condition[name][field] == choice for name in names]), total // len(choices))
            for condition in conditions
            for field, choices in (("goal", design.goals), ("mapping", list(design.mappings)))
            for choice in choices
        ]
        counts = _balance(wanted * total / wanted.sum(), groups, fewest)
        if counts is None:
            return None
        for place, index in enumerate(indices):
            shares = (counts + place) // len(indices)
            fields["parts"][index]["trials"] = dict(zip(names, shares.tolist(), strict=True))
    return fields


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
