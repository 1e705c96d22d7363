"""Give `analyze` the options that the task families declare, in Python and as flags."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, ParamSpec

from cogtransfer.commands import Result, options
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.family_options import FamilyOption, all_options, flag, options_of

Public = ParamSpec("Public")


def with_family_options(command: Callable[Public, Result]) -> Callable[Public, Result]:
    """Spell out a command's last argument, `**family_options`, in its signature and docstring."""
    signature = inspect.signature(command)
    *shared, _ = signature.parameters.values()
    added = {
        name: option for name, option in all_options().items() if name not in signature.parameters
    }
    parameters = [*shared, *(_parameter(name, option) for name, option in added.items())]
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    lines = [f"\n{name}: For {option.family}. {option.help}" for name, option in added.items()]
    helps = "".join(lines).replace("\n", "\n    ")
    command.__doc__ = (inspect.getdoc(command) or "").replace(
        "\n\nReturns:", f"{helps}\n\nReturns:"
    )
    return command


def _parameter(name: str, option: FamilyOption) -> inspect.Parameter:
    annotation: Any = Literal[tuple(option.choices)] if option.choices else type(option.default)
    if option.default == []:
        return inspect.Parameter(name, options.BY_NAME, default=None, annotation=options.Names)
    return inspect.Parameter(name, options.BY_NAME, default=option.default, annotation=annotation)


def settle_options(
    family: str, given: Mapping[str, Any], shared: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """The value of each of this family's options, and warnings about other families' options."""
    declared, everyones = options_of(family), all_options()
    for name in declared:
        if name in shared or everyones[name].family != family:
            raise InputError(f"The task family '{family}' declares {flag(name)}, which is taken.")
    values, warnings = {name: option.default for name, option in declared.items()}, []
    for name, value in given.items():
        if name not in everyones:
            raise unknown("argument", name, [*shared, *declared])
        if value is None or value == everyones[name].default:
            continue
        if name not in declared:
            warnings.append(f"{flag(name)} is for {everyones[name].family}, and was not used.")
            continue
        is_lone_name = isinstance(value, str) and declared[name].default == []
        values[name] = [value] if is_lone_name else value
        declared[name].check(name, values[name])
    return values, warnings
