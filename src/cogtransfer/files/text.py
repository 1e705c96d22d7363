"""Turn a file into text."""

import logging
from pathlib import Path

from bs4.dammit import UnicodeDammit

from cogtransfer.core.errors import InputError
from cogtransfer.files.limits import check_file

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it warns of any empty file


def read_utf8(path: Path, most_bytes: int) -> tuple[bytes, list[str]]:
    """The text as UTF-8 with plain line ends, and a note if its encoding was guessed."""
    check_file(path, most_bytes)
    # charset_normalizer by itself takes some valid UTF-8, such as a column of 赤, for a code page.
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8"])
    encoding = decoded.original_encoding or "utf-8"
    note = f"{path} was read as {encoding}. If that is wrong, save it as UTF-8."
    text = (decoded.unicode_markup or "").replace("\r\n", "\n").replace("\r", "\n")
    if text and decoded.contains_replacement_characters:
        raise InputError(f"{path} is not text in any known encoding. Save it as UTF-8.")
    return text.encode(errors="replace"), [] if encoding.startswith("utf-") else [note]
