"""A design's texts, with the defaults of its family wherever it gives none."""

import re
import tomllib
from collections import ChainMap
from collections.abc import Mapping, Sequence
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any

from cogtransfer.core.errors import require_known
from cogtransfer.core.experiment import Experiment
from cogtransfer.core.family import all_families
from cogtransfer.server.screens.screen import Screens

# The bonus rule was once put together from these. A design that has its own keeps them.
_PIECES = {"bonus_above": "beyond the first {points}", "bonus_most": ", up to {amount}"}
_RULE_IN_PIECES = "You earn a bonus of {rate} for every {count} points{above}{most}."
_EXIT_WORDS = {"failed_quiz": "quiz_failed", "not_due": "not_invited"}  # the rest have one name


def _read(folder: Path) -> dict[str, Any]:
    return tomllib.loads((folder / "wording.toml").read_text(encoding="utf-8"))


def complete(given: Experiment, folder: Path, topics: Sequence[str]) -> Experiment:
    """`topics` are the tables that apply to the design, in the wording.toml in `folder`."""
    shared, own_texts = _read(Path(__file__).parent), _read(folder)
    fields: dict[str, Any] = {}
    for table in (shared["opening"], *(own_texts[topic] for topic in topics), shared["closing"]):
        for name, value in table.items():
            fields[name] = fields.get(name, []) + value if isinstance(value, list) else value
    if given.instructions is not None:  # the default quiz asks about the default instructions
        fields["quiz"] = []
    fields["words"] = shared["words"] | own_texts["words"] | _words_that_suit(given, shared)
    # A lab may keep one translation of all the words, for its designs of every family.
    others = [_read(family.pages)["words"] for family in all_families() if family.pages]
    known = [*ChainMap(*others, shared["words"]), *_PIECES, "won_one"]  # which stands in for `won`
    require_known("experiment.words", "word", given.words, known)
    # A question that the design asks on one form leaves the defaults of the other.
    own = {question.name for question in [*(given.demographics or ()), *(given.questions or ())]}
    for form in ("demographics", "questions"):
        fields[form] = [question for question in fields[form] if question["name"] not in own]
    words = fields["words"] | given.words
    return Experiment(**fields | given.model_dump(exclude_none=True) | {"words": words})


def _words_that_suit(given: Experiment, shared: Mapping[str, Any]) -> dict[str, str]:
    """The defaults that depend on the exit codes and on the bonus."""
    coded = [_EXIT_WORDS.get(name, name) for name in given.exit_codes]
    words = {name: shared["with_exit_code"][name] for name in coded}
    if given.words.keys() & _PIECES:
        words["bonus_rule"] = _RULE_IN_PIECES
    elif bounds := [name for name in ("above", "most") if getattr(given.bonus, name, None)]:
        words["bonus_rule"] = shared["bonus_rules"]["_and_".join(bounds)]
    return words


def untranslated(given: Experiment, screens: Screens) -> list[str]:
    """The texts, words and labels that a study in another language has not given."""
    completed = screens.experiment
    texts = ["title", "consent", "demographics", "instructions", "quiz", "questions", "debrief"]
    left = [name for name in texts if getattr(given, name) is None and getattr(completed, name)]
    left += [f"labels.{name}" for name in screens.unlabelled]
    left += [f"words.{name}" for name in completed.words if name not in given.words]
    if given.bonus:
        rule = completed.words["bonus_rule"]
        used = [name for name in ("above", "most") if getattr(given.bonus, name)]
        pieces = [f"bonus_{name}" for name in used if f"{{{name}}}" in rule]
        left += [f"words.{name}" for name in pieces if name not in given.words]
    return [] if given.is_english else left


def fill(text: str, values: Mapping[str, object]) -> str:
    """Put in each known {name} or {name|one:…|other:…}. Other braces are the author's own.

    A number is left for the page to write in the study's language, as in {#1000}.
    """

    def filled(match: re.Match[str]) -> str:
        value = values.get(match[1], match[0])
        if isinstance(value, Real):
            return f"{{#{_digits(value)}{match[2] or ''}}}"
        form = _forms(match[2] or "").get("other", "#") if match[1] in values else "#"
        return form.replace("#", str(value))

    return re.sub(r"\{(\w+)(\|[^{}]*)?\}", filled, text).strip()


def money(amount: float) -> str:
    return f"{{¤{_digits(amount)}}}"


def plain(text: str, currency: str = "") -> str:
    """With its numbers written out as in English, for a terminal or a program."""

    def written(match: re.Match[str]) -> str:
        sign, whole, fraction, forms = match.groups("")
        if sign == "¤":
            return f"{currency}{int(whole):,}{(fraction or '.').ljust(3, '0')}"
        form = _forms(forms).get("one" if whole + fraction == "1" else "other", "#")
        return form.replace("#", f"{float(whole + fraction):,.15g}")

    return re.sub(r"\{([#¤])(-?\d+)(\.\d+)?(\|[^{}]*)?\}", written, text)


def _forms(text: str) -> dict[str, str]:
    return dict(form.partition(":")[::2] for form in text.split("|"))


def _digits(value: object) -> str:
    return f"{value:.10f}".rstrip("0").rstrip(".")


def bonus_rule(experiment: Experiment) -> str:
    """Its rate is for enough points to be worth stating, but never for more than can be paid."""
    bonus, words = experiment.bonus, _PIECES | experiment.words
    if bonus is None:
        return ""
    payable = [each for each in (10, 100, 1000) if each * bonus.per_point <= (bonus.most or inf)]
    count = next((each for each in payable if each * bonus.per_point >= 0.1), max([1, *payable]))
    limit = money(bonus.most or 0)
    above = fill(words["bonus_above"], {"points": bonus.above}) if bonus.above else ""
    most = fill(words["bonus_most"], {"amount": limit}) if bonus.most else ""
    parts = {"rate": money(count * bonus.per_point), "count": count}
    parts |= {"threshold": bonus.above, "limit": limit}
    parts |= {"above": _spaced(above), "most": _spaced(most)}
    return fill(words["bonus_rule"], parts)


def unstated_bounds(experiment: Experiment) -> list[str]:
    """The bounds of the bonus that a design's own rule has no placeholder for."""
    rule = experiment.words["bonus_rule"]
    return [
        f"bonus.{bound} with {{{name}}}"
        for bound, name in {"above": "threshold", "most": "limit"}.items()
        if getattr(experiment.bonus, bound, None) and not re.search(rf"\{{({bound}|{name})\b", rule)
    ]


def _spaced(piece: str) -> str:
    """With the space before it that reading a design takes off."""
    return piece if piece[:1] in ",;:.\N{FULLWIDTH COMMA}、،" else f" {piece}"
