"""`new`: a commented starter file."""

import json
import re
from pathlib import Path
from typing import Literal

from cogtransfer.commands.result import Result
from cogtransfer.engine.errors import InputError, unknown
from cogtransfer.engine.family import find_family
from cogtransfer.files.writing import atomic
from cogtransfer.papers.catalog import design_file

_DESIGNS = {"bandit": "feature-transfer", "gridworld": "ambiguous-structure"}


def new(
    kind: Literal["design", "model"],
    name: str | Path,
    *,
    family: Literal["bandit", "gridworld"] = "bandit",
) -> Result:
    """Write `name`.toml or `name`.py. An existing file is never replaced."""
    if kind not in ("design", "model"):
        raise unknown("kind of file", kind, ["design", "model"])
    example, suffix = _DESIGNS[find_family(family).name], ".toml" if kind == "design" else ".py"
    path = Path(str(name).removesuffix(suffix) + suffix)
    if not re.fullmatch(r"\w[\w .-]{0,59}", path.stem):
        raise InputError(f"'{name}' cannot name a {kind}. Use up to 60 letters, digits and dashes.")
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name.")
    if kind == "design":
        source, placeholder, usage = design_file(example), example, f"{path}"
    else:
        source = Path(__file__).parents[1] / "starters" / f"{family}.py"
        placeholder, usage = "starter", f"{example} --model {path}:model"
    text = source.read_text(encoding="utf-8")
    with atomic(path) as partial:
        named = text.replace(f'"{placeholder}"', json.dumps(path.stem, ensure_ascii=False))
        partial.write_text(named, encoding="utf-8")
    return Result([f"Try it: cogtransfer simulate {usage} --out simulated.csv"], path=path)
