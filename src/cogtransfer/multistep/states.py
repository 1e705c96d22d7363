"""Number the states so that every step leads to a higher number, and refuse loops."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

import polars as pl

from cogtransfer.multistep.task import MOST_STATES, MOST_STEPS
from cogtransfer.plugin import InputError, natural_order, within_limit


class LoopError(InputError):
    """Some steps lead back to where they began."""

    def __init__(self, loop: list[str]) -> None:
        super().__init__(
            f"the steps {' → '.join(loop)} make a loop, and a trial may visit a state only once. "
            "Give different states different names, even at different steps, and end each trial "
            "at a state with no actions. If a place can be visited twice, name each visit."
        )
        self.loop = loop


def order_states(source: str, steps: Iterable[tuple[str, str]]) -> list[str]:
    """By how many steps can come before them, and then by name. `steps` are (state, next)."""
    graph, steps = TopologicalSorter[str](), sorted(set(steps))
    within_limit(source, "states", len({state for step in steps for state in step}), MOST_STATES)
    for state, following in steps:
        graph.add(following, state)
    try:
        graph.prepare()
    except CycleError as error:
        raise LoopError(error.args[1]) from None
    layers = []
    while ready := graph.get_ready():
        layers.append(natural_order(pl.Series(ready)))
        graph.done(*ready)
    within_limit(source, "steps on its longest path", len(layers) - 1, MOST_STEPS)
    return [state for layer in layers for state in layer]
