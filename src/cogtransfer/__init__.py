"""Predict, run, fit and report studies of how people transfer learning to new tasks."""

from importlib import import_module
from typing import TYPE_CHECKING

from cogtransfer.core import VERSION

__version__ = VERSION

# Each name is imported on first use, so that `--help` waits for none of them.
_HOMES = {
    "InputError": "core.errors",
    "LogNormal": "core.priors",
    "LogitNormal": "core.priors",
    "Model": "core.model",
    "Normal": "core.priors",
    "Parameter": "core.parameters",
    "Result": "commands.result",
    "Uniform": "core.priors",
    "analyze": "commands.analyze",
    "check": "commands.check",
    "export": "commands.export",
    "fit": "commands.fit",
    "import_": "commands.import_",
    "list": "commands.list",
    "load_design": "files.designs",
    "new": "commands.new",
    "pilot": "commands.pilot",
    "power": "commands.power",
    "recover": "commands.recover",
    "replay": "commands.replay",
    "reproduce": "commands.reproduce",
    "search": "commands.search",
    "serve": "commands.serve",
    "simulate": "commands.simulate",
    "softmax": "core.choosing",
}

if TYPE_CHECKING:
    from cogtransfer.commands.analyze import analyze as analyze
    from cogtransfer.commands.check import check as check
    from cogtransfer.commands.export import export as export
    from cogtransfer.commands.fit import fit as fit
    from cogtransfer.commands.import_ import import_ as import_
    from cogtransfer.commands.list import list as list
    from cogtransfer.commands.new import new as new
    from cogtransfer.commands.pilot import pilot as pilot
    from cogtransfer.commands.power import power as power
    from cogtransfer.commands.recover import recover as recover
    from cogtransfer.commands.replay import replay as replay
    from cogtransfer.commands.reproduce import reproduce as reproduce
    from cogtransfer.commands.result import Result as Result
    from cogtransfer.commands.search import search as search
    from cogtransfer.commands.serve import serve as serve
    from cogtransfer.commands.simulate import simulate as simulate
    from cogtransfer.core.choosing import softmax as softmax
    from cogtransfer.core.errors import InputError as InputError
    from cogtransfer.core.model import Model as Model
    from cogtransfer.core.parameters import Parameter as Parameter
    from cogtransfer.core.priors import LogitNormal as LogitNormal
    from cogtransfer.core.priors import LogNormal as LogNormal
    from cogtransfer.core.priors import Normal as Normal
    from cogtransfer.core.priors import Uniform as Uniform
    from cogtransfer.files.designs import load_design as load_design
else:
    # `list` is left out, so that `from cogtransfer import *` does not hide Python's own.
    __all__ = [name for name in _HOMES if name != "list"]

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'cogtransfer' has no attribute '{name}'")
        return getattr(import_module(f"cogtransfer.{_HOMES[name]}"), name)

    def __dir__():
        return [*_HOMES, "__version__"]
