"""How each response was given, as the page tells it, and its columns in the tables."""

import json
from collections.abc import Sequence
from typing import Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from cogtransfer.server.runs.responses import StoredResponse
from cogtransfer.server.screens.screen import Fields

COLUMNS = {
    **dict.fromkeys(["input", "device"], pl.String),
    **dict.fromkeys(["window_width", "window_height", "away_ms", "shown_again"], pl.Int64),
}


class Device(BaseModel):
    """What the page reports with each response."""

    model_config = ConfigDict(extra="forbid", strict=True)

    input: Literal["key", "mouse", "touch", "pen"] | None
    device: Literal["computer", "tablet", "phone"]
    window_width: int = Field(ge=0, lt=2**31)
    window_height: int = Field(ge=0, lt=2**31)
    away_ms: int = Field(ge=0, le=10**12)  # since the response before
    shown_again: int | None = Field(default=None, ge=0, lt=2**31)  # times, likewise


def by_response(responses: Sequence[StoredResponse]) -> pl.DataFrame:
    """A row for each. It is empty for pilots, and for responses to the first release."""
    reports = [json.loads(response.circumstances or "{}") for response in responses]
    return pl.DataFrame(reports, COLUMNS)


def overall(responses: Sequence[StoredResponse]) -> Fields:
    """All the inputs and devices that were used, the smallest window, and the sums of the rest."""
    table = by_response(responses).filter(pl.col("device").is_not_null())
    if table.is_empty():
        return dict.fromkeys(COLUMNS)
    return table.select(
        pl.col("input", "device").unique().sort().str.join(" "),
        pl.col("window_width", "window_height").min(),
        pl.sum("away_ms", "shown_again"),
    ).row(0, named=True)
