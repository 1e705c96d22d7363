"""Turn a file into text."""

from codecs import BOM_UTF8
from pathlib import Path

from cogtransfer.core.errors import InputError
from cogtransfer.core.table import within_limit


def check_file(path: Path, most_bytes: int) -> bytes:
    """Refuse what cannot be read. Otherwise give its first bytes, which tell its format."""
    try:
        if not path.is_file():
            problem = "is a folder. Name a file in it" if path.is_dir() else "no such file"
            raise InputError(f"{path}: {problem}.")
        within_limit(path, "bytes", path.stat().st_size, most_bytes)
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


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
            notes.append(
                f"{path} was read as {match.encoding}. If that is wrong, save it as UTF-8."
            )
        raw = str(match).encode(errors="replace")
    return raw.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n"), notes


def _is_utf8(raw: bytes) -> bool:
    try:
        return b"\0" not in raw[:2] and (raw.isascii() or bool(raw.decode()))
    except UnicodeDecodeError:
        return False
