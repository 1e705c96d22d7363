"""Tasks in which a trial is a walk through a few states. A model's file may import these names."""

from cogtransfer.multistep.task import Outcome, Step, Task

__all__ = ["Outcome", "Step", "Task"]
