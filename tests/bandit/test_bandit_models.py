"""Each model against a case worked by hand, or against another library."""

import math
from pathlib import Path

import numpy as np
import polars as pl
import pyactup
import pytest
from scipy.special import softmax

import cogtransfer
from cogtransfer.bandit.family import FAMILY

WANG_SOLTANI = f"{Path(__file__).parents[2] / 'docs/examples/wang_soltani.py'}:model"


def trials(*rows):
    """Rows of (block, stage, "shape color" of each of two options, choice, reward)."""
    columns = ["block", "stage", "option1_shape", "option1_color", "option2_shape", "option2_color"]
    cells = [
        (block, stage, *[*one.split(), None][:2], *[*other.split(), None][:2], choice, reward)
        for block, stage, one, other, choice, reward in rows
    ]
    table = pl.DataFrame(cells, [*columns, "choice", "reward"], orient="row")
    return table.with_row_index("trial", 1).with_columns(participant=pl.lit("p"))


def replayed(table, model, **settings):
    return cogtransfer.replay(table, model, set=settings).table


def values(table, row):
    return table.select("value_1", "value_2").row(row)


SQUARE_THEN_CIRCLE = [(1, 1, "square", "circle", 1, 6.0), (1, 1, "square", "circle", 2, 2.0)]
COLOURED = ("square red", "circle blue")


def test_random_is_uniform():
    assert replayed(trials(*SQUARE_THEN_CIRCLE), "random")["p_choice"].to_list() == [0.5, 0.5]


def test_frl_by_hand():
    table = trials(
        *SQUARE_THEN_CIRCLE, *[(1, 2, *COLOURED, 1, 4.0)] * 2, (2, 1, "square", "circle", 1, 0.0)
    )
    result = replayed(table, "frl", learning_rate=0.5, decay=0.2, inverse_temperature=2, lapse=0.1)
    assert values(result, 1) == pytest.approx((3, 0))
    assert values(result, 2) == pytest.approx((2.4, 1))
    # The error is 4 − 2.4, and both square and red gain half of it.
    assert values(result, 3) == pytest.approx((3.2 + 0.8, 0.8))
    assert values(result, 4) == (0, 0)
    assert result["p_choice"][2] == pytest.approx(0.9 / (1 + math.exp(-2 * 1.4)) + 0.05)


def test_a_missed_trial_is_skipped_whole():
    rows = [*SQUARE_THEN_CIRCLE, (1, 2, *COLOURED, 1, 4.0), (2, 1, "square", "circle", 1, 5.0)]
    missed = (1, 2, *COLOURED, None, None)
    for name in FAMILY.named_models:
        whole = replayed(trials(*rows), name)["p_choice"].to_list()
        gappy = replayed(trials(*rows[:2], missed, rows[2], missed, rows[3]), name)["p_choice"]
        assert gappy.to_list() == [*whole[:2], None, whole[2], None, whole[3]]


def test_cucb_by_hand():
    block = [
        *SQUARE_THEN_CIRCLE,
        (1, 2, *COLOURED, 1, 3.0),
        (1, 2, *COLOURED, 2, 5.0),
    ]
    again = [(2, *row[1:]) for row in block]
    result = replayed(trials(*block, *again), "cucb", exploration_bonus=1)
    assert values(result, 1) == pytest.approx((math.sqrt(math.log(2) / 2), math.sqrt(math.log(2))))
    assert values(result, 2) == (0, 0)  # nothing is known yet of how shapes carry
    # Effects were +1 and −1, and rewards then 3 and 5: a slope of −1. So the next block starts
    # with square at −(6 − 4) / 2, and the value is the mean over two dimensions.
    assert result["carry_shape"][6] == -1
    assert values(result, 6) == pytest.approx((-0.5, 0.5))


