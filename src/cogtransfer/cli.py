"""The command line, made from the signatures and docstrings of the functions in `commands`."""

import atexit
import codecs
import gc
import inspect
import io
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

from cyclopts import App, CycloptsError, Parameter

import cogtransfer
from cogtransfer import COMMANDS, InputError, Result

# For a stream that lacks these, as redirected output on Windows does. Python's own "replace"
# would print −0.3 as ?0.3.
ASCII_SPELLINGS = {"−": "-", "–": "-", "×": "x", "±": "+/-", "’": "'", "′": "'", "…": "..."}
OBJECTS_A_COLLECTION = 100_000  # at Python's own 700, searching our imports for garbage takes 0.4 s


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 2 for bad input, and 1 if the system gets in the way."""
    gc.set_threshold(OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)  # a last search for garbage would take another second
    codecs.register_error("cogtransfer", _spell_in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and "utf" not in stream.encoding.lower():
            stream.reconfigure(errors="cogtransfer")
    app = App(
        name="cogtransfer",
        help=cogtransfer.__doc__,
        version=cogtransfer.__version__,
        default_parameter=Parameter(negative_iterable=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    try:
        for place, name in enumerate(COMMANDS):
            app.command(_command(getattr(cogtransfer, name)), name=name.rstrip("_"), sort_key=place)
        app(arguments, exit_on_error=False, print_error=False)
    except (CycloptsError, InputError) as error:
        hint = ' Put a sum in quotes, as in --model "delta + habit".'
        print(f"Error: {error}{hint if _has_loose_plus(error) else ''}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"Error: {error}. Earlier results are unchanged.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume.", file=sys.stderr)
        return 130
    return 0


def _has_loose_plus(error: Exception) -> bool:
    """Whether the shell has split a sum of terms at its spaces."""
    return isinstance(error, CycloptsError) and "+" in (error.root_input_tokens or ())


def _command(function: Callable[..., Result]) -> Callable[..., None]:
    """A function for Cyclopts to read and call, which prints the result of `function`."""
    parameters = list(map(_for_command_line, inspect.signature(function).parameters.values()))
    signature = inspect.Signature(parameters)

    def run(*positional: Any, **named: Any) -> None:
        bound = signature.bind(*positional, **named)
        bound.apply_defaults()
        given = bound.arguments
        if "set" in given:
            given["set"] = _parse_settings(given["set"])
        # Python gets the tables back, but a command line that names no file would lose them.
        has_file = any(value for name, value in given.items() if name.endswith("out"))
        if function is cogtransfer.export and not has_file:
            raise InputError("Name a file to write, with --out.")
        print(function(**given))
        if given.get("mapping") and not has_file:
            print("Nothing was written. Add --out FILE.")

    run.__doc__ = function.__doc__
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _for_command_line(argument: inspect.Parameter) -> inspect.Parameter:
    """An argument as the command line takes it, from its `options.Option` if it has one."""
    if get_origin(argument.annotation) is not Annotated:
        return argument
    python_type, *_, option = get_args(argument.annotation)
    typed = Literal[tuple(option.choices())] if option.choices else option.type or python_type
    settings = dict(option.settings)
    if option.help:  # even a help of None would hide the docstring's
        settings["help"] = option.help
    return argument.replace(
        annotation=Annotated[typed, Parameter(**settings)],
        default=argument.default if option.default is None else option.default,
        kind=option.kind or argument.kind,
    )


def _parse_settings(settings: Sequence[str] | None) -> dict[str, float]:
    """The values of each `--set name=value`."""
    values: dict[str, float] = {}
    for setting in settings or ():
        name, _, value = (part.strip() for part in setting.partition("="))
        if name in values:
            raise InputError(f"--set gives {name} twice.")
        try:
            values[name] = float({"true": "1", "false": "0"}.get(value.lower(), value))
        except ValueError:
            raise InputError(f"--set takes name=number, like lapse=0.1, not '{setting}'.") from None
    return values


def _spell_in_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(str.maketrans(ASCII_SPELLINGS))
    return lacking.encode("ascii", "backslashreplace").decode(), error.end
