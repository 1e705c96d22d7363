"""`list`: what is built in."""

from cogtransfer.commands import Result


def list() -> Result:
    """Show the built-in designs, models and terms.

    Returns:
        The tables "designs", "models" and "parameters".
    """
    import polars as pl

    from cogtransfer.core.family import all_families
    from cogtransfer.files.designs import load_design

    lines, designs, models, parameters = [], [], [], []
    for family in all_families():
        lines.append(f"{family.name} designs")
        for design in map(load_design, family.designs):
            lines.append(f"  {design.name:23}{design.description}")
            designs.append((design.name, design.family, design.description))
        lines.append(f"{family.name} models")
        for model in family.models:
            lines.append(f"  {model.name:23}{model.description}")
            models.append((model.name, model.family, model.description))
            free = [parameter.name for parameter in model.free]
            fixed = [
                f"{parameter.name}={parameter.default:g}"
                for parameter in model.parameters
                if parameter.fixed
            ]
            kinds = {"free": free, "fixed": fixed}
            lines += [
                f"{'':27}{kind}: {', '.join(names)}" for kind, names in kinds.items() if names
            ]
            for parameter in model.parameters:
                numbers = map(float, [parameter.default, *parameter.bounds])
                prior = None if parameter.fixed else str(parameter.distribution)
                parameters.append((model.name, parameter.name, *numbers, prior))
        terms = {term.name: term for model in family.models for term in model.known_terms.values()}
        lines.append(f"{family.name} terms, as in --model '{family.models[-1].name} + habit'")
        lines += [f"  {name:23}{term.description}" for name, term in terms.items()]
    columns = ["model", "parameter", "default", "low", "high", "prior"]
    tables = {
        "designs": pl.DataFrame(designs, ["name", "family", "description"], orient="row"),
        "models": pl.DataFrame(models, ["name", "family", "description"], orient="row"),
        "parameters": pl.DataFrame(parameters, columns, orient="row"),
    }
    return Result(lines, tables)
