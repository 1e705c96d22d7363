"""Building blocks of design files."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from cogtransfer.engine.errors import InputError, unknown

Count = Annotated[int, Field(ge=1, le=1_000_000)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class Section(BaseModel):
    """A part of a design file. A field that it does not know is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def require_distinct(kind: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"The {kind} '{name}' is listed twice.")
        seen.add(name.casefold())


def require_known(owner: str, kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    choices = list(known)
    for name in names:
        if name not in choices:
            raise InputError(f"{owner}: {unknown(kind, name, filter(None, choices))}")
