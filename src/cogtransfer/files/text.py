"""Turn a file into text."""

import logging
from pathlib import Path

from bs4.dammit import UnicodeDammit

from cogtransfer.core.errors import InputError
from cogtransfer.files.limits import check_file

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it warns of any empty file

MOST_NULLS = 10  # at the start of a text; UTF-16 that is taken for UTF-8 has one after each letter


def read_utf8(path: Path, most_bytes: int) -> tuple[bytes, list[str]]:
    """The text as UTF-8 with plain line ends, and a note if its encoding was guessed."""
    check_file(path, most_bytes)
    # These are tried before any guess. A table has too few letters to guess from: valid UTF-8 is
    # taken for a code page, and the Müller that Excel saved in Windows-1252 for M³ller.
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    encoding = decoded.original_encoding or "utf-8"
    note = f"{path} was read as {encoding}. If that is wrong, save it as UTF-8."
    text = (decoded.unicode_markup or "").replace("\r\n", "\n").replace("\r", "\n")
    if (text and decoded.contains_replacement_characters) or text[:1000].count("\0") > MOST_NULLS:
        raise InputError(
            f"{path} is not text, or is in an encoding that cannot be told, such as UTF-16 with no "
            "byte-order mark. Save it as UTF-8."
        )
    return text.encode(errors="replace"), [] if encoding.startswith("utf-") else [note]
