"""Who and what `analyze` counts: each session by itself, and nobody who left at once."""

import polars as pl
import pytest
from analysis.planting import QUICK, plant

import cogtransfer

LATER = {"based_on": "reversal", "experiment": {"later_sessions": [{}]}}
WITHIN = {
    "family": "bandit",
    "options": 2,
    "blocks": 1,
    "stages": [{"trials": 12}],
    "within": True,
    "conditions": {"a": {}, "b": {}, "c": {}},
    "orders": [["a", "b", "c"], ["b", "a", "c"]],
    "contrasts": [{"name": "a>b", "plus": [{"condition": "a"}], "minus": [{"condition": "b"}]}],
}


def played(design, seed=0):
    return cogtransfer.simulate(design, "delta", participants=4, seed=seed, jobs=1).table


@pytest.mark.slow
@pytest.mark.parametrize("design", ["reversal", LATER])
@pytest.mark.parametrize("names", [("baseline", "retest"), ("pre", "post")])
def test_each_session_is_analyzed_by_itself_in_the_order_played(design, names):
    first, second = played(design), played(design, seed=1)
    first = first.remove(participant=first["participant"][0], block=3)  # cut short
    parts = dict(zip(names, (first, second), strict=True))
    table = pl.concat(part.with_columns(session=pl.lit(name)) for name, part in parts.items())
    result = cogtransfer.analyze(table, design)
    assert result["effects"]["session"].unique(maintain_order=True).to_list() == [*names]
    for name, part in parts.items():
        alone = cogtransfer.analyze(part, design)
        for kind in ("effects", "metrics", "participants"):
            assert result[kind].filter(session=name).drop("session").equals(alone[kind])


@pytest.mark.slow
def test_sessions_named_by_date_are_numbered_and_an_empty_one_is_skipped(tmp_path):
    day = pl.format("{} {}", pl.col("participant").rle_id(), "visit")
    parts = [played("reversal"), played("reversal", seed=1), played("reversal").head(1)]
    table = pl.concat(
        part.with_columns(visit=visit).with_columns(session=day) for visit, part in enumerate(parts)
    )
    result = cogtransfer.analyze(table, "reversal", exclude=True, out=tmp_path)
    assert set(result["effects"]["session"]) == {"1", "2"}
    assert "Session 3 was not analyzed" in str(result)
    assert "Session 2: Contrasts" in result.path.read_text("utf-8")


def verdicts(result):
    counts = ("participants in", "Participants:", "exclusion", "Reaction time", "stopped within")
    return [line for line in result.findings if not any(words in line for words in counts)]


@pytest.mark.slow
@pytest.mark.parametrize("design", ["reversal", "dimension-shift", "range-adaptation", WITHIN])
def test_a_one_trial_dropout_changes_no_verdict_and_is_not_counted(design):
    table = played(design)
    whole, count = cogtransfer.analyze(table, design), table["participant"].n_unique()
    for name in ("0", "zz"):
        dropout = table.head(1).with_columns(participant=pl.lit(name))
        if design is WITHIN:  # an order that the design lacks
            dropout = dropout.with_columns(condition=pl.lit("c"))
        result = cogtransfer.analyze(pl.concat([dropout, table]), design)
        assert verdicts(result) == verdicts(whole)
        assert result["effects"].equals(whole["effects"]) and result["tests"].equals(whole["tests"])
        assert f"{count + 1} with choices, {count} finished the task, {count} analyzed" in str(
            result
        )
        assert result["exclusions"]["participant", "dropped"].rows() == [(name, True)]


def test_a_one_trial_dropout_changes_nothing_in_a_grid_world():
    design = cogtransfer.load_design({"based_on": "joint-structure", "contrasts": []})
    table = plant(design, 6, lambda row: 1)
    dropout = table.head(1).with_columns(participant=pl.lit("0"))
    whole, result = (
        cogtransfer.analyze(choices, design, learning=False, **QUICK)
        for choices in (table, pl.concat([dropout, table]))
    )
    for name in ("accuracy", "training", "first_goals", "exclusion_tests"):
        assert result[name].equals(whole[name])
    assert result["participants"].filter("dropped")["participant"].to_list() == ["0"]
