"""What any study needs works alike for the bandit, the grid world and a plug-in."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from analysis.planting import plant
from scipy import stats

import cogtransfer
from cogtransfer import InputError, Model, plugin
from cogtransfer.core.family import find_family

pytestmark = pytest.mark.usefixtures("gonogo")

GRID_PARTS = [
    {"stage": stage, "trials": {f"{stage}-{number}": visits for number in (1, 2, 3)}}
    for stage, visits in (("train", 4), ("test", 2))
]
DESIGNS = {
    "bandit": {"family": "bandit", "options": 2, "blocks": 1, "stages": [{"trials": 20}]},
    "gridworld": {"based_on": "joint-structure", "parts": GRID_PARTS, "contrasts": []},
    "gonogo": {"based_on": "go-to-win", "repeats": 5},
}
BY_VALENCE = {"win": ["go-to-win", "no-go-to-win"], "avoid": ["go-to-avoid", "no-go-to-avoid"]}
GO_TO_WIN_OVER_AVOID = {
    "name": "win>avoid",
    "plus": [{"condition": "win", "cue": "go-to-win"}],
    "minus": [{"condition": "avoid", "cue": "go-to-avoid"}],
}


class Case:
    """A small design of one family, and four simulated people, a to d, with a row a trial."""

    def __init__(self, family):
        self.family, self.design = family, cogtransfer.load_design(DESIGNS[family])
        self.table = self.played(seed=0)

    def played(self, seed):
        if self.family == "gridworld":
            table = plant(self.design, 2, lambda row: 0.5, seed)
        else:
            model = "random" if self.family == "bandit" else "pavlovian"
            table = cogtransfer.simulate(self.design, model, participants=4, seed=seed).table
        names = pl.Series(list("abcd")).gather(table["participant"].rle_id())
        return table.with_columns(participant=names)

    def analyze(self, table, **options):
        quick = {"learning": False, "similarity": False} if self.family == "gridworld" else {}
        return cogtransfer.analyze(table, self.design, jobs=1, **quick, **options)


@pytest.fixture(params=DESIGNS)
def case(request):
    return Case(request.param)


@pytest.mark.slow
def test_a_repeated_design_is_analyzed_by_session_and_a_split_one_whole(case):
    parts = {"pre": case.table, "post": case.played(seed=1)}
    table = pl.concat(part.with_columns(session=pl.lit(name)) for name, part in parts.items())
    result = case.analyze(table)
    kind = {"bandit": "metrics", "gridworld": "accuracy", "gonogo": "scores"}[case.family]
    assert result[kind]["session"].unique(maintain_order=True).to_list() == ["pre", "post"]
    for name, part in parts.items():
        assert result[kind].filter(session=name).drop("session").equals(case.analyze(part)[kind])
    split = case.analyze(case.table.with_columns(session=1 + (pl.col("trial") > 12)))
    assert split["participants"]["participant"].to_list() == list("abcd")


@pytest.mark.slow
def test_who_is_excluded_and_who_is_then_described(case):
    trial, n_trials = pl.col("trial"), case.design.n_trials
    table = case.table.remove(trial > 14, participant="b")
    table = table.remove(trial.is_between(3, n_trials - 2), participant="c")
    table = table.with_columns(rt_ms=100.0 * trial)
    people = pl.DataFrame({"participant": [*"abcd"], "took_notes": ["Yes", "no", "no", "no"]})
    people = people.with_columns(age=pl.Series([20, 30, 40, 50]))
    result = case.analyze(table, people=people, mark_notes=True, exclude=True)
    assert dict(result["exclusions"]["participant", "reason"].rows()) == {
        "a": "took notes",
        "b": f"unfinished: 14 of {n_trials} trials",
        "c": f"missed {n_trials - 4} of {n_trials} trials",
    }
    assert "4 recruited, 4 with choices, 3 finished the task, 1 analyzed" in str(result)
    assert result["demographics"].filter(level="years")["mean"].item() == 50
    times = result["reaction_times"].row(0, named=True)
    assert (times["choices"], times["mean_ms"]) == (n_trials, 50 * (n_trials + 1))


@pytest.mark.slow
def test_a_missed_first_trial_of_a_finished_run_is_not_a_dropout(case):
    table = case.table.remove(participant="a", trial=1).with_columns(finished=True)
    people = case.analyze(table)["participants"]
    assert (people["missed"].to_list(), people["reason"].count()) == ([1, 0, 0, 0], 0)


def start(parameters, task):
    return np.zeros(1)


def policy(state, parameters, situation, probabilities):
    probabilities[:] = (1 - situation.inputs[0]) / (len(probabilities) - 1)
    probabilities[0] = situation.inputs[0]


def learn(state, parameters, situation, action, outcome):
    pass


@pytest.mark.slow
def test_a_model_reads_its_inputs_but_no_outcome(case):
    model = Model(
        "given-share", case.family, [], start, policy, learn, inputs=["share"], fast=False
    )
    table = case.table
    if case.family == "gridworld":  # trials of several presses, all of the first key
        table = plant(case.design, 1, lambda row: 0, extra=lambda row: 1)
    table = table.with_columns(share=pl.col("trial") / 100)
    replayed = cogtransfer.replay(table, model).table
    is_first = {"bandit": pl.col("choice") == 1, "gonogo": pl.col("go") == 0}.get(case.family, True)
    expected = table.select(pl.when(is_first).then("share").otherwise(1 - pl.col("share")))
    assert replayed["p_choice"].to_list() == pytest.approx(expected.to_series().to_list())
    outcome = {"bandit": "reward", "gridworld": "goal", "gonogo": "go"}[case.family]
    with pytest.raises(InputError, match=f"cannot have {outcome} among its inputs"):
        cogtransfer.replay(table, replace(model, inputs=[outcome]))


def accuracies(table):
    """Each person's, by cue, over the trials that they answered."""
    is_right = pl.col("go") == pl.col("cue").str.starts_with("go")
    scored = table.drop_nulls("go").with_columns(right=is_right)
    return scored.pivot("cue", index="participant", values="right", aggregate_function="mean")


