"""A design's contrasts in people's scores, against what random choosers show."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.checks.check_family import example_data
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.rule import count_trials
from cogtransfer.core.running.simulation import guess_many
from cogtransfer.inference.means import by_condition, observed_contrasts
from cogtransfer.inference.wording import beside_chance, verdict
from cogtransfer.study.analysis.interface import FamilyAnalysis, Study
from cogtransfer.study.analysis.methods import CONTRASTS
from cogtransfer.study.missed_trials import attendance
from cogtransfer.study.orders import match_groups, order_warnings, with_orders

FEWEST_IN_AN_ORDER = 3
GUESSERS_A_PERSON = 20  # so that the noise in chance adds at most 5% to the variance of a test
FEWEST_GUESSERS, MOST_GUESSERS = 400, 20_000  # in each condition
PEOPLE_TRIED = 4  # simulated, to see that a table is scored as the design's own trials are


def analyze_contrasts(study: Study) -> FamilyAnalysis:
    """The design's contrasts in the scores that the family's `measure` gives each person.

    It is what `analyze` runs for a family with no analysis of its own, which can also build on it.
    """
    data = study.data
    _require_same_scores(study)
    design, groups = match_groups(study.design, data)
    scores = _measure(design, data, groups)
    people = attendance(design, data).with_columns(
        condition=pl.Series(groups), left_at_once=np.asarray(np.isnan(scores).all(axis=1))
    )
    sample = study.choose_sample(people)
    scores, groups = scores[~sample.people["dropped"].to_numpy()], [*sample.kept["condition"]]
    guessers = guess_many(study.runner, design, count_guessers(len(scores)))
    guessed = dict(zip(design.condition_names, guessers, strict=True))
    effects = estimate_contrasts(design, groups, scores, guessed)
    cells = _cell_scores(design, sample.kept, scores)

    def draw() -> list[Any]:
        from cogtransfer.study.analysis.report import cells_section, contrasts_section

        return [contrasts_section(design, effects, {"Contrast": effects}), cells_section(cells)]

    warnings = order_warnings(study.design, groups) + contrast_warnings(effects)
    tables = {"effects": effects, "scores": cells}
    findings, methods = contrast_findings(effects), {"Contrasts": CONTRASTS}
    return FamilyAnalysis(sample, findings, tables, warnings, draw, methods=methods)


def count_guessers(people: int) -> int:
    """How many random choosers to simulate in each condition, for a test of this many people."""
    return min(max(GUESSERS_A_PERSON * people, FEWEST_GUESSERS), MOST_GUESSERS)


def estimate_contrasts(
    design: Design, groups: Sequence[str], scores: Floats, guessed: Mapping[str, Floats]
) -> pl.DataFrame:
    """Orders of conditions count equally, or are pooled if some have too few people for that."""
    by_group = by_condition(design, groups, scores)
    if not design.is_within:
        return observed_contrasts(design, by_group, guessed)
    if min(map(len, by_group.values()), default=0) < FEWEST_IN_AN_ORDER:
        by_group = {design.condition_names[0]: scores}
    return observed_contrasts(with_orders(design, list(by_group)), by_group, guessed)


def contrast_findings(effects: pl.DataFrame, units: Sequence[str] = ()) -> list[str]:
    """A sentence on each contrast, with its unit if there are `units`."""
    suffixes = [f", in {unit}" for unit in units] or [""] * len(effects)
    return [
        f"{row['effect']}{suffix}: {verdict(row)}.{beside_chance(row)}"
        for row, suffix in zip(effects.rows(named=True), suffixes, strict=True)
    ]


def contrast_warnings(effects: pl.DataFrame) -> list[str]:
    return [f"{name}: {note}" for name, note in effects["effect", "note"].rows() if note]


def _measure(design: Design, data: Dataset, groups: Sequence[str]) -> Floats:
    """[person, score]. One choice shows no learning, so someone with no more has only NaN."""
    family = data.family
    measure = family.require(family.measure, "`analyze`")
    measured = {
        index: measure(design, group, family.analysis.renumber(design, data, person.episode))
        for index, (person, group) in enumerate(zip(data.people, groups, strict=True))
        if count_trials(person.episode) >= min(2, design.fewest_trials)
    }
    if not measured:
        raise InputError(f"Nobody in {data.table.source} has answered more than one trial.")
    unscored = np.full_like(next(iter(measured.values())), np.nan, np.float64)
    return np.array([measured.get(index, unscored) for index in range(len(groups))])


def _require_same_scores(study: Study) -> None:
    """`read` knows no design, so it may number cues or states otherwise than `measure` expects."""
    design, family = study.design, study.data.family
    measure, group = family.require(family.measure, "`analyze`"), design.condition_names[-1]
    example, played = example_data(family, design, PEOPLE_TRIED)
    expected = [measure(design, group, episode) for episode in played]
    if not np.allclose(_measure(design, example, [group] * len(played)), expected, equal_nan=True):
        raise InputError(
            f"The task family '{family.name}' does not support `analyze`: its measure scores a "
            "table otherwise than the trials that it came from. Its analysis needs a renumber."
        )


def _cell_scores(design: Design, people: pl.DataFrame, scores: Floats) -> pl.DataFrame:
    """Each person's score in each cell of each contrast that they have."""
    names = ["participant", "condition", "effect", "side", "cell"]
    parts = [pl.DataFrame(schema=dict.fromkeys(names, pl.String) | {"score": pl.Float64})]
    for contrast in getattr(design, "contrasts", ()):
        for side, cells in (("plus", contrast.plus), ("minus", contrast.minus)):
            for cell in cells:
                weights = design.cell_weights(contrast, cell).ravel()
                rows = people.select(
                    "participant",
                    "condition",
                    effect=pl.lit(contrast.name),
                    side=pl.lit(side),
                    cell=pl.lit(cell.title),
                    score=pl.Series(scores[:, weights != 0] @ weights[weights != 0]),
                )
                is_between = cell.condition and not design.is_within
                parts.append(rows.filter(condition=cell.condition) if is_between else rows)
    return pl.concat(parts).drop_nans("score")
