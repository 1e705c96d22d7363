"""A design's texts, with the defaults of its family wherever it gives none."""

import re
import tomllib
from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cogtransfer.core.errors import require_known
from cogtransfer.core.experiment import Bonus, Experiment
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
    require_known("experiment.words", "word", given.words, ChainMap(*others, shared["words"]))
    # A question that the design asks on one form leaves the defaults of the other.
    own = {question.name for question in [*(given.demographics or ()), *(given.questions or ())]}
    for form in ("demographics", "questions"):
        fields[form] = [question for question in fields[form] if question["name"] not in own]
    words = fields["words"] | given.words
    return Experiment(**fields | given.model_dump(exclude_none=True) | {"words": words})


def fill(text: str, values: Mapping[str, object]) -> str:
    """Put in each known {name}. Other braces are the author's own."""
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), text).strip()


def money(bonus: Bonus, amount: float) -> str:
    digits = f"{amount:,.10f}".rstrip("0")
    return bonus.currency + digits + "0" * (2 - len(digits.partition(".")[2]))


def bonus_rule(experiment: Experiment) -> str:
    bonus, words = experiment.bonus, experiment.words
    if bonus is None:
        return ""
    count = next((each for each in (10, 100, 1000) if each * bonus.per_point >= 0.1), 1000)
    above = fill(words["bonus_above"], {"points": f"{bonus.above:,.10g}"})
    most = fill(words["bonus_most"], {"amount": money(bonus, bonus.most or 0)})
    parts = {
        "rate": money(bonus, count * bonus.per_point),
        "count": f"{count:,}",
        "above": f" {above}" if bonus.above else "",
        "most": most if bonus.most else "",
    }
    return fill(words["bonus_rule"], parts)
