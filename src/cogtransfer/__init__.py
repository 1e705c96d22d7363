"""Predict, run, fit and report studies of how people transfer learning to new tasks."""

from importlib import import_module
from typing import TYPE_CHECKING

from cogtransfer.commands import Result as Result
from cogtransfer.core import VERSION
from cogtransfer.core.errors import InputError as InputError

# isort: off
# Each of these is a command too, and `cogtransfer --help` lists them in this order.
from cogtransfer.commands.reproduce import reproduce as reproduce
from cogtransfer.commands.simulate import simulate as simulate
from cogtransfer.commands.replay import replay as replay
from cogtransfer.commands.describe import describe as describe
from cogtransfer.commands.fit import fit as fit
from cogtransfer.commands.analyze import analyze as analyze
from cogtransfer.commands.recover import recover as recover
from cogtransfer.commands.power import power as power
from cogtransfer.commands.search import search as search
from cogtransfer.commands.serve import serve as serve
from cogtransfer.commands.pilot import pilot as pilot
from cogtransfer.commands.export import export as export
from cogtransfer.commands.paid import paid as paid
from cogtransfer.commands.import_ import import_ as import_
from cogtransfer.commands.list import list as list
from cogtransfer.commands.new import new as new
from cogtransfer.commands.check import check as check
# isort: on

__version__ = VERSION

COMMANDS = [
    name
    for name, value in globals().items()
    if getattr(value, "__module__", "") == f"cogtransfer.commands.{name}"
]

# These need NumPy or Numba. They are imported on first use, so that `--help` waits for neither.
_MODULES = {
    "LogNormal": "core.priors",
    "LogitNormal": "core.priors",
    "Model": "core.model",
    "Normal": "core.priors",
    "Parameter": "core.parameters",
    "Offer": "core.terms.term",
    "Term": "core.terms.term",
    "Uniform": "core.priors",
    "load_design": "files.designs",
    "softmax": "core.choice_rules",
}

if TYPE_CHECKING:
    from cogtransfer.core.choice_rules import softmax as softmax
    from cogtransfer.core.model import Model as Model
    from cogtransfer.core.parameters import Parameter as Parameter
    from cogtransfer.core.priors import LogitNormal as LogitNormal
    from cogtransfer.core.priors import LogNormal as LogNormal
    from cogtransfer.core.priors import Normal as Normal
    from cogtransfer.core.priors import Uniform as Uniform
    from cogtransfer.core.terms.term import Offer as Offer
    from cogtransfer.core.terms.term import Term as Term
    from cogtransfer.files.designs import load_design as load_design
else:
    # `list` is left out, so that `from cogtransfer import *` does not hide Python's own.
    __all__ = [name for name in ("InputError", "Result", *COMMANDS, *_MODULES) if name != "list"]

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'cogtransfer' has no attribute '{name}'")
        return getattr(import_module(f"cogtransfer.{_MODULES[name]}"), name)

    def __dir__():
        return [*__all__, "list", "__version__"]