CC_RL = {"learning_rate": 0.5, "decay": 0.2, "causal_rate": 0.5}
REVERSED = [*SQUARE_THEN_CIRCLE, (1, 2, *COLOURED, 2, 6.0), (1, 2, *COLOURED, 1, 2.0)]
PROBE = (1, 2, *COLOURED, 1, 0.0)


def test_cc_rl_by_hand():
    result = replayed(trials(*REVERSED, PROBE), "cc-rl", **CC_RL)
    assert values(result, 2) == pytest.approx((0.8 * 3 / 2, 1 / 2))
    # Outcomes span 4, and m is ±(6 − 2) / 2. On trial 3, circle has m = −2, and c = 0.
    circle = 1 + 0.5 * -2 * (0 + 2) / (16 + 4)
    # On trial 4, square has m = 2 and red has none, and c = −2.
    square = 1 + 0.5 * 2 * (-2 - 2) / (16 + 4)
    assert result["link_shape"][3:].to_list() == pytest.approx(
        [(1 + circle) / 2, (square + circle) / 2]
    )
    q_square, q_circle = 1.92 + 0.5 * (square * 2 - 1.92), 0.8 * (1 + 0.5 * (circle * 6 - 1))
    assert values(result, 4) == pytest.approx(
        ((square * q_square + 1) / 2, (circle * q_circle + 2.4) / 2)
    )


def test_step_and_signs_by_hand():
    table = trials(*[(1, 1, "square", "circle", 1, reward) for reward in (6.0, 2.0, 0.0)])
    # Φ̄ is 6 and then 4. Q is Φ × 6 / 2 after one trial.
    result = replayed(table, "cc-rl-step", **CC_RL | {"causal_rate": 0.25})
    assert result["value_1"].to_list() == pytest.approx([0, 3, 0.5 * (3 + 0.5 * (0.5 * 2 - 3))])
    result = replayed(table, "cc-rl-signs", **CC_RL)
    assert result["value_1"].to_list() == pytest.approx([0, 6 * 18, 3 * (18 + 0.5 * (3 * 2 - 18))])


@pytest.mark.parametrize("name", ["cc-rl", "cc-rl-step", "cc-rl-centred", "cc-ibl"])
def test_a_causal_rate_of_0_leaves_the_links_alone(name):
    table = cogtransfer.simulate("feature-transfer", "frl", participants=1).table
    assert (replayed(table, name, causal_rate=0).select("^link_.*$").to_numpy() == 1).all()


@pytest.mark.parametrize(
    ("name", "second"), [("frl", (6, 4.8)), ("ibl", (6, 6)), ("cc-rl", (6, 4.8))]
)
def test_values_can_start_at_the_first_outcome(name, second):
    table = trials(*SQUARE_THEN_CIRCLE, *[(2, 1, "square", "circle", 1, 1.0)] * 2)
    result = replayed(
        table, name, start_at_first_outcome=1, **{} if name == "ibl" else {"decay": 0.2}
    )
    assert values(result, 1) == pytest.approx(second)
    assert values(result, 3)[0] == pytest.approx(1, abs=1e-9)


def test_the_centred_reading_by_hand():
    result = replayed(trials(*REVERSED, PROBE), "cc-rl-centred", **CC_RL)
    assert values(result, 2) == pytest.approx((0, -1 / 2))  # Q[circle] = 0.5 × (2 − 4)
    # m is ±(6 − 2) / 2. Trial 3: c = 0, so Φ = 1 + 0.5 × −2 × (0 + 2) / 5 = 0.6.
    assert result["link_shape"][3] == pytest.approx(0.6)
    # Trial 4: c = −2, so Φ = 0.6 + 0.5 × 2 × (−2 − 1.2) / 5 = −0.04.
    assert result["link_shape"][4] == pytest.approx(-0.04)
    square, red, circle = 0.5 * -0.04 * -2, 0.5 * -2, -0.5 * 0.8
    assert values(result, 4) == pytest.approx(((-0.04 * square + red) / 2, -0.04 * circle / 2))


