"""How each response was given, as the page tells it, and its columns in the tables."""

import json
from collections.abc import Sequence
from typing import Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from cogtransfer.server.screens.screen import Entry, Fields

COLUMNS = {
    **dict.fromkeys(["input", "device"], pl.String),
    **dict.fromkeys(["window_width", "window_height", "away_ms", "shown_again"], pl.Int64),
}


class Circumstances(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    input: Literal["key", "mouse", "touch", "pen"] | None
    device: Literal["computer", "tablet", "phone"]
    window_width: int = Field(ge=0, lt=2**31)
    window_height: int = Field(ge=0, lt=2**31)
    away_ms: int = Field(ge=0, le=10**12)  # since the response before
    shown_again: int | None = Field(default=None, ge=0, lt=2**31)  # times, likewise


def by_response(entries: Sequence[Entry]) -> pl.DataFrame:
    """Empty for pilots, and for responses to an earlier release."""
    return pl.DataFrame([json.loads(entry.circumstances or "{}") for entry in entries], COLUMNS)


def overall(entries: Sequence[Entry]) -> Fields:
    """All the inputs and devices that were used, the smallest window, and the sums of the rest."""
    table = by_response(entries).filter(pl.col("device").is_not_null())
    if table.is_empty():
        return dict.fromkeys(COLUMNS)
    return table.select(
        pl.col("input", "device").unique().sort().str.join(" "),
        pl.col("window_width", "window_height").min(),
        pl.sum("away_ms", "shown_again"),
    ).row(0, named=True)
