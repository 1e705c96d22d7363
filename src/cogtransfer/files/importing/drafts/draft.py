"""The text of a draft mapping, built up line by line."""

import json
import re

from cogtransfer.files.importing.formats.records import Source

SECTIONS = ("questions", "file", "fill", "keep", "drop", "derive", "missed", "columns")
MOST_LISTED = 20  # a field with this many values is not a list of keys or of kinds of row


class Draft:
    """Each section's lines, as TOML values by their keys."""

    def __init__(self, layout: Source) -> None:
        self.sections: dict[str, dict[str, str]] = {name: {} for name in SECTIONS}
        for key, value in layout.model_dump(exclude_defaults=True).items():
            self.sections["file"][key] = quoted(value)
        self.family = ""
        self.warnings: list[str] = []
        # Guesses at the source of the column block, the likeliest first.
        self.blocks = ["{ value = 1 }  # no field looks like a block; learning starts anew in each"]

    def write(self) -> str:
        heading = f"# A draft for a {self.family} table, guessed from names. Check each line."
        blocks = [
            "\n".join([f"[{name}]", *(f"{_key(key)} = {value}" for key, value in lines.items())])
            for name, lines in self.sections.items()
            if lines
        ]
        return heading + "\n" + "\n\n".join(blocks) + "\n"

    def map_column(self, name: str, source: str, remark: str = "") -> None:
        self.sections["columns"][name] = source + (f"  # {remark}" if remark else "")

    def ask(self, topic: str, question: str) -> None:
        """Add a question. A mapping cannot be used until its questions have been deleted."""
        if topic not in self.sections["questions"]:
            self.sections["questions"][topic] = quoted(question)
            self.warnings.append(f"The draft asks about {topic}: {question}")


def column_source(title: str, steps: list[str]) -> str:
    """A line's value under [columns]: a field, and any steps."""
    return f"{{ from = {quoted(title)}, {', '.join(steps)} }}" if steps else quoted(title)


def _key(title: str) -> str:
    return title if re.fullmatch(r"[A-Za-z0-9_]+", title) else quoted(title)


def quoted(value: object) -> str:
    """A value as TOML writes it."""
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
