"""One screen of a run, and a run's screens as they are stored.

Each screen is stored when it is issued, so the record of what a person saw never depends on later
code. Their fields are a stored format: add to them, but do not rename.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

Fields = dict[str, Any]


class Screen(NamedTuple):
    """One screen of a run.

    Attributes:
        kind: consent, form, pages, quiz, end, or the family's kind of trial.
        shown: What the page is sent.
        hidden: What never leaves the server, such as what each action pays.
    """

    kind: str
    shown: Fields
    hidden: Fields

    @property
    def is_scored(self) -> bool:
        """Whether it is a trial of the task, and not of practice."""
        return "panel" in self.hidden


def notice(title: str, text: str) -> Screen:
    """A page of Markdown with a button to go on."""
    return Screen("pages", {"title": title, "pages": [text]}, {})


class ScreenList(NamedTuple):
    """Screens as lines of JSON. They stay text until needed, which keeps a run small in memory."""

    lines: tuple[str, ...] = ()

    @staticmethod
    def write(screens: Iterable[Screen]) -> str:
        """The text that is stored. NumPy's arrays and numbers become plain ones."""
        encoder = json.JSONEncoder(separators=(",", ":"), default=lambda array: array.tolist())
        return "\n".join(map(encoder.encode, screens))

    def extended(self, *texts: str | None) -> "ScreenList":
        added = (line for text in texts if text for line in text.split("\n"))
        return ScreenList((*self.lines, *added))

    def at(self, index: int) -> Screen:
        return Screen(*json.loads(self.lines[index]))

    def indices_of(self, kind: str) -> list[int]:
        start = f"[{json.dumps(kind)},"
        return [index for index, line in enumerate(self.lines) if line.startswith(start)]

    def has_trial_from(self, start: int) -> bool:
        return any(self.at(index).is_scored for index in range(start, len(self.lines)))
