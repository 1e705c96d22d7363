"""`new`: a commented starter file."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

from cogtransfer.commands import Result
from cogtransfer.commands.options import Option, Place
from cogtransfer.core.discovery import BUILT_IN, installed_families
from cogtransfer.core.errors import InputError, unknown


def new(
    kind: Literal["design", "model"],
    name: Annotated[Place, Option(str)],
    *,
    family: Annotated[str, Option(choices=installed_families)] = BUILT_IN[0],
) -> Result:
    """Write a commented starter file that runs as it is.

    Args:
        kind: What to start.
        name: The file's name. Its suffix may be left out. An existing file is never replaced.
        family: The kind of task.
    """
    from cogtransfer.core.family import find_family
    from cogtransfer.files.atomic import atomic

    if kind not in ("design", "model"):
        raise unknown("kind of file", kind, ["design", "model"])
    task_family = find_family(family)
    starters = task_family.require(task_family.starters, "`new`")
    example, suffix = starters["design"].stem, starters[kind].suffix
    path = Path(str(name).removesuffix(suffix) + suffix)
    if not re.fullmatch(r"\w[\w .-]{0,59}", path.stem):
        raise InputError(f"'{name}' cannot name a {kind}. Use up to 60 letters, digits and dashes.")
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name.")
    if kind == "design":
        placeholder, usage = example, f"{path}"
    else:
        placeholder, usage = "starter", f"{example} --model {path}:model"
    text = starters[kind].read_text(encoding="utf-8")
    with atomic(path) as draft:
        named = text.replace(f'"{placeholder}"', json.dumps(path.stem, ensure_ascii=False))
        draft.write_text(named, encoding="utf-8")
    return Result([f"Try it: cogtransfer simulate {usage} --out simulated.csv"], path=path)