@pytest.mark.slow
def test_a_plug_ins_contrast_is_scipys_test_of_the_answered_trials(tmp_path):
    table = cogtransfer.simulate("go-to-win", participants=12).table
    table = table.with_columns(pl.when(pl.col("trial") % 7 > 0).then(pl.col("go", "reward")))
    result = cogtransfer.analyze(table, "go-to-win", out=tmp_path, jobs=1)
    by_cue = accuracies(table)
    plus = by_cue["go-to-win"] + by_cue["no-go-to-avoid"]
    expected = stats.ttest_1samp((plus - by_cue["go-to-avoid"] - by_cue["no-go-to-win"]) / 2, 0)
    found = result["effects"]["low", "high", "p"].row(0)
    assert found == pytest.approx((*expected.confidence_interval(), expected.pvalue))
    assert set(result["participants"]["missed"]) == {160 // 7}
    assert result["scores"].filter(cell="go-to-win")["score"].equals(by_cue["go-to-win"])
    assert "no-go-to-avoid" in (tmp_path / "figures" / "scores.svg").read_text("utf-8")


@pytest.mark.slow
def test_a_plug_ins_level_is_tested_against_chance():
    contrasts = [{"name": "learned", "plus": [{"cue": "go-to-win"}]}]
    design = {"based_on": "go-to-win", "contrasts": contrasts}
    table = cogtransfer.simulate(design, participants=4).table
    mean, chance = cogtransfer.analyze(table, design, jobs=1)["effects"]["mean", "chance"].row(0)
    assert chance == pytest.approx(0.5, abs=3 * 0.5 / (40 * 400) ** 0.5)
    assert mean + chance == pytest.approx(accuracies(table)["go-to-win"].mean())


@pytest.mark.slow
@pytest.mark.parametrize("within", [False, True])
def test_a_plug_ins_conditions_are_between_people_or_counterbalanced(within):
    fields = {"conditions": BY_VALENCE, "within": within, "contrasts": [GO_TO_WIN_OVER_AVOID]}
    design = cogtransfer.load_design(DESIGNS["gonogo"] | fields)
    table = cogtransfer.simulate(design, participants=4).table
    result, by_cue = cogtransfer.analyze(table, design, jobs=1), accuracies(table)
    groups = dict(result["participants"]["condition"].value_counts().rows())
    assert groups == dict.fromkeys(["win > avoid", "avoid > win"] if within else BY_VALENCE, 4)
    difference = by_cue["go-to-win"].mean() - by_cue["go-to-avoid"].mean()
    assert result["effects"]["mean"].item() == pytest.approx(difference)
    if within:
        one_order = table.filter(pl.col("condition").first().over("participant") == "win")
        assert "Nobody had the order avoid > win" in str(cogtransfer.analyze(one_order, design))


SHARED_CUE = DESIGNS["gonogo"] | {
    "within": True,
    "conditions": {"easy": ["go-to-win", "no-go-to-win"], "hard": ["go-to-win", "go-to-avoid"]},
    "contrasts": [
        {
            "name": "in easy",
            "plus": [{"condition": "easy", "cue": "go-to-win"}],
            "minus": [{"condition": "easy", "cue": "no-go-to-win"}],
        }
    ],
}


def test_a_cell_within_people_has_only_the_trials_of_its_condition():
    table = cogtransfer.simulate(SHARED_CUE, participants=4).table
    table = table.filter(pl.col("trial") % 7 > 0)
    easy = accuracies(table.filter(condition="easy"))
    effects = cogtransfer.analyze(table, SHARED_CUE, jobs=1)["effects"]
    expected = (easy["go-to-win"] - easy["no-go-to-win"]).mean()
    assert effects["mean"].item() + effects["chance"].item() == pytest.approx(expected)


def test_a_cell_that_would_pool_conditions_within_people_is_refused(monkeypatch):
    design_class = find_family("gonogo").design
    weights = design_class.cell_weights

    def pooled(design, contrast, cell):
        return weights(design, contrast, cell.model_copy(update={"condition": None}))

    monkeypatch.setattr(design_class, "cell_weights", pooled)
    table = cogtransfer.simulate(SHARED_CUE, participants=4).table
    refusal = "scores the cell 'easy, go-to-win' together with the condition 'hard'"
    with pytest.raises(InputError, match=refusal):
        cogtransfer.analyze(table, SHARED_CUE, jobs=1)
    with pytest.raises(InputError, match=refusal):
        cogtransfer.power(SHARED_CUE, pool=100, jobs=1)


def test_trials_of_several_steps_are_sorted_and_counted_by_session():
    rows = [(2, "test", 1, 1, 1), (1, "train", 1, 2, 0), (1, "train", 1, 1, 1)]
    rows += [(1, "train", 2, 1, None), (1, "test", 3, 1, 0), (1, "test", 3, 2, 0)]
    frame = pl.DataFrame(rows, ["session", "stage", "trial", "step", "choice"], orient="row")
    table = plugin.Table("steps", frame.with_columns(participant=1), np.arange(6) + 2)
    table, block = plugin.in_order(table, "step")
    choice, blank = table.integers("choice"), find_family("gonogo").blank_episode
    data = plugin.make_dataset(
        "gonogo", table, block, choice, choice, lambda rows: blank._replace(action=rows)
    )
    (person,) = data.people
    assert table.lines.tolist() == [4, 3, 5, 6, 7, 2]
    assert person.episode.action.tolist() == [0, 1, 3, 4, 5]
    assert person.episode.session_ends.tolist() == [2, 3]
    assert (data.stages, person.stage.tolist()) == (["train", "test"], [0, 0, 0, 1, 1, 1])


def change_gonogo(monkeypatch, **hooks):
    import cogtransfer_gonogo

    family = cogtransfer_gonogo.FAMILY
    changed = replace(family, analysis=family.analysis._replace(**hooks))
    monkeypatch.setattr(cogtransfer_gonogo, "FAMILY", changed)
    find_family.cache_clear()


def test_a_plug_in_that_would_score_the_wrong_cues_is_refused(monkeypatch):
    change_gonogo(monkeypatch, renumber=plugin.AnalysisHooks().renumber)
    case = Case("gonogo")
    with pytest.raises(InputError, match="needs a renumber"):
        case.analyze(case.table)


@pytest.mark.slow
def test_a_plug_in_adds_an_analysis_with_an_option_of_its_own(monkeypatch, tmp_path):
    import cogtransfer_gonogo

    def analyze(study):
        found = plugin.analyze_contrasts(study)
        first = study.data.frame.head(study.options["rows"])

        def draw():
            from cogtransfer.plugin.report import Section, listing

            return [*found.draw(), Section("The first rows", [listing("Rows", first)])]

        return found._replace(tables=found.tables | {"first": first}, draw=draw)

    package = shutil.copytree(Path(cogtransfer_gonogo.__file__).parent, tmp_path / "package")
    (package / "analyze.toml").write_text('[rows]\nhelp = "Rows."\ndefault = 2\nrange = [1, 9]')
    monkeypatch.setattr(cogtransfer_gonogo.__spec__, "submodule_search_locations", [str(package)])
    change_gonogo(monkeypatch, analyze=analyze)
    case = Case("gonogo")
    assert len(case.analyze(case.table)["first"]) == 2
    result = case.analyze(case.table, rows=5, draws=100, out=tmp_path / "out")
    assert len(result["first"]) == 5
    assert "The first rows" in result.path.read_text("utf-8")
    assert "--draws is for gridworld, and was not used." in result.warnings
    with pytest.raises(InputError, match="--rows must be from 1 to 9"):
        case.analyze(case.table, rows=10)
    with pytest.raises(InputError, match="Did you mean 'rows'"):
        case.analyze(case.table, row=1)
