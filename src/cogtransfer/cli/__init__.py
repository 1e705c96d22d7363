"""The command line. Each command is a thin call of the public function of the same name."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from cyclopts import App, CycloptsError, Parameter

import cogtransfer
from cogtransfer.cli.printing import allow_any_character
from cogtransfer.core.errors import InputError

COMMANDS = (
    "reproduce",
    "simulate",
    "replay",
    "fit",
    "analyze",
    "recover",
    "power",
    "search",
    "serve",
    "pilot",
    "export",
    "import_",
    "list",
    "new",
    "check",
)


def build() -> App:
    app = App(
        name="cogtransfer",
        help=cogtransfer.__doc__,
        version=cogtransfer.__version__,
        default_parameter=Parameter(negative_iterable=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, name in enumerate(COMMANDS):
        if not find_spec(f"cogtransfer.cli.{name}"):
            continue
        command = import_module(f"cogtransfer.cli.{name}").command
        app.command(command, name=name.rstrip("_"), sort_key=place)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 2 for bad input, and 1 if the system gets in the way."""
    allow_any_character()
    try:
        result = build()(arguments, exit_on_error=False, print_error=False)
    except (CycloptsError, InputError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"Error: {error}. Earlier results are unchanged.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume.", file=sys.stderr)
        return 130
    if result is not None:
        print(result)
    return 0
