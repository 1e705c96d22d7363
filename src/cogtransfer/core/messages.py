"""Phrases that many messages share."""

from collections.abc import Sequence


def first_few(names: Sequence[object], most: int = 3) -> str:
    """The first names, and how many more there are."""
    listed = ", ".join(map(str, names[:most]))
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


class Detail(str):
    """A finding or note that changes no conclusion. A report gives it after the evidence."""


class Count(Detail):
    """One that reads "What is counted: how many.", and so can be a row of a table."""
