"""Turn a file into text."""

from codecs import BOM_UTF8
from pathlib import Path

from cogtransfer.core.errors import InputError
from cogtransfer.files.limits import check_file


def read_utf8(path: Path, most_bytes: int) -> tuple[bytes, list[str]]:
    """The text as UTF-8 with plain line ends, and a note if its encoding was guessed."""
    check_file(path, most_bytes)
    raw, notes = path.read_bytes(), []
    if not _is_utf8(raw):
        from charset_normalizer import from_bytes

        match = from_bytes(raw).best()
        if match is None:
            raise InputError(f"{path} is not text in any known encoding. Save it as UTF-8.")
        if not match.bom:
            notes = [f"{path} was read as {match.encoding}. If that is wrong, save it as UTF-8."]
        raw = str(match).encode(errors="replace")
    return raw.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n"), notes


def _is_utf8(raw: bytes) -> bool:
    """UTF-16 can pass for it, but has a zero byte in its first letter."""
    try:
        return b"\0" not in raw[:2] and (raw.isascii() or bool(raw.decode()))
    except UnicodeDecodeError:
        return False