@pytest.mark.parametrize(("keep", "link"), [(0, 0.0), (1, -0.04)])
def test_a_reversed_link_is_pruned_unless_kept(keep, link):
    table = trials(*REVERSED, *[(2, *row[1:]) for row in REVERSED])
    result = replayed(table, "cc-rl-centred", **CC_RL, keep_reversed_links=keep)
    assert result["link_shape"][6] == pytest.approx(link)
    assert (result["link_shape"][7] == 0) == (not keep)


def test_links_learn_in_data_of_one_stage():
    table = cogtransfer.simulate("dimensions", "frl", participants=1).table
    assert replayed(table, "cc-rl")["link_color"].n_unique() > 10


def test_ablations_by_hand():
    table = trials(*REVERSED, PROBE)
    result = replayed(table, "cc-rl-no-causality", learning_rate=0.5, decay=0.2)
    assert values(result, 4) == pytest.approx(((1.96 + 1) / 2, (2.8 + 2.4) / 2))
    result = replayed(table, "cc-rl-no-forgetting", learning_rate=0.5, causal_rate=0.5)
    assert values(result, 4)[1] == pytest.approx((0.9 * (1 + 0.5 * (0.9 * 6 - 1)) + 3) / 2)
    result = replayed(table, "cc-rl-no-composition", **CC_RL)
    assert values(result, 2) == (0, 0)  # a blue circle is nothing like a circle
    assert values(result, 4) == pytest.approx((0.5 * 2, 0.8 * 3))


def test_the_printed_equations_diverge():
    """Eqs. 5 and 6 as printed, with a constant outcome that both should approach."""
    q, link, mean, outcome, rate = 0.0, 1.0, 1.0, 5.0, 0.3
    assert mean + 0.5 + 0 * (mean + 0.5 - outcome) != link  # at ω = 0, Φ jumps to the mean
    assert abs(mean + rate * (mean - outcome) - outcome) > abs(mean - outcome)
    for _ in range(45):
        q += rate * (q - link * outcome)
    assert q < -1e5
    table = trials(*[(1, 1, "square", "circle", 1 + row % 2, 5.0 * (row % 2)) for row in range(45)])
    assert replayed(table, "cc-rl", learning_rate=rate)["value_2"].abs().max() < 5


def test_c_ibl_and_cc_ibl_by_hand():
    # With d = 0 and τ = 1, an instance weighs 1 if it matches and 1/e if not. The prior weighs 1.
    settings = {"memory_decay": 0, "activation_noise": 0.5**0.5}
    e, table = math.exp(-1), trials(*REVERSED)
    square, circle = (6 + 8 * e) / (2 + 2 * e), (8 + 6 * e) / (3 + e)
    red, blue = 6 * e / (1 + e), 6 / 2
    result = replayed(table, "c-ibl", **settings)
    assert values(result, 3) == pytest.approx(((square + red) / 2, (circle + blue) / 2))
    result = replayed(table, "cc-ibl", **settings, causal_rate=0.5)
    assert values(result, 3) == pytest.approx(((square + red) / 2, (0.9 * circle + blue) / 2))


def blended_by_pyactup(table, decay, noise, penalty, prior, keep):
    """An option is one attribute, whose similarity is the share of shared dimensions that match."""

    def similarity(one, other):
        both = [(a, b) for a, b in zip(one, other, strict=True) if a and b]
        return np.mean([a == b for a, b in both]) if both else 1

    block = None
    for row in table.iter_rows(named=True):
        if block is None or (row["block"] != block and not keep):
            memory = pyactup.Memory(
                noise=0, decay=decay, temperature=2**0.5 * noise, threshold=None
            )
            memory.similarity(["option"], similarity)
            memory.learn({"option": (None,) * 3, "outcome": prior})
            memory.advance()
        block = row["block"]
        options = [
            tuple(row[f"option{k}_{d}"] for d in ("shape", "color", "texture")) for k in "123"
        ]
        memory.mismatch = penalty * sum(map(bool, options[0]))
        yield [memory.blend("outcome", {"option": option}) for option in options]
        memory.learn({"option": options[row["choice"] - 1], "outcome": row["reward"]})
        memory.advance()


