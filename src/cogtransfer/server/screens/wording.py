"""A design's texts, with the defaults of its family wherever it gives none."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any

from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.core.errors import require_known
from cogtransfer.core.family import all_families

# The words that explain these exits. Every other exit has a word of its own name.
EXIT_WORDS = {"failed_quiz": "quiz_failed", "not_due": "not_invited"}
TEXT_FIELDS = ("title", "consent", "demographics", "instructions", "quiz", "questions", "debrief")

# Stored designs may give the bonus rule in these pieces.
_PIECES = {"bonus_above": "beyond the first {points}", "bonus_most": ", up to {amount}"}
_RULE_IN_PIECES = "You earn a bonus of {rate} for every {count} points{above}{most}."


def with_default_texts(given: Experiment, folder: Path, topics: Sequence[str]) -> Experiment:
    """`topics` are the tables that apply to the design, in the wording.toml in `folder`."""
    shared, family = _read_wording(Path(__file__).parent), _read_wording(folder)
    fields: dict[str, Any] = {}
    for table in (shared["opening"], *(family[topic] for topic in topics), shared["closing"]):
        for name, value in table.items():
            fields[name] = fields.get(name, []) + value if isinstance(value, list) else value
    if given.instructions is not None:  # the default quiz asks about the default instructions
        fields["quiz"] = []
    # A question that the design asks on one form leaves the defaults of the other.
    asked = {question.name for question in given.all_questions}
    for form in ("demographics", "questions"):
        fields[form] = [question for question in fields[form] if question["name"] not in asked]
    require_known("experiment.words", "word", given.words, _known_words(shared))
    renamed = {
        new: given.words[old] for old, new in family["former_words"].items() if old in given.words
    }
    common = {name: shared["common_words"][name] for name in family["common_words"]}
    words = shared["words"] | common | family["words"] | _dependent_words(given, shared)
    words |= renamed | given.words
    return type(given)(**fields | given.model_dump(exclude_none=True) | {"words": words})


def _read_wording(folder: Path) -> dict[str, Any]:
    tables = tomllib.loads((folder / "wording.toml").read_text(encoding="utf-8"))
    return {"words": {}, "common_words": [], "former_words": {}} | tables


def _known_words(shared: Mapping[str, Any]) -> list[str]:
    """Those of every family, since a lab may keep one translation for all its designs."""
    folders = [family.screens.folder() for family in all_families() if family.screens]
    files = [shared, *map(_read_wording, folders)]
    current = [name for file in files for name in (*file["words"], *file["common_words"])]
    former = [name for file in files for name in file["former_words"]]
    return list(dict.fromkeys([*current, *former, *shared["stored_words"], *_PIECES]))


def _dependent_words(given: Experiment, shared: Mapping[str, Any]) -> dict[str, str]:
    """The defaults that depend on the exit codes and on the bonus."""
    coded = [EXIT_WORDS.get(name, name) for name in given.exit_codes]
    words = {name: shared["with_exit_code"][name] for name in coded}
    if given.words.keys() & _PIECES:
        words["bonus_rule"] = _RULE_IN_PIECES
    elif bounds := _bonus_bounds(given):
        words["bonus_rule"] = shared["bonus_rules"]["_and_".join(bounds)]
    return words


def untranslated(given: Experiment, completed: Experiment, unlabelled: Sequence[str]) -> list[str]:
    """The texts, words and labels that a study in another language has not given."""
    if given.is_english:
        return []
    rule = completed.words["bonus_rule"]
    pieces = [f"bonus_{bound}" for bound in _bonus_bounds(given) if f"{{{bound}}}" in rule]
    return [
        *(
            name
            for name in TEXT_FIELDS
            if getattr(given, name) is None and getattr(completed, name)
        ),
        *(f"labels.{name}" for name in unlabelled),
        *(f"words.{name}" for name in [*completed.words, *pieces] if name not in given.words),
    ]


def fill(text: str, values: Mapping[str, object]) -> str:
    """Put in each known {name}, and leave other braces, which are the author's own.

    Only the page writes numbers and picks plural forms, in pages/language.js. So a number merely
    takes its name's place: {count|one:…|other:…} becomes {#3|one:…|other:…}.
    """

    def replace(match: re.Match[str]) -> str:
        name, forms = match.groups("")
        if name not in values:
            return match[0]
        if isinstance(values[name], Real):
            return f"{{#{_digits(values[name])}{forms}}}"
        plural = re.search(r"\|other:([^|]*)", forms)  # for a count in words, such as "up to 3"
        return (plural[1] if plural else "#").replace("#", str(values[name]))

    return re.sub(r"\{(\w+)(\|[^{}]*)?\}", replace, text).strip()


def _money(amount: float) -> str:
    """An amount for the page to write in the study's currency."""
    return f"{{¤{_digits(amount)}}}"


def _digits(value: object) -> str:
    return f"{value:.10f}".rstrip("0").rstrip(".")


def bonus_rule(experiment: Experiment) -> str:
    """Its rate is for enough points to be worth stating, but never for more than can be paid."""
    bonus, words = experiment.bonus, _PIECES | experiment.words
    if bonus is None:
        return ""
    payable = [count for count in (10, 100, 1000) if count * bonus.per_point <= (bonus.most or inf)]
    count = next((n for n in payable if n * bonus.per_point >= 0.1), max([1, *payable]))
    limit = _money(bonus.most or 0)
    above = fill(words["bonus_above"], {"points": bonus.above}) if bonus.above else ""
    most = fill(words["bonus_most"], {"amount": limit}) if bonus.most else ""
    parts = {"rate": _money(count * bonus.per_point), "count": count}
    parts |= {"threshold": bonus.above, "limit": limit}
    parts |= {"above": _spaced(above), "most": _spaced(most)}
    return fill(words["bonus_rule"], parts)


def unstated_bounds(experiment: Experiment) -> list[str]:
    """The bounds of the bonus that a design's own rule has no placeholder for."""
    rule, placeholders = experiment.words["bonus_rule"], {"above": "threshold", "most": "limit"}
    return [
        f"bonus.{bound} with {{{placeholders[bound]}}}"
        for bound in _bonus_bounds(experiment)
        if not re.search(rf"\{{({bound}|{placeholders[bound]})\b", rule)
    ]


def _bonus_bounds(experiment: Experiment) -> list[str]:
    return [bound for bound in ("above", "most") if getattr(experiment.bonus, bound, None)]


def _spaced(piece: str) -> str:
    """With the space before it that reading a design takes off."""
    return piece if piece[:1] in ",;:.\N{FULLWIDTH COMMA}、،" else f" {piece}"
