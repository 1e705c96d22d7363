"""The grid worlds of Franklin & Frank. The parts of their agents are in `gridworld.parts`."""

from cogtransfer.gridworld.task import NO_GOAL, Outcome, Press, Task

__all__ = ["NO_GOAL", "Outcome", "Press", "Task"]
