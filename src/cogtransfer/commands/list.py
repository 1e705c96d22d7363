"""`list`: what is built in."""

import polars as pl

from cogtransfer.commands.result import Result
from cogtransfer.core.family import all_families
from cogtransfer.files.designs import load_design


def list() -> Result:
    """The built-in designs and models. The tables are "designs", "models" and "parameters"."""
    designs = [load_design(path) for family in all_families() for path in family.designs]
    models = [model for family in all_families() for model in family.models]
    lines = []
    for family in all_families():
        lines.append(f"{family.name} designs")
        own_designs = [each for each in designs if each.family == family.name]
        lines += [f"  {each.name:23}{each.description}" for each in own_designs]
        lines.append(f"{family.name} models")
        for model in family.models:
            lines.append(f"  {model.name:23}{model.description}")
            free = [each.name for each in model.free]
            fixed = [f"{each.name}={each.default:g}" for each in model.parameters if each.fixed]
            kinds = {"free": free, "fixed": fixed}
            lines += [f"{'':27}{kind}: {', '.join(own)}" for kind, own in kinds.items() if own]
    parameters = [
        (
            model.name,
            each.name,
            float(each.default),
            *map(float, each.bounds),
            None if each.fixed else str(each.distribution),
        )
        for model in models
        for each in model.parameters
    ]
    described = {
        name: pl.DataFrame(
            [(each.name, each.family, each.description) for each in things],
            ["name", "family", "description"],
            orient="row",
        )
        for name, things in (("designs", designs), ("models", models))
    }
    columns = ["model", "parameter", "default", "low", "high", "prior"]
    return Result(
        lines, described | {"parameters": pl.DataFrame(parameters, columns, orient="row")}
    )
