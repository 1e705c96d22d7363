"""Refuse, by name, a grid-world design that cannot work."""

from typing import TYPE_CHECKING

import numpy as np

from cogtransfer.engine.design import MOST_TRIALS
from cogtransfer.engine.errors import InputError, require_distinct, require_known
from cogtransfer.gridworld.grid import MOVES, N_DIRECTIONS, step
from cogtransfer.gridworld.task import MOST_CONTEXTS, MOST_DISTANCES

if TYPE_CHECKING:
    from cogtransfer.gridworld.design import GridDesign


def check_design(design: "GridDesign") -> None:
    _check_size(design)
    _check_names(design)
    _check_contrasts(design)
    _check_start(design)
    _check_reachable(design)


def _check_size(design: "GridDesign") -> None:
    if len(design.contexts) > MOST_CONTEXTS:
        raise InputError(
            f"Too many contexts: {len(design.contexts)}, where the cap is {MOST_CONTEXTS}."
        )
    most = min(MOST_TRIALS, MOST_DISTANCES // (len(design.goals) * design.width * design.height))
    if design.n_trials > most:
        raise InputError(f"A participant may have at most {most:,} trials on this grid.")


def _check_names(design: "GridDesign") -> None:
    require_distinct("goal", design.goals)
    require_distinct("key", design.keys)
    require_distinct("context", design.contexts)
    for name, mapping in design.mappings.items():
        require_known(f"Mapping '{name}'", "key", mapping, design.keys)
    for name, condition in design.conditions.items():
        require_known(f"Condition '{name}'", "context", condition.contexts, design.contexts)
    for name in design.condition_names:
        for label, context in design.contexts_in(name).items():
            require_known(f"Context '{label}'", "goal", [context.goal], design.goals)
            require_known(f"Context '{label}'", "mapping", [context.mapping], design.mappings)
    for number, part in enumerate(design.parts, 1):
        require_known(f"Part {number}", "context", part.trials, design.contexts)
    for label in design.contexts:
        if not any(label in part.trials for part in design.parts):
            raise InputError(f"Context '{label}' has no trials. Add it to a part, or remove it.")


def _check_contrasts(design: "GridDesign") -> None:
    require_distinct("contrast", [*design.contrast_names, *design.derived])
    for contrast in design.contrasts:
        contrast.check(design.condition_names)
        for cell in contrast.plus + contrast.minus:
            require_known(f"Contrast '{contrast.name}'", "context", cell.contexts, design.contexts)
    for name, terms in design.derived.items():
        require_known(f"Derived contrast '{name}'", "contrast", terms, design.contrast_names)


def _check_start(design: "GridDesign") -> None:
    left, bottom, width, height = design.regions.T
    if min(width.min(), height.min()) < 1:
        raise InputError(
            f"A {design.width}×{design.height} grid is too small for {len(design.goals)} goals."
        )
    y, x = np.divmod(np.arange(design.width * design.height)[:, None], design.width)
    across = np.maximum(abs(x - left), abs(x - (left + width - 1)))
    along = np.maximum(abs(y - bottom), abs(y - (bottom + height - 1)))
    best = (across + along).min(axis=1).max()
    if best < design.start_distance:
        raise InputError(
            f"No legal start: no cell can be {design.start_distance} moves from every place for "
            f"a goal. Set start_distance to {best} or less, or use a larger grid."
        )


def _check_reachable(design: "GridDesign") -> None:
    for name, mapping in design.mappings.items():
        if missing := [move for move in MOVES[:N_DIRECTIONS] if move not in mapping.values()]:
            raise InputError(
                f"Mapping '{name}' has no key for {missing[0]}, so a goal can be unreachable."
            )
    blocked = design.fixed_walls.astype(np.int64)
    reached, frontier = {0}, {0}
    while frontier:
        beyond = {step(blocked, design.width, cell, move) for cell in frontier for move in range(4)}
        frontier = beyond - reached
        reached |= frontier
    if len(reached) < len(blocked):
        y, x = divmod(min(set(range(len(blocked))) - reached), design.width)
        raise InputError(
            f"walls.fixed cuts cell {x}:{y} off from cell 0:0, so a goal can be unreachable."
        )
    gaps = sum(int((~blocked >> move & 1).sum()) for move in range(N_DIRECTIONS)) // 2
    spare = gaps - (len(blocked) - 1)
    if design.walls.share > 0 and design.walls.count > spare:
        raise InputError(
            f"walls.count is {design.walls.count}, but more than {spare} walls always cut this "
            "grid apart, so a goal can be unreachable."
        )
