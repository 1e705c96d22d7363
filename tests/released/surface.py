"""What a user can type, as lines of text. It is read only through public means."""

import contextlib
import inspect
import io
import os
import re
from importlib import import_module
from unittest import mock

import gymnasium

import cogtransfer
from cogtransfer.cli import main

MODULES = ["", ".bandit", ".gridworld", ".environments"]
PARTS = {
    "parameters": "ACTING CLUSTERING",
    "planning": "start_plan act reveal_goals",
    "beliefs": "start_beliefs attend observe_move observe_reward reveal_best",
    "alone": "recall_mapping learn_mapping",
    "mappings": "start_mappings count_press add_key_probabilities",
    "goals": "start_goals count_outcome add_goal_probabilities",
    "clusters": "alone",
}
METHODS = {"Model": "fix ablate", "Recorder": "table contrasts"}
REQUIRES = " requires "  # the one kind of line that may go, and may not come


def command_line():
    for command in re.findall(r"^\W (\w+) ", _help(), re.MULTILINE):
        yield f"cogtransfer {command}"
        rows = re.findall(r"^[│|] +(?:\* +)?((?:[A-Z]{2,}|--).*)", _help(command), re.MULTILINE)
        for place, row in enumerate(rows):
            names = re.split(r"\s{2,}[A-Z][a-z]|\[", row)[0]
            flags = re.findall(r"--[a-z-]+", names)
            yield from (f"cogtransfer {command} {flag}" for flag in flags)
            name = f"cogtransfer {command} {(flags or row.split())[0]}"
            if not row.startswith("--"):
                yield f"{name} is at {place}"
            if "..." in names:
                yield f"{name} can be repeated"
            if "[required]" in row:
                yield f"cogtransfer {command}{REQUIRES}{name.split()[-1]}"
            for kind, values in re.findall(r"\[(default|choices|env var): (.*?)\]", row):
                yield from (f"{name} {kind}: {value}" for value in values.split(", "))


def _help(*command):
    with (
        mock.patch.dict(os.environ, COLUMNS="1000", TERM="unknown"),
        contextlib.redirect_stdout(io.StringIO()) as printed,
    ):
        main([*command, "--help"])
    return re.sub(r"\x1b\[[0-9;]*m", "", printed.getvalue())


def python():
    listed = {f"cogtransfer{name}": None for name in MODULES}
    listed |= {f"cogtransfer.gridworld.parts.{name}": each for name, each in PARTS.items()}
    for path, names in listed.items():
        module = import_module(path)
        public = dir(module) if module is cogtransfer else getattr(module, "__all__", None)
        for name in names.split() if names else public:
            value = getattr(module, name)
            yield from _describe(f"{path}.{name}", value)
            for method in METHODS.get(name, "").split():
                yield from _describe(f"{path}.{name}.{method}", getattr(value, method))
    yield from (f"gymnasium {name}" for name in gymnasium.registry if "cogtransfer" in name)


def _describe(name, value):
    yield name
    if isinstance(value, int):
        yield f"{name} = {value}"
    elif isinstance(value, tuple):
        yield from (f"{name} has {parameter.name}" for parameter in value)
    elif hasattr(value, "_fields"):
        yield from (f"{name}.{field} is at {place}" for place, field in enumerate(value._fields))
    elif callable(value) and value is not cogtransfer.InputError:
        for place, argument in enumerate(inspect.signature(value).parameters.values()):
            yield f"{name}({argument.name})"
            if argument.kind == argument.POSITIONAL_OR_KEYWORD:
                yield f"{name}({argument.name}) is at {place}"
            if isinstance(argument.default, str | int | float | tuple | None):
                yield f"{name}({argument.name}) default: {argument.default!r}"
            elif argument.default is argument.empty and not str(argument).startswith("*"):
                yield f"{name}{REQUIRES}{argument.name}"


def surface():
    return {*command_line(), *python()}
