"""A design's texts, with the defaults of its family wherever it gives none."""

import re
import tomllib
from collections import ChainMap
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from cogtransfer.core.errors import require_known
from cogtransfer.core.experiment import Experiment
from cogtransfer.core.family import all_families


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
    fields["words"] = shared["words"] | own_texts["words"]
    # A lab may keep one translation of all the words, for its designs of every family.
    others = [_read(family.pages)["words"] for family in all_families() if family.pages]
    known = [*ChainMap(*others, shared["words"]), "won_one"]  # it stands in for `won`, if given
    require_known("experiment.words", "word", given.words, known)
    # A question that the design asks on one form leaves the defaults of the other.
    own = {question.name for question in [*(given.demographics or ()), *(given.questions or ())]}
    for form in ("demographics", "questions"):
        fields[form] = [question for question in fields[form] if question["name"] not in own]
    words = fields["words"] | given.words
    return Experiment(**fields | given.model_dump(exclude_none=True) | {"words": words})


def untranslated(given: Experiment, completed: Experiment) -> list[str]:
    """The texts and words that are still the English defaults, in a study in another language."""
    texts = ["title", "consent", "demographics", "instructions", "quiz", "questions", "debrief"]
    left = [name for name in texts if getattr(given, name) is None and getattr(completed, name)]
    left += [f"words.{name}" for name in completed.words if name not in given.words]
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
    bonus, words = experiment.bonus, experiment.words
    if bonus is None:
        return ""
    count = next((each for each in (10, 100, 1000) if each * bonus.per_point >= 0.1), 1000)
    above = fill(words["bonus_above"], {"points": bonus.above})
    most = fill(words["bonus_most"], {"amount": money(bonus.most or 0)})
    parts = {
        "rate": money(count * bonus.per_point),
        "count": count,
        "above": f" {above}" if bonus.above else "",
        "most": most if bonus.most else "",
    }
    return fill(words["bonus_rule"], parts)
