"""Keep text in a CSV file from being run as a formula by a spreadsheet, and undo that on reading.

Text that already starts with the guard gets one more, so that all text reads back as it was.
"""

import polars as pl

FORMULA = r"'*[ \t\r\n]*[=+\-@]"
TEXT = (pl.String, pl.Categorical, pl.Enum)


def guard(frame: pl.DataFrame) -> pl.DataFrame:
    names = _guarded(pl.Series(frame.columns, dtype=pl.String))
    # Without their names, since Polars takes one like ^a$ for a pattern.
    columns = (column.alias("") for column in frame)
    return pl.DataFrame(
        [
            (_guarded(column.cast(pl.String)) if column.dtype in TEXT else column).alias(name)
            for name, column in zip(names, columns, strict=True)
        ]
    )


def unguard(cells: pl.Series) -> pl.Series:
    if not cells.str.starts_with("'").any():
        return cells
    return cells.str.replace(f"^'({FORMULA})", "${1}")


def _guarded(cells: pl.Series) -> pl.Series:
    # Comparing is far quicker than matching, and clears all that starts with a letter or digit.
    if not ((cells < "0") | ((cells >= "=") & (cells < "A"))).any():
        return cells
    risky = cells.str.contains(f"^{FORMULA}").fill_null(False)
    is_number = cells.cast(pl.Float64, strict=False).is_not_null()
    return cells.zip_with(~risky | is_number, "'" + cells)
