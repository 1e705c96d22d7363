"""Turn a file into text, and keep the text that we write from being run as a formula."""

from codecs import BOM_UTF8
from pathlib import Path

import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.files.limits import check_file

# Text that already starts with the guard gets one more, so that all text reads back as it was.
FORMULA = r"'*[ \t\r\n]*[=+\-@]"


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


def guard(cells: pl.Series) -> pl.Series:
    """Put ' before text that a spreadsheet would run as a formula."""
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    cells = cells.alias("").cast(pl.String)  # Polars takes a name like ^a$ for a pattern
    # Comparing is far quicker than matching, and clears all that starts with a letter or digit.
    if not ((cells < "0") | ((cells >= "=") & (cells < "A"))).any():
        return cells
    risky = cells.str.contains(f"^{FORMULA}").fill_null(False)
    is_number = cells.cast(pl.Float64, strict=False).is_not_null()
    return cells.zip_with(~risky | is_number, "'" + cells)


def unguard(cells: pl.Series) -> pl.Series:
    """Undo `guard`."""
    texts = cells.cast(pl.String)
    if not texts.str.starts_with("'").any():
        return cells
    return texts.str.replace(f"^'({FORMULA})", "${1}").cast(cells.dtype)
