"""Read and write design files."""

import tomllib
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.family import find_family


def read_design(path: Path) -> Design:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from error
    return parse_design({"name": path.stem} | fields, str(path))


def parse_design(fields: dict[str, Any], source: str) -> Design:
    try:
        return find_family(str(fields.get("family"))).design().model_validate(fields)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise InputError(f"{source}: {'; '.join(problems)}") from error


def format_design(design: Design) -> str:
    return tomli_w.dumps(design.model_dump(mode="json", exclude_unset=True, exclude_none=True))
