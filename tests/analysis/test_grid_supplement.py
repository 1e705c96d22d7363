"""Franklin & Frank's supplement, against SciPy and cases worked by hand. All data are simulated."""

import numpy as np
import polars as pl
import pytest
from analysis.planting import QUICK, by_name, covers, plant
from scipy import stats

import cogtransfer


def short(name, **trials):
    """A built-in design with few trials and no contrasts, so that nothing needs sampling."""
    contexts = cogtransfer.load_design(name).contexts
    parts = [
        {"stage": stage, "trials": {each: trials[stage] for each in contexts if stage in each}}
        for stage in ("train", "test")
    ]
    parts[0]["trials"]["train-1"] = 2 * trials["train"]
    return cogtransfer.load_design(
        {"based_on": name, "parts": parts, "contrasts": [], "derived": {}}
    )


DESIGN = short("ambiguous-structure", train=4, test=1)
PLAIN = {"learning": False, "similarity": False, "jobs": 1}


@pytest.fixture(scope="module")
def choices():
    return pl.concat(
        [
            plant(DESIGN, 12, lambda row: 4, spread=0, prefix="good"),
            plant(DESIGN, 6, lambda row: -0.7, spread=0, prefix="guesser"),
        ]
    )


@pytest.fixture(scope="module")
def people(choices):
    """In another order than the choices. good0 and guesser0 took notes, and good1 did not say."""
    random, names = np.random.default_rng(0), choices["participant"].unique().sort()
    notes = {"good0": "Yes", "guesser0": " yes", "good1": None}
    return pl.DataFrame(
        {
            "participant": names,
            "took_notes": [notes.get(name, "No") for name in names],
            "difficulty": random.integers(1, 6, len(names)),
            "instructions_ms": random.integers(5_000, 90_000, len(names)),
        }
    ).reverse()


def test_the_marked_are_compared_with_the_rest_by_welchs_test(choices, people, tmp_path):
    words = ["Very easy", "Easy", "Neither", "Difficult", "Very difficult"]
    worded = people.with_columns(pl.col("difficulty").replace_strict(range(1, 6), words))
    result = cogtransfer.analyze(
        choices, DESIGN, people=worded, mark_notes=True, exclude=True, out=tmp_path, **PLAIN
    )
    reasons = dict(result["exclusions"]["participant", "reason"].rows())
    guessers = {f"guesser{number}": "in a cluster near chance" for number in range(1, 6)}
    assert reasons == guessers | dict.fromkeys(["good0", "guesser0"], "took notes")
    assert result["accuracy"]["participants"].to_list() == [11, 11]
    assert "2 of 18 participants took notes, and there is no answer from 1" in str(result)
    tests = by_name(result["exclusion_tests"], "measure")
    for name in ("difficulty", "instructions_ms"):
        marked, rest = (
            people.filter(pl.col("participant").str.contains(f"{kind}[1-9]"))[name].to_numpy()
            for kind in ("guesser", "good")
        )
        welch, student = (stats.ttest_ind(marked, rest, equal_var=each) for each in (False, True))
        size = student.statistic * np.sqrt(1 / 5 + 1 / 11)
        found = [tests[name][column] for column in ("t", "df", "p", "cohens_d")]
        assert found == pytest.approx([welch.statistic, welch.df, welch.pvalue, size])
    figure = (tmp_path / "figures" / "exclusions.svg").read_text(encoding="utf-8")
    assert all(each in figure for each in ("closest goal", "Rated difficulty", "instructions"))


def test_note_takers_are_only_counted_unless_asked(choices, people):
    result = cogtransfer.analyze(choices.join(people, "participant"), DESIGN, exclude=True, **PLAIN)
    assert set(result["exclusions"]["participant"]) == {f"guesser{each}" for each in range(6)}
    assert "2 of 18 participants took notes" in str(result)


@pytest.mark.parametrize(
    ("notes", "message"),
    [
        (["No", "Oui"], r"row 3 \(took_notes is 'Oui'\): write only numbers, or only no, yes"),
        (["1", "2"], r"row 3 \(took_notes is '2'\): write yes or no"),
        (["", "NA"], "--mark-notes needs a column took_notes"),
    ],
)
def test_unclear_notes_are_never_taken_for_no(choices, notes, message, tmp_path):
    path = tmp_path / "people.csv"
    path.write_text(f"participant,took_notes\ngood0,{notes[0]}\ngood1,{notes[1]}\n")
    with pytest.raises(cogtransfer.InputError, match=message):
        cogtransfer.analyze(choices, DESIGN, people=path, mark_notes=True, **PLAIN)


def test_a_difficulty_of_each_trial_is_not_taken_for_a_rating(choices):
    few = choices.filter(participant="good0").with_columns(difficulty="trial")
    result = cogtransfer.analyze(few, DESIGN, **PLAIN)
    assert "a participant can have only one value of it" in " ".join(result.warnings)
    assert result["participants"]["difficulty"].to_list() == [None]


