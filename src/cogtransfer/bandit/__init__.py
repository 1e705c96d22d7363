"""The feature bandit of Malloy, Du, Fang & Gonzalez. A model's file imports these names."""

from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial

__all__ = ["NOT_SHOWN", "Task", "Trial"]