@pytest.mark.parametrize("design", ["feature-transfer", "dimensions"])
@pytest.mark.parametrize(
    "case", [(0.5, 0.25, 1, 0, 0), (1.3, 0.6, 2.5, 7, 1), (3, 0.05, 0.3, -1, 1)]
)
def test_ibl_agrees_with_pyactup(design, case):
    table = cogtransfer.simulate(design, "frl", participants=1).table.head(100)
    names = ["memory_decay", "activation_noise", "mismatch_penalty", "initial_value", "keep_memory"]
    ours = replayed(table, "ibl", **dict(zip(names, case, strict=True)))
    theirs = np.array(list(blended_by_pyactup(table, *case)))
    assert np.abs(ours.select("^value_.$").to_numpy() - theirs).max() < 1e-9
    expected = softmax(4 * theirs, axis=1)[np.arange(100), table["choice"] - 1]
    assert np.abs(ours["p_choice"].to_numpy() - expected).max() < 1e-9


@pytest.mark.parametrize("name", FAMILY.named_models)
def test_the_contract_holds(name):
    assert cogtransfer.check(name).findings == [f"{name} keeps the contract."]


@pytest.mark.parametrize("scale", [1e-90, 1e98])
def test_probabilities_are_valid_at_any_reward_scale(scale):
    table = cogtransfer.simulate("feature-transfer", "frl", participants=1).table
    table = table.with_columns(
        block=1, trial=pl.int_range(pl.len()), reward=pl.col("reward") * scale
    )
    table = table.with_columns(participant=pl.lit("p"), condition=None)
    for extreme in (0, 1):
        for model in FAMILY.named_models.values():
            corner = {each.name: each.bounds[extreme] for each in model.free}
            assert replayed(table, model, **corner)["p_choice"].is_between(0, 1 + 1e-12).all()


def test_niv_likelihood(shared_data):
    settings = {"learning_rate": 0.122, "decay": 0.466, "inverse_temperature": 10.33}
    p_choice = replayed(shared_data / "human/niv2015.csv", "frl", **settings)["p_choice"]
    assert (p_choice.count(), p_choice.null_count()) == (17_258, 342)
    assert p_choice.log().sum() == pytest.approx(-11466.6027, abs=1e-4)


@pytest.mark.slow
def test_wang_and_soltanis_likelihoods(shared_data):
    theirs = pl.read_csv(shared_data / "human/wang-soltani2025-fits.csv")
    data = shared_data / "human/wang-soltani2025.csv"
    table = cogtransfer.replay(data, WANG_SOLTANI, parameters=theirs).table
    ours = (
        table.group_by("participant")
        .agg(-pl.col("p_choice").log().sum())
        .join(theirs, "participant")
    )
    assert len(ours) == 92
    assert (ours["p_choice"] - ours["nll"]).abs().max() < 1e-6


def test_a_setting_never_undoes_an_ablation():
    table = trials(*REVERSED, PROBE)
    both = replayed(table, ["cc-rl", "cc-rl-no-forgetting"], decay=0.5)
    expected = replayed(table, "cc-rl-no-forgetting")["p_choice"]
    assert both["p_choice"][5:].equals(expected)
    assert not both["p_choice"][:5].equals(expected)
    with pytest.raises(cogtransfer.InputError, match="decay is 0 by definition"):
        replayed(table, "cc-rl-no-forgetting", decay=0.5)


def test_softmax_takes_a_negative_temperature():
    cogtransfer.softmax(chances := np.array([0.0, 100.0]), -10)
    assert chances.tolist() == [1, 0]