def test_training_curves_count_each_person_once_and_only_first_presses():
    table = plant(DESIGN, 9, lambda row: 0, speed=lambda row: 2, extra=lambda row: 0.5)
    is_first = pl.col("trial").is_first_distinct().over("participant")
    table = table.with_columns(rt_ms=pl.when(is_first).then("rt_ms").otherwise(150))
    curves = cogtransfer.analyze(table, DESIGN, **PLAIN)["training"]
    trials = table.filter(stage="train").group_by("participant", "context", "trial")
    trials = trials.agg(pl.first("rt_ms"), pl.last("reward")).sort("trial")
    trials = trials.with_columns(visit=pl.col("trial").rank().over("participant", "context"))

    def found(measure, by, visits):
        return curves.filter(measure=measure, by=by, visits=visits)["estimate", "low", "high"].row(
            0
        )

    times = trials.filter(visit=2).group_by("participant").agg(pl.median("rt_ms"))["rt_ms"]
    interval = stats.quantile_test(times.to_numpy()).confidence_interval()
    assert found("median rt_ms", "visit", 2) == pytest.approx((times.median(), *interval))
    # train-1 has 8 trials and the others 4, so 3 remain at its fifth visit and at their first.
    chosen = pl.col("visit") == pl.when(context="train-1").then(5).otherwise(1)
    scores = trials.filter(chosen).group_by("participant").agg(pl.mean("reward"))["reward"]
    interval = stats.ttest_1samp(scores, 0).confidence_interval()
    assert found("accuracy", "remaining", 3) == pytest.approx((scores.mean(), *interval))


def test_a_run_that_stops_early_has_no_end_of_training():
    table = plant(DESIGN, 1, lambda row: 0).filter(pl.col("trial") <= 3)
    curves = cogtransfer.analyze(table, DESIGN, **PLAIN)["training"]
    assert curves.filter(by="remaining")["visits"].min() > 0


def test_first_goals_mark_the_goal_that_pays_and_popularity_is_table_s3s(choices):
    result = cogtransfer.analyze(choices.filter(pl.col("participant") > "gu"), DESIGN, **PLAIN)
    paying = result["first_goals"].filter("pays")["contexts", "goal"].rows()
    assert paying == [("test-1", "A"), ("test-2", "B"), ("test-3", "C"), ("test-4", "C")]
    counts = dict(result["popularity"].group_by("mapping").agg("contexts").rows())
    assert counts == {"high": [2, 1, 0], "low": [1, 0, 1], "(all)": [3, 1, 1]}


def test_experiments_are_compared_by_welchs_test(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables, designs = [], ["joint-structure", "ambiguous-structure"]
    for name in designs:  # two people a condition are too few to sample a regression
        tables.append(plant(cogtransfer.load_design(name), 2, lambda row: 0.5))
        tables[-1].write_csv(f"{name}.csv")
    arguments = [f"{name}.csv" for name in designs] + [f"--design={name}" for name in designs]
    status, said = cli("analyze", *arguments, "--no-learning", "--no-report", "--out", "both")
    assert (status, "differ in chance" in said) == (0, True)
    differences = by_name(pl.read_csv("both/differences.csv"), "measure")
    training = pl.col("stage") == "train"
    last = pl.col("context").is_last_distinct().over("participant")
    measures = {"in training": training, "in the test": ~training}
    for name, chosen in (measures | {"at the end of training": training & last}).items():
        people = [each.filter(chosen).group_by("participant") for each in tables]
        scores = [each.agg(pl.mean("reward"))["reward"] for each in people]
        expected, row = stats.ttest_ind(*scores, equal_var=False), differences[f"accuracy {name}"]
        assert (row["t"], row["p"]) == pytest.approx((expected.statistic, expected.pvalue))
    counts = pl.read_csv("both/participants.csv")["experiment"].value_counts().sort("count")
    assert counts.rows() == [("ambiguous-structure", 2), ("joint-structure", 4)]


@pytest.mark.slow
def test_a_planted_difference_of_intercepts_is_found_and_drawn(tmp_path):
    tables = [plant(DESIGN, 20, lambda row, level=level: level, spread=0.2) for level in (1, -0.5)]
    result = cogtransfer.analyze(tables, DESIGN, slopes=False, out=tmp_path, **QUICK)
    row = by_name(result["differences"], "measure")["intercept of learning"]
    assert covers(row, 1.5)
    own = result["regressions"].filter(term="intercept")
    width = np.linalg.norm(own["high"] - own["low"])  # independent errors add as squares
    assert row["high"] - row["low"] == pytest.approx(width, rel=0.2)
    assert "ambiguous-structure (2)" in (tmp_path / "figures" / "training.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("designs", "options", "message"),
    [
        ([DESIGN] * 3, {}, "Tables: 2; designs: 3"),
        ([DESIGN, "dimensions"], {}, "different task families"),
        (DESIGN, {"people": "people.csv"}, "one --people for each table"),
    ],
)
def test_experiments_that_do_not_pair_up_are_refused(choices, designs, options, message):
    with pytest.raises(cogtransfer.InputError, match=message):
        cogtransfer.analyze([choices, choices], designs, **options)
