"""What a grid-world agent's file imports. The parts of agents are in `gridworld.parts`."""

from cogtransfer.families.gridworld.task import NO_GOAL, Outcome, Press, Task

__all__ = ["NO_GOAL", "Outcome", "Press", "Task"]
