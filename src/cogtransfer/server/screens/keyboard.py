"""Keys are named as on a US keyboard, and stand for their places, whatever the layout."""

from collections.abc import Iterable, Sequence
from string import ascii_lowercase, digits

from cogtransfer.core.errors import InputError

HOME_ROW = "asdfghjkl"
_ARROWS = ("Up", "Down", "Left", "Right")
_CODES = {  # the browser's KeyboardEvent.code
    **{letter: f"Key{letter.upper()}" for letter in ascii_lowercase},
    **{digit: f"Digit{digit}" for digit in digits},
    **{name.lower(): f"Arrow{name}" for name in _ARROWS},
    **{f"arrow{name.lower()}": f"Arrow{name}" for name in _ARROWS},
    ";": "Semicolon",
    "'": "Quote",
    ",": "Comma",
    ".": "Period",
    "/": "Slash",
    "[": "BracketLeft",
    "]": "BracketRight",
    "-": "Minus",
    "=": "Equal",
    "space": "Space",
}


def key_codes(keys: Iterable[str]) -> list[str]:
    codes: list[str] = []
    for key in keys:
        if key.lower() not in _CODES:
            raise InputError(
                f"The key '{key}' cannot be read in a browser. Name keys as on a US keyboard: "
                "a letter, a digit, one of ; ' , . / [ ] - =, or up, down, left, right or space."
            )
        if _CODES[key.lower()] in codes:
            raise InputError(f"The key '{key}' is listed twice.")
        codes.append(_CODES[key.lower()])
    return codes


def option_keys(given: Sequence[str] | None, count: int) -> Sequence[str]:
    """A key for each of `count` options: those of `experiment.keys`, or else a, s, d and so on."""
    if count > len(HOME_ROW):
        raise InputError(f"options is {count}, but a page shows at most {len(HOME_ROW)} clearly.")
    if given and len(given) != count:
        raise InputError(f"experiment.keys has {len(given)} keys for {count} options.")
    return given or HOME_ROW[:count]


def key_caps(codes: Iterable[str]) -> str:
    """Markup that the page draws as keys, lettered as on the participant's own keyboard."""
    return " ".join(f"[[{code}]]" for code in codes)
