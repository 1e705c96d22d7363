"""`cogtransfer import`."""

from pathlib import Path

import cogtransfer


def command(*sources: Path, mapping: str | None = None, out: Path | None = None) -> object:
    """Make a table from jsPsych, psiTurk, MATLAB or other files. With no mapping, draft one.

    Args:
        sources: Files, or folders of them.
        mapping: A TOML file, or franklin-frank for that paper's psiTurk records.
        out: The table to write. With no mapping, a .toml file for the draft.
    """
    result = cogtransfer.import_(sources, mapping, out=out)
    return f"{result}\nNothing was written. Add --out FILE." if mapping and not out else result
