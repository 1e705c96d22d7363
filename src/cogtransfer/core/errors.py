"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause, place and remedy."""


def cause_of(error: Exception) -> str:
    """Its message. A KeyError's is only the key, and some errors have none."""
    return str(error) if str(error) and not isinstance(error, KeyError) else repr(error)


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a hint."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none."
    return InputError(f"Unknown {kind} '{name}'.{hint} {choices}")


def require_extra(extra: str, *modules: str) -> None:
    """Refuse in one line if an optional dependency is not installed."""
    if any(find_spec(module) is None for module in modules):
        raise InputError(
            f"This needs the '{extra}' extra. In the cogtransfer folder, run: "
            f'pip install ".[{extra}]"'
        )


def require_distinct(kind: str, names: Iterable[str]) -> None:
    """Refuse a name that comes twice, in any letter case."""
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"The {kind} '{name}' is listed twice.")
        seen.add(name.casefold())


def require_known(owner: str, kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    """Refuse the first of `names` that is not known. The message starts with `owner`."""
    choices = list(known)
    for name in names:
        if name not in choices:
            raise InputError(f"{owner}: {unknown(kind, name, filter(None, choices))}")
