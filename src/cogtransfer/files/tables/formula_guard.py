"""Keep a spreadsheet from running the text that we write as a formula."""

import polars as pl

# Text that already starts with the guard gets one more, so that all text reads back as it was.
FORMULA = r"'*[ \t\r\n]*[=+\-@]"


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
