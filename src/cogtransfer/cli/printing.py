"""Print to a stream that lacks some characters, as redirected output on Windows does."""

import codecs
import io
import sys

# Python's own "replace" would print −0.3 as ?0.3.
_PLAIN = {"−": "-", "–": "-", "×": "x", "±": "+/-", "’": "'", "′": "'", "…": "..."}


def allow_any_character() -> None:
    codecs.register_error("cogtransfer", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and "utf" not in stream.encoding.lower():
            stream.reconfigure(errors="cogtransfer")


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(str.maketrans(_PLAIN))
    return lacking.encode("ascii", "backslashreplace").decode(), error.end
