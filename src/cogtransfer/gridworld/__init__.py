"""The grid worlds of Franklin & Frank. An agent's file imports these names, and `parts`."""

from cogtransfer.gridworld.task import NO_GOAL, Outcome, Press, Task

__all__ = ["NO_GOAL", "Outcome", "Press", "Task"]
