"""What a bandit model's file imports."""

from cogtransfer.families.bandit.task import NOT_SHOWN, Task, Trial

__all__ = ["NOT_SHOWN", "Task", "Trial"]
