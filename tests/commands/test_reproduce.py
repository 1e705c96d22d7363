"""Both reproductions. The benchmarks run them at full size, on several seeds."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats

import cogtransfer
from cogtransfer.bandit.family import FAMILY
from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.means import highest_density
from cogtransfer.papers.generalization.published import AGENT_CONTRASTS
from cogtransfer.papers.transfer import readings as transfer_readings
from cogtransfer.papers.transfer import tuning as transfer_tuning
from cogtransfer.papers.transfer.claims import judge
from cogtransfer.papers.transfer.report import KEY, readings_figure


@pytest.mark.slow
def test_generalization_matches_the_paper(tmp_path):
    result = cogtransfer.reproduce("generalization", participants=1000, out=tmp_path)
    table = pl.read_csv(tmp_path / "contrasts.csv")
    assert table.columns[:7] == ["design", "model", "contrast", "mean", "low", "high", "published"]
    ours, controls = table.drop_nulls("published"), table.filter(pl.col("published").is_null())
    assert (len(ours), len(controls)) == (24, 24)
    assert ours["mean"].is_between(ours["published_low"], ours["published_high"]).all()
    # A published interval is for batches of at most 115 agents, from a pool of 2,500.
    batch_sd = (ours["published_high"] - ours["published_low"]) / 3.92
    errors = (ours["mean"] - ours["published"]) / (batch_sd * np.sqrt(115 / 1000 + 115 / 2500))
    assert (errors**2).sum() < stats.chi2.ppf(0.999, 24)
    assert ((controls["low"] < 0) & (controls["high"] > 0)).all()
    assert ["1,000 agents in place of 2,500" in warning for warning in result.warnings] == [True]
    assert "(24 of 24 intervals include 0" in result.details[0]
    assert len(list(tmp_path.glob("figures/*.svg"))) == 22
    assert result["claims"].tail(3)["holds"].all()  # of the first trials of Experiment 3
    cosines = {(design, model): mean for design, model, mean, *_ in result["similarity"].rows()}
    # Between the published means, (0.41, 0.005) and (0.002, 0.183), the cosine is 0.02.
    assert cosines["joint-structure", "independent"] == pytest.approx(0.02, abs=0.08)
    assert cosines["joint-structure", "joint"] > 0.9
    assert cosines["independent-structure", "joint"] < 0
    agents = cogtransfer.simulate("ambiguous-structure", "joint", participants=1000).table
    firsts = (
        agents.filter(stage="test").drop_nulls("goal").group_by("participant", "context").first()
    )
    expected = dict(firsts.group_by("context").agg(pl.mean("reward")).rows())
    reached = result["first_goals"].filter("pays", design="ambiguous-structure", model="joint")
    assert dict(reached["context", "mean"].rows()) == pytest.approx(expected, abs=0.01)


def test_the_published_values_are_the_papers(shared_data):
    for design, model, contrast, *numbers in pl.read_csv(
        shared_data / "published-contrasts.csv"
    ).rows():
        assert AGENT_CONTRASTS[design][contrast][model] == tuple(numbers)


def test_the_highest_density_interval_is_the_narrowest():
    assert highest_density(np.array([0, 10, 11, 12, 50.0]), mass=0.6) == (10, 12)


@pytest.mark.parametrize(
    ("rise", "noise", "verdicts"),
    [
        (0, 0.01, "holds fails holds fails holds"),
        (1, 0.1, "fails fails fails holds holds"),
        (0, 100, "unsettled unsettled unsettled unsettled unsettled"),
    ],
)
def test_claims_hold_or_fail_on_planted_curves(rise, noise, verdicts):
    scores = np.random.default_rng(0).normal(0, noise, (3, 50, 3, 6, 3, 3))
    scores -= scores.mean(axis=1, keepdims=True)
    scores += np.array([2, 1, 0]).reshape(3, 1, 1, 1, 1, 1) * np.array([3, 2, 1]) / 10
    scores += rise * np.arange(6).reshape(6, 1, 1) - 0.06 * (np.arange(6) > 0).reshape(6, 1, 1)
    judged = [row for model in transfer_readings.MODELS for row in judge(model, scores, seed=0)]
    assert [test.verdict for _, scale, test in judged if scale == "gain"] == verdicts.split()


def test_the_headline_and_the_questions_follow_the_verdicts():
    usual = dict.fromkeys(transfer_readings.QUESTIONS, "usual")
    verdicts = ["holds holds", "holds unsettled", "fails holds", "fails unsettled", "fails fails"]
    readings = pl.DataFrame(
        usual
        | {"claim": claim, "scale": scale, "bonuses": bonuses, "verdict": verdict}
        | {"parameters": "tuned"}
        for claim, pair in enumerate(verdicts, 1)
        for bonuses, verdict in zip(("sum", "mean"), pair.split(), strict=True)
        for scale in ("adjusted", "gain")
    )
    readings = pl.concat(
        [readings, readings.with_columns(parameters=pl.lit("priors"), verdict=pl.lit("fails"))]
    )
    assert (
        "priors. Robust: none. Depend on the reading: none"
        in transfer_readings.headline(readings)[2]
    )
    assert transfer_readings.headline(readings)[0].endswith(
        "Robust: claim 1 (2 of 2 readings). Depend on the reading: claim 2 (1 of 2 readings), "
        "claim 3 (1 of 2 readings). Never hold: claim 4 (0 of 2 readings), claim 5 (0 of 2 "
        "readings)."
    )
    decided = transfer_readings.questions(readings).filter(pl.col("claims_it_can_decide") != "none")
    assert decided["column", "claims_it_can_decide"].rows() == [("bonuses", "3")]


def test_the_figure_marks_each_verdict_under_its_own_labels():
    usual = dict.fromkeys(transfer_readings.SWITCHES, 0) | {"model": "cc-rl-centred"}
    centred = FAMILY.named_models["cc-rl-centred"]
    defaults = {
        parameter.name: int(parameter.default)
        for parameter in centred.parameters
        if parameter.whole
    }
    failing = (3, defaults, "once", "sum", "gain")
    readings = pl.DataFrame(
        usual
        | switches
        | {"claim": claim, "draw_targets": targets, "bonuses": bonuses, "scale": scale}
        | {"verdict": "fails" if (claim, switches, targets, bonuses, scale) == failing else "holds"}
        | {"share_learned": 1.0}
        for claim, switches, targets, bonuses, scale in product(
            range(1, 6), ({}, defaults), *transfer_readings.FIELDS.values(), ("adjusted", "gain")
        )
    )
    (panel,) = (axes for axes in readings_figure(readings).axes if "3" in axes.get_title("left"))
    ((x, y),) = next(line for line in panel.lines if line.get_label() == "fails").get_xydata()
    (scales,) = panel.child_axes

    def label_nearest(place, labels, axis):
        return min(labels, key=lambda label: abs(label.get_position()[axis] - place)).get_text()

    assert label_nearest(x, panel.get_xticklabels(), 0) == "once, sum"
    assert label_nearest(x, scales.get_xticklabels(), 0) == "gain over chance"
    assert f"is the row {label_nearest(y, panel.get_yticklabels(), 1)}\n" in KEY


def test_every_switch_of_the_papers_models_is_a_reading():
    names = [name for names in transfer_readings.MODELS.values() for name in names]
    parameters = [parameter for name in names for parameter in FAMILY.named_models[name].parameters]
    switches = {parameter.name for parameter in parameters if parameter.whole}
    assert switches == set(transfer_readings.SWITCHES)
    assert switches < set(transfer_readings.QUESTIONS)


@pytest.mark.parametrize(
    ("bonuses", "positive", "null"), [("sum", 65 / 9, 9), ("mean", 143 / 27, 6)]
)
def test_adjusted_reward_puts_a_perfect_chooser_higher_in_null_transfer(bonuses, positive, null):
    """The best of three options holds 4/3 of two targets on average, and 17/9 of three."""
    design = cogtransfer.load_design("feature-transfer").model_copy(update={"bonuses": bonuses})
    for condition, expected in (("positive-transfer", positive), ("null-transfer", null)):
        deals, factors = [design.draw(condition, seed) for seed in range(50)], design.adjustments
        best = [deal.expected.max(axis=1) * factors[condition][deal.stage] for deal in deals]
        assert np.mean(best, where=deals[0].stage > 0) == pytest.approx(expected, abs=0.04)


def perfect_gain():
    """In stages 2 and 3, over every way to deal the targets to three options."""
    return np.mean(
        [
            np.mean(
                [
                    (pays := np.bincount(holders, [2, *[2 * carry] * old], 3)).max() - pays.mean()
                    for holders in product(range(3), repeat=1 + old)
                ]
            )
            for carry, old in product((1, 0, -1), (1, 2))
        ]
    )


@pytest.mark.slow
def test_tuning_finds_more_reward_than_any_step_away_from_it():
    design, model = cogtransfer.load_design("feature-transfer"), FAMILY.named_models["frl"]
    (chosen,) = transfer_tuning.tune(design, [model], seed=0)
    assert chosen.keys() == {parameter.name for parameter in model.free} > {"neutral_reward"}
    agents = transfer_tuning.draw_agents(design, range(100), seed=1)
    best = transfer_tuning.mean_reward(model, chosen, agents)
    for name, factor in product(("learning_rate", "neutral_reward"), (0.5, 2)):
        moved = chosen | {name: factor * chosen[name]}
        assert transfer_tuning.mean_reward(model, moved, agents) < best
    table = cogtransfer.simulate(design, "frl", participants=100, set=chosen).table
    assert table["reward"].mean() == pytest.approx(best, abs=0.04)


def test_transfer_says_whose_choices_it_predicts(tmp_path):
    result = cogtransfer.reproduce("transfer", participants=3, out=tmp_path)
    assert pl.read_csv(tmp_path / "claims.csv").columns[:3] == ["claim", "holds", "evidence"]
    assert len(result["claims"]) == 5
    readings = result["readings"].filter(scale="gain")
    assert readings["claim", "parameters"].rows() == [*product(range(1, 6), ("tuned", "priors"))]
    tuned, drawn = readings.filter(claim=4).rows(named=True)
    assert tuned["evidence"] == result["claims"]["evidence_over_chance"][3]
    assert drawn["evidence"] == result["claims"]["evidence_over_chance_from_priors"][3]
    later = result["performance"].filter(pl.col("stage") != "1", model="cc-rl", metric="episodic")
    assert tuned["share_learned"] == pytest.approx(later["gain"].mean() / perfect_gain(), rel=0.03)
    assert readings.filter(parameters="tuned")["share_learned"].min() > 0.3
    (barely,) = (warning for warning in result.warnings if "barely learn" in warning)
    assert barely.startswith("With parameters drawn from the priors")
    # The listed parameters are all that it takes to simulate the same agents.
    chosen = {
        parameter.name: tuned[parameter.name] for parameter in FAMILY.named_models["cc-rl"].free
    }
    again = cogtransfer.simulate("feature-transfer", "cc-rl", participants=3, set=chosen).table
    gains = again.filter(pl.col("stage") != "1").select(
        pl.col("expected_reward") - pl.col("chance_reward")
    )
    assert gains.mean().item() == pytest.approx(tuned["gain"])
    assert len(result["heldout"]) == 9 * 9 * 3
    assert result["anova"]["comparison"].n_unique() == 3
    assert result["anova"].filter(effect="condition")["df"].to_list() == [2, 2, 2]
    assert "no evidence about real people" in result.path.read_text(encoding="utf-8")
    assert "With 3 agents in place of 2,000" in str(result)
    assert "fails" not in str(result)  # three agents can refute nothing
    by_person = result["heldout"].pivot(
        "model", index="participant", values="heldout_accuracy", aggregate_function="mean"
    )
    first, second, *_ = sorted(by_person.drop("participant"), key=lambda column: -column.mean())
    low, high = stats.ttest_rel(first, second).confidence_interval()
    assert f"[{low:+.3f}, {high:+.3f}] against {second.name}" in result.findings[-1]
    assert ("best predicts" in result.headlines[-1]) == (low > 0)
    assert len(result.headlines) == 3 and "3 agents were simulated" in result.methods


@pytest.mark.slow
def test_all_readings_are_tested_on_request(tmp_path, monkeypatch):
    for name, size in {"ROUNDS": 1, "CANDIDATES": 8, "KEPT": 7, "AGENTS": 1}.items():
        monkeypatch.setattr(transfer_tuning, name, size)
    people = cogtransfer.simulate("feature-transfer", "random", participants=1).table
    result = cogtransfer.reproduce(
        "transfer", participants=3, data=people, all_readings=True, out=tmp_path
    )
    readings = result["readings"].filter(scale="gain", parameters="tuned")
    # Four tasks, by two first values (× two memories for IBL), or by four rules × two prunings ×
    # two kinds of link × three outcomes.
    counts = readings["claim"].value_counts().sort("claim")["count"]
    assert counts.to_list() == [8, 4, 16, 192, 192]
    assert not readings.select("claim", *transfer_readings.QUESTIONS).is_duplicated().any()
    assert len(result["readings"]) == 4 * len(readings)
    assert len(list(tmp_path.glob("figures/malloy-readings*.svg"))) == 2
    design = cogtransfer.load_design("feature-transfer")
    with Runner() as runner:
        usual = transfer_readings.readings_table(design, False, 3, 0, runner)
    assert transfer_readings.usual_reading(result["readings"]).equals(usual)
    assert "the 3 participants of" in result.headlines[-1]
    assert "No model clearly predicts held-out stages better than chance" in result.headlines[-1]
