"""What a bandit model's file imports."""

from cogtransfer.families.bandit.suiting import Task, Trial
from cogtransfer.families.bandit.task import NOT_SHOWN

__all__ = ["NOT_SHOWN", "Task", "Trial"]
