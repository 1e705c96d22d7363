"""Power against running the study again and again."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import cogtransfer
from cogtransfer.core.family import find_family
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import measure_many
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.planning.effects import contrast_scores


def scores_of(design, models, count):
    with Runner(2) as runner:
        return contrast_scores(design, measure_many(runner, [design], models, count, seed=99)[0])


def detected(first, second):
    """The share of [study, person, contrast] in which Welch's test finds the sum of two parts."""
    return (stats.ttest_ind(first, -second, axis=1, equal_var=False).pvalue < 0.05).mean(axis=0)


@pytest.mark.slow
def test_with_no_effect_power_is_the_level():
    result = cogtransfer.power("feature-transfer", "random", participants=[30, 177], level=0.1)
    assert result["power"]["low"].to_list() == pytest.approx([0.1] * 6)
    # An unresolved effect is within three standard errors of the pool's 4,000 a condition.
    shift = 3 * np.sqrt(59 / 4000)
    most = stats.norm.sf(1.645 - shift) + stats.norm.cdf(-1.645 - shift)
    assert result["power"]["power"].is_between(0.1 - 1e-9, most).sum() == 6
    assert result["sample_sizes"]["for_80"].null_count() == 3


@pytest.mark.slow
def test_no_power_is_given_beyond_what_the_pool_resolves(tmp_path):
    result = cogtransfer.power("feature-transfer", "random", participants=30_000, out=tmp_path)
    table = pl.read_csv(tmp_path / "power.csv")
    assert table["power"].null_count() == 3
    assert table["low"].to_list() == pytest.approx([0.05] * 3)
    assert table["direction"].to_list() == ["unresolved"] * 3
    assert str(result).count("no effect that the pool can tell from 0") == 3
    assert "No effect that the" in (tmp_path / "figures/power.svg").read_text(encoding="utf-8")


def test_an_effect_opposite_to_its_name_is_flagged():
    fields = cogtransfer.load_design("joint-structure").model_dump(exclude_unset=True)
    named = fields["contrasts"][0]  # repeat>switch, published as +0.194 for the joint agent
    swapped = {"name": "switch>repeat", "plus": named["minus"], "minus": named["plus"]}
    design = GridDesign.model_validate(fields | {"contrasts": [named, swapped]})
    result = cogtransfer.power(design, "joint", participants=40, pool=100)
    assert ["the opposite" in line for line in result.findings[:2]] == [False, True]
    for table in result.tables.values():
        assert table["direction"].to_list() == ["as named", "opposite"]


@pytest.mark.slow
def test_power_at_the_papers_sample_agrees_with_direct_repetition():
    design = cogtransfer.load_design("joint-structure")
    models = [find_family("gridworld").named_models[name] for name in ("joint", "flat")]
    ours = cogtransfer.power(design, models, participants=129)["power"]
    studies = 150
    for model, (repeat, switch) in zip(
        models, scores_of(design, models, 80 * studies), strict=True
    ):
        direct = detected(repeat.reshape(studies, 80, -1), switch.reshape(studies, 80, -1)[:, :49])
        of_model = ours.filter(model=model.name)
        slack = 2.5 * np.sqrt(direct * (1 - direct) / studies) + 0.01
        assert (of_model["low"].to_numpy() - slack <= direct).all()
        assert (direct <= of_model["high"].to_numpy() + slack).all()
    assert 0.2 < ours.filter(model="joint", contrast="A>B")["power"][0] < 0.8  # so the test bites


@pytest.mark.slow
def test_inattentive_people_cost_power_as_they_do_in_repetition():
    design, family = cogtransfer.load_design("feature-transfer"), find_family("bandit")
    ours = cogtransfer.power(design, "frl", participants=45, inattentive=0.4, pool=2000)
    keen, idle = scores_of(
        design, [family.named_models[name] for name in ("frl", "random")], 15 * 300
    )
    mixed = np.where(np.random.default_rng(0).random((3, 15 * 300, 1)) < 0.4, idle, keen)
    direct = detected(*mixed[:2, :, :1].reshape(2, 300, 15, 1))[0]
    low, high = ours["power"]["low", "high"].row(0)
    slack = 2.5 * np.sqrt(direct * (1 - direct) / 300)
    assert low - slack <= direct <= high + slack
    attentive = cogtransfer.power(design, "frl", participants=45, pool=2000)
    assert attentive["sample_sizes"]["for_80"][0] < ours["sample_sizes"]["for_80"][0]


def test_the_smallest_sample_is_the_first_to_reach_the_power():
    needed = cogtransfer.power("feature-transfer", "frl", pool=300)["sample_sizes"]["for_95"][0]
    table = cogtransfer.power(
        "feature-transfer", "frl", pool=300, participants=[needed - 1, needed]
    )
    assert table["power"]["power"][0] < 0.95 <= table["power"]["power"][1]


def test_a_contrast_against_a_value_is_worded_by_its_side_of_that_value(tmp_path):
    fields = cogtransfer.load_design("reversal").model_dump(exclude_unset=True)
    contrasts = [
        {"name": name, "scale": "accuracy", "plus": [{}], "against": value}
        for name, value in (("low", 0.25), ("high", 0.5), ("chance", 1 / 3))
    ]
    result = cogtransfer.power(fields | {"contrasts": contrasts}, "random", pool=200, out=tmp_path)
    table = result["sample_sizes"]
    error = np.sqrt(2 / 9 / 180 / 400)  # 400 people guess among three options about 180 times
    assert (table["against"] + table["effect"]).to_list() == pytest.approx(
        [1 / 3] * 3, abs=3 * error
    )
    assert table["direction"].to_list() == ["above", "below", "unresolved"]
    for line, words in zip(
        result.findings, ["above 0.25", "below 0.5", "cannot tell from 0.33"], strict=False
    ):
        assert words in line
        assert "(0.33" in line
    assert "high, against 0.5" in (tmp_path / "figures/power.svg").read_text(encoding="utf-8")
