"""The feature bandit of Malloy, Du, Fang & Gonzalez. A model file imports what it needs here."""

from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial

__all__ = ["NOT_SHOWN", "Task", "Trial"]
