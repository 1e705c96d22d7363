"""`cogtransfer new`."""

from typing import Literal

import cogtransfer


def command(
    kind: Literal["design", "model"],
    name: str,
    *,
    family: Literal["bandit", "gridworld"] = "bandit",
) -> object:
    """Write a commented starter file that runs as it is.

    Args:
        kind: What to start.
        name: The file's name. Its suffix may be left out.
        family: The kind of task.
    """
    return cogtransfer.new(kind, name, family=family)
