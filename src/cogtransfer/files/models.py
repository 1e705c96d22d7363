"""Find models by name, whether built in or in a user's own file."""

import sys
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.family import Family, all_families
from cogtransfer.core.model import Model
from cogtransfer.core.slopes import with_named_slopes
from cogtransfer.core.terms.term import Term
from cogtransfer.files.helper_modules import fresh_helpers

Found = TypeVar("Found", Model, Term)


def model_files(name: str) -> list[Path]:
    """The user's files that a model's name, or any of its terms, refers to."""
    return [path for part in summands(name) if (path := _file_of(part))]


def summands(name: str) -> list[str]:
    """The base model and the terms of "range + habit". A file's own name may have a plus."""
    found = []
    for part in name.split(" + "):
        path = _file_of(part.strip())
        found += [part] if path and "+" in str(path) and path.is_file() else part.split("+")
    return [part.strip() for part in found]


def _file_of(name: str) -> Path | None:
    """The file in `file.py:name`, or None for a built-in name."""
    file = name if name.endswith(".py") else name.rpartition(":")[0]
    return Path(file) if file.endswith(".py") else None


def find_model(given: str | Model, family: Family | None = None) -> Model:
    """A model by name or file. With a `family`, a model of any other is refused."""
    # A copy is fingerprinted afresh, in case a notebook has since redefined one of its helpers.
    model = replace(given) if isinstance(given, Model) else _by_name(given, family)
    if family and model.family != family.name:
        raise InputError(
            f"'{model.name}' is a {model.family} model, but this is a {family.name} task. Its "
            f"built-in models are {', '.join(family.named_models)}."
        )
    return model


def find_models(
    given: Sequence[str | Model], family: Family, settings: Mapping[str, float]
) -> list[Model]:
    """The named models, or all of the family's, with `settings` fixed in each that has them."""
    models = [find_model(source, family) for source in dict.fromkeys(given)] or [*family.models]
    names = [model.name for model in models]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are named '{twice[0]}'. Give each a name of its own.")
    check_settings(models, settings)
    return [with_settings(settings, model) for model in models]


def check_settings(models: Sequence[Model], settings: Mapping[str, float]) -> None:
    """Refuse a setting that none of the models can take."""
    models = [with_named_slopes(model, settings) for model in models]
    known = dict.fromkeys(name for model in models for name in model.names)
    for name in settings:
        if name not in known:
            raise unknown("parameter", name, known)
        matching = [
            parameter
            for model in models
            for parameter in model.parameters
            if parameter.name == name
        ]
        if all(parameter.locked for parameter in matching):
            matching[0].check(settings[name])


def with_settings(settings: Mapping[str, float], model: Model) -> Model:
    model = with_named_slopes(model, settings)
    settable = [parameter.name for parameter in model.parameters if not parameter.locked]
    fixed = {name: value for name, value in settings.items() if name in settable}
    return model.fix(**fixed) if fixed else model


def _by_name(name: str, family: Family | None) -> Model:
    base, *terms = summands(name)
    model = _from_file(base, Model) if _file_of(base) else _built_in(base, family)
    for term in terms:
        model += _from_file(term, Term) if _file_of(term) else term
    return model


def _built_in(name: str, family: Family | None) -> Model:
    # The task's family wins. Other families' models are found so that the error can say whose.
    families = [*reversed(all_families()), *([family] if family else [])]
    built_in = {model.name.lower(): model for owner in families for model in owner.models}
    if name.lower() not in built_in:
        for model in family.models if family else built_in.values():
            if model.free and name.lower() in model.known_terms:
                raise InputError(
                    f'{name} is a term, which goes after a model, as in "{model.name} + {name}".'
                )
        if name.lower() == "chance" and (not family or "random" in family.named_models):
            raise InputError("The model that chooses by chance is called random. Give that name.")
        error = unknown("model", name, family.named_models if family else built_in)
        raise InputError(f"{error} For your own, write file.py:name.")
    return built_in[name.lower()]


def _from_file(given: str, kind: type[Found]) -> Found:
    """Run the file of `file.py:name`, and take its model or term of that name, or its only one."""
    file, name = (given, "") if given.endswith(".py") else given.rsplit(":", 1)
    path, noun = Path(file), kind.__name__.lower()
    if not path.is_file():
        raise InputError(f"{path}: no such {noun} file.")
    module = ModuleType(f"user_model_{path.stem}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module  # a dataclass looks for its module there
    try:
        with fresh_helpers(path.resolve().parent):
            exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
    except Exception as error:  # it is the user's code, so any error is theirs to read
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == module.__file__]
        line = lines[-1] if lines else getattr(error, "lineno", "?")
        raise InputError(f"{path}, line {line}: {type(error).__name__}: {error}") from error
    finally:
        del sys.modules[module.__name__]
    defined = {key: value for key, value in vars(module).items() if isinstance(value, kind)}
    named = {value.name: value for value in defined.values()} | defined
    if not name and len(defined) == 1:
        return next(iter(defined.values()))
    if name not in named:
        raise InputError(f"{path}: {unknown(noun, name, defined)}")
    return named[name]
