"""A draft gives the people and choices that there were, or asks."""

import json
import re

import numpy as np
import pytest
from files.samples import GRID, GRID_MEANS, meaning, save
from files.test_importing_matlab import objects, struct_array
from files.test_importing_sources import played, warned
from scipy.io import savemat

import cogtransfer
from cogtransfer import InputError


def drafted(folder, files):
    for name, text in files.items():
        (folder / "raw" / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(text, dict):
            savemat(folder / "raw" / name, text)
        else:
            save(folder, text, f"raw/{name}")
    return cogtransfer.import_(folder / "raw", out=folder / "draft.toml")


def imported(folder, files):
    drafted(folder, files)
    return cogtransfer.import_(folder / "raw", folder / "draft.toml")


def asked(folder, files):
    """The draft's questions, with which `import` refuses it."""
    drafted(folder, files)
    with pytest.raises(InputError, match="still has questions") as refusal:
        cogtransfer.import_(folder / "raw", folder / "draft.toml")
    return str(refusal.value)


def psychopy(who):
    return (
        "\ufeffready.keys,key_resp.keys,key_resp.rt,reward,trials.thisN,Participant Number*,\n"
        f"space,,,,,{who},\n,right,0.5,5,0,{who},\n,None,,0,1,{who},\n,left,0.25,7,2,{who},\n"
    )


def pavlovia(who):
    return (
        "key_resp.keys,key_resp.rt,reward,trials.thisN,participant,PROLIFIC_PID,session\n"
        f'"[""k""]",[0.5],5,0,,{who},001\n,,0,1,,{who},001\n"[""d""]",[0.25],7,2,,{who},001\n'
    )


def gorilla(*people):
    screens = ["fixation,,,,", "keys,right,500,5,", "keys,left,3000,0,1", "keys,left,250,7,"]
    rows = "".join(f"1,BLIND,{who},{screen}\n" for who in people for screen in screens)
    return (
        "Event Index,Participant Public ID,Participant Private ID,Zone Type,Response,"
        f"Reaction Time,reward,Timed Out\n{rows}END OF FILE\n"
    )


def trials(choice="response", rt="rt", keys=("k", None, "d"), **shared):
    outcomes = zip(keys, (500, None, 250), (5, 0, 7), strict=True)
    return [shared | {choice: key, rt: time, "reward": won} for key, time, won in outcomes]


def osweb(who):
    data = trials(rt="response_time", keys=("k", "None", "d"), subject_nr=0)
    return json.dumps({"data": data, "context": {"jatosStudyResultId": who}})


def labjs(who):
    rows = [{"sender": "Consent", "openLabId": who}, *trials(sender="Pick", ended_on="response")]
    return json.dumps([*rows, {"sender": "Loop", "ended_on": "completion"}])


def jspsych(**options):
    rows = [{"trial_type": "instructions"}, *trials(trial_type="pick", **options)]
    return [row | {"trial_index": n, "time_elapsed": 900 * n} for n, row in enumerate(rows)]


def feedback_apart(who):
    rows = []
    for trial in trials(trial_type="html-keyboard-response", subject_id=who):
        outcome = {"task": "feedback", "reward": trial.pop("reward")}
        rows += [trial | {"task": "pick"}, trial | outcome | {"response": None, "rt": None}]
    return rows


OPENSESAME = "subject_nr,response,response_time,reward\n{0},m,500,5\n{0},None,3000,0\n{0},a,250,7\n"
EPRIME = "Subject\tPick.RESP\tPick.RT\tReward\n{0}\t2\t500\t5\n{0}\t\t0\t0\n{0}\t1\t250\t7\n"
PLATFORMS = {
    "psychopy": {"all.csv": psychopy(1) + psychopy(2)},
    "pavlovia": {"a.csv": pavlovia(1), "b.csv": pavlovia(2)},
    "gorilla": {"task.csv": gorilla(1, 2)},
    "opensesame": {"all.csv": OPENSESAME.format(1) + OPENSESAME.format(2)},
    "opensesame with no number set": {f"{who}.csv": OPENSESAME.format(0) for who in (1, 2)},
    "osweb on jatos": {"results.txt": f"{osweb(1)}\n{osweb(2)}"},
    "lab.js": {"results.txt": f"{labjs(1)}\n{labjs(2)}"},
    "jatos with no id": {"results.txt": f"{json.dumps(jspsych())}\n" * 2},
    "jatos folders": {f"result_{who}/data.txt": json.dumps(jspsych()) for who in (1, 2)},
    "jspsych 6": {"all.json": json.dumps(jspsych(choice="key_press", keys=(75, None, 68)) * 2)},
    "jspsych 7 with buttons": {
        "all.json": json.dumps([jspsych(keys=(1, None, 0), run_id=who) for who in (1, 2)])
    },
    "jspsych 8 with feedback": {"all.json": json.dumps(feedback_apart(1) + feedback_apart(2))},
    "e-dataaid": {
        "all.txt": ("task.emrg\n" + EPRIME.format(1) + EPRIME.format(2)).encode("utf-16")
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_platforms_draft_gives_two_people_two_arms_and_their_misses(tmp_path, platform):
    result = imported(tmp_path, PLATFORMS[platform])
    assert [name[-1] for name in result.table["participant"]] == [*"111222"]
    assert played(result, "choice", "reward") == "2:5 -:- 1:7 2:5 -:- 1:7"
    assert [float(time) for time in result.table["rt_ms"][[0, 2]]] == [500, 250]


def test_a_draft_asks_for_an_id_whose_name_it_does_not_know(tmp_path):
    text = "vp,choice,reward\nx,1,5\nx,2,0\ny,2,7\ny,1,0\n"
    assert "one value of 'vp'" in asked(tmp_path, {"all.csv": text})


@pytest.mark.parametrize("miss", ["None", "timeout", "too slow", "[]"])
def test_a_word_for_a_miss_is_no_arm(tmp_path, miss):
    text = f"subject,choice,reward\nx,up,0\nx,{miss},0\nx,down,5\n"
    assert played(imported(tmp_path, {"a.csv": text})) == "x:2:0 x:-:- x:1:5"


@pytest.mark.parametrize("keys", [(1, 0, 2), (1, 9, 2), ("a", "verpasst", "b")])
def test_a_draft_asks_about_a_value_that_may_be_a_miss(tmp_path, keys):
    files = {"a.json": json.dumps(trials(keys=keys, subject="x"))}
    assert f"'{keys[1]}' never paid" in asked(tmp_path, files)


def test_a_negative_choice_is_a_miss_only_if_it_never_paid(tmp_path):
    files = {"a.json": json.dumps(trials(keys=(1, -1, 0), subject="x"))}
    assert played(imported(tmp_path / "miss", files)) == "x:2:5 x:-:- x:1:7"
    files = {"a.json": json.dumps(trials(keys=(1, 0, -1), subject="x"))}
    assert "'-1' paid" in asked(tmp_path / "left", files)


def test_a_draft_tells_the_space_bar_from_a_miss(tmp_path):
    files = {"a.json": json.dumps(trials(keys=(" ", None, "d"), subject="x"))}
    assert played(imported(tmp_path, files)) == "x:2:5 x:-:- x:1:7"


def test_two_digits_after_stim_are_an_option_and_a_dimension(tmp_path):
    text = "subject,Stim11,Stim12,Stim21,Stim22,choice,reward\nx,a,b,c,d,2,1\n"
    names = [f"option{option}_dimension{dimension}" for option in (1, 2) for dimension in (1, 2)]
    assert played(imported(tmp_path, {"a.csv": text}), *names) == "a:b:c:d"


def test_a_draft_maps_sessions(tmp_path):
    text = "subject,Session,block,choice,reward\nx,1,1,1,5\nx,1,2,2,6\nx,2,1,2,7\nx,2,2,1,8\n"
    assert played(imported(tmp_path, {"a.csv": text}), "session", "reward") == "1:5 1:6 2:7 2:8"


@pytest.mark.parametrize("ids", ["x,x,,,z,z", "x,x,NA,NA,z,z", ",,y,,z,", "x,,NA,,z,"])
def test_an_id_is_not_filled_down_over_a_person_who_has_none(tmp_path, ids):
    text = "subj,choice,reward\n" + "".join(f"{who},1,5\n" for who in ids.split(","))
    assert "participant is empty" in asked(tmp_path, {"a.csv": text})


def test_an_id_on_first_rows_alone_is_filled_down(tmp_path):
    text = "subj,choice,reward\nx,1,5\n,2,6\ny,2,7\n,1,8\n"
    assert played(imported(tmp_path, {"a.csv": text})) == "x:1:5 x:2:6 y:2:7 y:1:8"


def test_psychopys_blocks_are_counted_by_this_n(tmp_path):
    text = "subj,Blocks.thisRepN,Blocks.thisN,choice,reward\nx,0,0,1,5\nx,0,1,2,6\n"
    assert played(imported(tmp_path, {"a.csv": text}), "block", "reward") == "0:5 1:6"


@pytest.mark.parametrize(("won", "lost"), [("2,5", "0,0"), ("True", "False"), ("4", "0")])
@pytest.mark.parametrize("keys", ["120", "012", "123"])
def test_any_third_value_that_never_paid_is_asked_about(tmp_path, keys, won, lost):
    rows = "".join(
        f"x;{key};{outcome}\n" for key, outcome in zip(keys, (won, won, lost), strict=True)
    )
    files = {"a.csv": "subj;choice;reward\n" + rows}
    assert f": '{keys[2]}' never paid" in warned(drafted(tmp_path, files))


def test_one_persons_id_is_kept_over_row_numbers_and_file_names(tmp_path):
    text = "id,subj,block,choice,reward\n1,x,{0},1,5\n2,x,{0},2,6\n"
    result = imported(tmp_path, {f"{day}.csv": text.format(day) for day in (1, 2)})
    assert played(result, "participant", "block") == "x:1 x:1 x:2 x:2"


def test_a_draft_asks_which_of_a_constant_and_a_changing_id_is_meant(tmp_path):
    text = "subj,run_id,choice,reward\nx,1,1,5\nx,1,2,0\nx,2,2,6\nx,2,1,0\n"
    assert "one value of 'run_id'" in asked(tmp_path, {"a.csv": text})


@pytest.mark.parametrize("text", [GRID, GRID.replace("participant", "subject")])
def test_a_draft_finds_the_family_from_its_columns(tmp_path, text):
    assert meaning(imported(tmp_path, {"a.csv": text}).table) == GRID_MEANS


def test_a_draft_asks_for_a_familys_column_that_it_cannot_find(tmp_path):
    files = {"a.csv": GRID.replace("move", "action")}
    assert "move: Name its field" in asked(tmp_path, files)


def test_a_mouses_place_does_not_make_a_grid_world(tmp_path):
    files = {"a.csv": "subject,x,y,key,choice,reward\na,310,42,j,2,5\n"}
    assert played(imported(tmp_path, files)) == "a:2:5"


KEYS, WINS = "fjjfjfffjjfj", [1, 0, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1]
PLAYED = [f"{'fj'.index(key) + 1}:{won}" for key, won in zip(KEYS, WINS, strict=True)]


def rows(pattern):
    """Twelve trials. `pattern` may have the fields n, key and won."""
    trials = enumerate(zip(KEYS, WINS, strict=True), 1)
    return "".join(pattern.format(n=n, key=key, won=won) + "\n" for n, (key, won) in trials)


def answered(folder):
    """Import with the draft as it is, but for its questions."""
    text = re.sub(r"\[questions\]\n(.+\n)+", "", (folder / "draft.toml").read_text("utf-8"))
    return cogtransfer.import_(folder / "raw", save(folder, text, "answered.toml"))


def choices(result):
    return played(result, "choice", "reward").split()


@pytest.mark.parametrize("empty", ["NA", " "])
def test_two_keyboards_are_joined_however_an_empty_cell_is_written(tmp_path, empty):
    text = (
        "participant,a.keys,b.keys,reward\n" + rows("x, {key},_,{won}") + rows("x,_, {key},{won}")
    )
    assert choices(imported(tmp_path, {"a.csv": text.replace("_", empty)})) == PLAYED * 2


def test_two_keyboards_give_one_column_unless_their_keys_differ(tmp_path):
    text = "participant,a.keys,a.rt,b.keys,b.rt,reward\n" + rows("x,{key},0.5,,,{won}")
    result = imported(tmp_path / "same", {"a.csv": text + rows("x,,,{key},0.25,{won}")})
    assert choices(result) == PLAYED * 2
    assert played(result, "rt_ms").split() == ["500.0"] * 12 + ["250.0"] * 12
    other = {"a.csv": text + rows("x,,,{key}{key},0.25,{won}")}
    assert "Both 'a.keys' and 'b.keys'" in asked(tmp_path / "other", other)


def test_a_block_that_numbers_the_trials_is_no_block(tmp_path):
    result = imported(
        tmp_path, {"a.csv": "Subject,Block,Pick.RESP,Reward\n" + rows("7,{n},{key},{won}")}
    )
    assert (choices(result), set(result.table["block"])) == (PLAYED, {"1"})


@pytest.mark.parametrize("none", ["None", ""])
def test_no_response_is_an_option_if_it_paid_and_the_cue_is_kept(tmp_path, none):
    text = "subject,cue,response,outcome\n" + rows("x,c{won},{key},{won}").replace(
        "f", none
    ).replace(",j,", ",space,")
    assert f"choice: {none!r} paid" in asked(tmp_path, {"a.csv": text})
    assert choices(result := answered(tmp_path)) == PLAYED
    assert result.table["cue_stimulus"].to_list() == [f"c{won}" for won in WINS]


def test_matlabs_keys_in_one_text_are_a_response_each(tmp_path):
    files = {"a.mat": {"subject": "twelve_chars", "response": KEYS, "reward": WINS}}
    result = imported(tmp_path, files)
    assert (choices(result), set(result.table["participant"])) == (PLAYED, {"twelve_chars"})


def test_a_struct_for_each_block_keeps_every_trial(tmp_path):
    blocks = struct_array(*[{"response": KEYS, "reward": WINS, "odds": [0.2, 0.8]}] * 3)
    result = imported(tmp_path, {"a.mat": {"blocks": blocks}, "b.mat": {"blocks": blocks[:1]}})
    assert choices(result) == PLAYED * 4
    assert played(result, "participant", "block").split()[::12] == ["a:1", "a:2", "a:3", "b:1"]


def test_a_draft_asks_which_way_round_an_array_is(tmp_path):
    block = {"action": KEYS, "outcome": WINS}
    assert "nested_1, the people" in asked(
        tmp_path / "cells", {"a.mat": {"data": objects(*[block] * 6).reshape(3, 2)}}
    )
    assert answered(tmp_path / "cells").findings[-3:-1] == [
        "3 participants had 72 trials, 24 each, and missed 0.",
        "They played 6 blocks, 2 each.",
    ]
    matrices = {"subject": 1, "choice": np.tile([1, 2], (3, 6)), "reward": [WINS] * 3}
    assert "along its rows" in asked(tmp_path / "matrix", {"a.mat": matrices})


def test_trials_nested_in_json_are_unfolded(tmp_path):
    block = {
        "rounds": [{"choice": key, "reward": won} for key, won in zip(KEYS, WINS, strict=True)]
    }
    result = imported(tmp_path, {"a.json": json.dumps({"subject": "x", "games": [block] * 2})})
    assert (choices(result), set(result.table["block"])) == (PLAYED * 2, {"1", "2"})


@pytest.mark.parametrize("reward", [35, np.cumsum([3, 3, -1, 3, 3, -1, -1, 3])])
def test_a_total_is_not_taken_for_the_reward(tmp_path, reward):
    files = {"a.mat": {"subject": "x", "response": KEYS[:8], "reward": reward, "pay": WINS[:8]}}
    assert "reward: 'reward' changes little" in asked(tmp_path, files)


def test_a_blocks_total_does_not_hide_its_trials(tmp_path):
    blocks = [{"subject": "x", "choice": list(KEYS), "reward": total} for total in (7, 9)]
    assert "reward: 'reward' changes little" in asked(tmp_path, {"a.json": json.dumps(blocks)})


def test_a_draft_starts_a_block_where_trial_numbers_restart(tmp_path):
    text = "sub_id,trial,choice,reward\n" + rows("x,{n},{key},{won}") * 2
    assert "They played 2 blocks, 2 each." in drafted(tmp_path, {"a.csv": text}).findings
    assert played(answered(tmp_path), "block").split() == ["1"] * 12 + ["2"] * 12


LEARNING = "subject,kind,task,response,reward\n" + rows("x,,pick,{key},{won}")


@pytest.mark.parametrize(
    ("files", "question"),
    [
        ({"a.csv": LEARNING + rows("x,,probe,{key},")}, "12 responses in 'response' would be lost"),
        ({"a.csv": LEARNING, "b.csv": "subject,answer\n" + rows("x,{key}")}, "No row is kept from"),
        ({"a.csv": LEARNING + rows("x,,practice,{key},{won}")}, "'task' may mark practice"),
        ({"a.csv": LEARNING + "x,,pick,,\n"}, "no choice and no outcome"),
        ({"a.csv": LEARNING, "b.csv": LEARNING}, "share an id"),
        ({"a.csv": "Stim1,Stim2,response,reward\n" + rows("a,b,{key},{won}")}, "order:"),
        ({"a.csv": "Stim1,Stim2,Stim3,response,reward\n" + rows("a,b,c,{key},{won}")}, "only 2"),
    ],
)
def test_a_draft_asks_before_it_drops_adds_or_merges_trials(tmp_path, files, question):
    assert question in asked(tmp_path, files)


def test_the_right_answer_is_not_taken_for_being_right(tmp_path):
    text = "subject,choice,reward,correct\n" + rows("x,{key},{won},2")
    assert "correct" not in imported(tmp_path, {"a.csv": text}).table.columns


def with_field(title, values):
    """Twelve trials with one more field, whose values take turns."""
    lines = rows("x,{key},{won}").split()
    cells = [f"{line},{values[n % len(values)]}\n" for n, line in enumerate(lines)]
    return {"a.csv": f"subject,response,reward,{title}\n" + "".join(cells)}


@pytest.mark.parametrize(
    ("title", "values"),
    [("left_image", ["a.png", "b.png"]), ("type", [12, 34, 56]), ("loss", [0, 0, -250])],
)
def test_a_draft_asks_before_it_takes_positions_for_stimuli(tmp_path, title, values):
    assert f"trials differ in {title!r}" in asked(tmp_path, with_field(title, values))


def test_rewards_that_never_repeat_do_not_hide_the_stimuli(tmp_path):
    text = "subject,response,reward,pair\n" + rows("x,{key},{won}.{n}1,a\nx,{key},0.{n}2,b")
    assert "trials differ in 'pair'" in asked(tmp_path, {"a.csv": text})


@pytest.mark.parametrize(
    ("title", "values"), [("ITI", [500, 900]), ("Pick.ACC", [0, 1]), ("button", KEYS.upper())]
)
def test_a_field_that_times_scores_or_repeats_a_response_is_no_stimulus(tmp_path, title, values):
    assert choices(imported(tmp_path, with_field(title, values))) == PLAYED


@pytest.mark.parametrize("title", ["Procedure[Block]", "condition"])
def test_a_draft_asks_about_practice_in_any_field(tmp_path, title):
    text = f"Subject,Block,Pick.RESP,Reward,{title}\n"
    text += rows("7,1,{key},{won},PracProc") + rows("7,2,{key},{won},MainProc")
    assert f"{title!r} may mark practice" in asked(tmp_path, {"a.csv": text})


def test_a_draft_asks_whether_a_choice_is_a_position_or_a_stimulus(tmp_path):
    text = "subject,stim1,stim2,choice,reward\n" + "x,1,2,1,1\nx,2,1,1,0\nx,2,1,2,1\n"
    assert "If it is the stimulus" in asked(tmp_path, {"a.csv": text})


def test_choices_of_minus_one_and_one_are_two_options(tmp_path):
    text = "subj_idx,choice,reward\n" + rows("x,{key},{won}").replace("f", "-1").replace("j", "1")
    assert "'-1' paid" in asked(tmp_path, {"a.csv": text})
    assert choices(answered(tmp_path)) == PLAYED


def test_a_draft_reads_matlab_version_4(tmp_path):
    (tmp_path / "raw").mkdir()
    keys = [1.0 + "fj".index(key) for key in KEYS]
    savemat(tmp_path / "raw/a.mat", {"choice": keys, "reward": np.double(WINS)}, format="4")
    assert choices(imported(tmp_path, {})) == PLAYED
