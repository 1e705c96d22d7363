"""A draft gives the people and choices that there were, or asks."""

import json

import pytest
from files.samples import GRID, GRID_MEANS, meaning, save
from files.test_importing_sources import played, warned

import cogtransfer
from cogtransfer import InputError


def drafted(folder, files):
    for name, text in files.items():
        (folder / "raw" / name).parent.mkdir(parents=True, exist_ok=True)
        save(folder, text, f"raw/{name}")
    return cogtransfer.import_(folder / "raw", out=folder / "draft.toml")


def imported(folder, files):
    drafted(folder, files)
    return cogtransfer.import_(folder / "raw", folder / "draft.toml")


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
    rows = "".join(f"1,BLIND,{who},{each}\n" for who in people for each in screens)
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


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_platforms_draft_gives_two_people_two_arms_and_their_misses(tmp_path, platform):
    result = imported(tmp_path, PLATFORMS[platform])
    assert [each[-1] for each in result.table["participant"]] == [*"111222"]
    assert played(result, "choice", "reward") == "2:5 -:- 1:7 2:5 -:- 1:7"
    assert [float(each) for each in result.table["rt_ms"][[0, 2]]] == [500, 250]


def test_a_draft_asks_for_an_id_whose_name_it_does_not_know(tmp_path):
    text = "vp,choice,reward\nx,1,5\nx,2,0\ny,2,7\ny,1,0\n"
    assert "such as 'vp'" in warned(drafted(tmp_path, {"all.csv": text}))
    with pytest.raises(InputError, match="missing column 'participant'"):
        cogtransfer.import_(tmp_path / "raw", tmp_path / "draft.toml")


@pytest.mark.parametrize("miss", ["None", "timeout", "too slow", "[]"])
def test_a_word_for_a_miss_is_no_arm(tmp_path, miss):
    text = f"subject,choice,reward\nx,up,0\nx,{miss},0\nx,down,5\n"
    assert played(imported(tmp_path, {"a.csv": text})) == "x:2:0 x:-:- x:1:5"


@pytest.mark.parametrize("keys", [(1, 0, 2), (1, 9, 2), ("a", "verpasst", "b")])
def test_a_draft_asks_about_a_value_that_may_be_a_miss(tmp_path, keys):
    files = {"a.json": json.dumps(trials(keys=keys, subject="x"))}
    assert f"'{keys[1]}' never paid" in warned(drafted(tmp_path, files))
    with pytest.raises(InputError, match="missing column 'choice'"):
        cogtransfer.import_(tmp_path / "raw", tmp_path / "draft.toml")


def test_a_negative_choice_is_a_miss_only_if_it_never_paid(tmp_path):
    files = {"a.json": json.dumps(trials(keys=(1, -1, 0), subject="x"))}
    assert played(imported(tmp_path / "miss", files)) == "x:2:5 x:-:- x:1:7"
    files = {"a.json": json.dumps(trials(keys=(1, 0, -1), subject="x"))}
    assert "-1 is under [missed], but paid" in warned(drafted(tmp_path / "left", files))


def test_a_draft_tells_the_space_bar_from_a_miss(tmp_path):
    files = {"a.json": json.dumps(trials(keys=(" ", None, "d"), subject="x"))}
    assert played(imported(tmp_path, files)) == "x:2:5 x:-:- x:1:7"


def test_two_digits_after_stim_are_an_option_and_a_dimension(tmp_path):
    text = "subject,Stim11,Stim12,Stim21,Stim22,choice,reward\nx,a,b,c,d,2,1\n"
    names = [f"option{option}_dimension{each}" for option in (1, 2) for each in (1, 2)]
    assert played(imported(tmp_path, {"a.csv": text}), *names) == "a:b:c:d"


def test_a_draft_maps_sessions(tmp_path):
    text = "subject,Session,block,choice,reward\nx,1,1,1,5\nx,1,2,2,6\nx,2,1,2,7\nx,2,2,1,8\n"
    assert played(imported(tmp_path, {"a.csv": text}), "session", "reward") == "1:5 1:6 2:7 2:8"


@pytest.mark.parametrize("ids", ["x,x,,,z,z", "x,x,NA,NA,z,z", ",,y,,z,", "x,,NA,,z,"])
def test_an_id_is_not_filled_down_over_a_person_who_has_none(tmp_path, ids):
    text = "subj,choice,reward\n" + "".join(f"{who},1,5\n" for who in ids.split(","))
    assert "some trials have no 'subj'" in warned(drafted(tmp_path, {"a.csv": text}))
    with pytest.raises(InputError, match="missing column 'participant'"):
        cogtransfer.import_(tmp_path / "raw", tmp_path / "draft.toml")


def test_an_id_on_first_rows_alone_is_filled_down(tmp_path):
    text = "subj,choice,reward\nx,1,5\n,2,6\ny,2,7\n,1,8\n"
    assert played(imported(tmp_path, {"a.csv": text})) == "x:1:5 x:2:6 y:2:7 y:1:8"


def test_psychopys_blocks_are_counted_by_this_n(tmp_path):
    text = "subj,Blocks.thisRepN,Blocks.thisN,choice,reward\nx,0,0,1,5\nx,0,1,2,6\n"
    assert played(imported(tmp_path, {"a.csv": text}), "block", "reward") == "0:5 1:6"


@pytest.mark.parametrize(("won", "lost"), [("2,5", "0,0"), ("True", "False"), ("4", "0")])
@pytest.mark.parametrize("keys", ["120", "012", "123"])
def test_any_third_value_that_never_paid_is_asked_about(tmp_path, keys, won, lost):
    rows = "".join(f"x;{key};{each}\n" for key, each in zip(keys, (won, won, lost), strict=True))
    files = {"a.csv": "subj;choice;reward\n" + rows}
    assert f": '{keys[2]}' never paid" in warned(drafted(tmp_path, files))


def test_one_persons_id_is_kept_over_row_numbers_and_file_names(tmp_path):
    text = "id,subj,block,choice,reward\n1,x,{0},1,5\n2,x,{0},2,6\n"
    result = imported(tmp_path, {f"{day}.csv": text.format(day) for day in (1, 2)})
    assert played(result, "participant", "block") == "x:1 x:1 x:2 x:2"


def test_a_draft_asks_which_of_a_constant_and_a_changing_id_is_meant(tmp_path):
    text = "subj,run_id,choice,reward\nx,1,1,5\nx,2,2,6\n"
    assert "'subj' never changes" in warned(drafted(tmp_path, {"a.csv": text}))


@pytest.mark.parametrize("text", [GRID, GRID.replace("participant", "subject")])
def test_a_draft_finds_the_family_from_its_columns(tmp_path, text):
    assert meaning(imported(tmp_path, {"a.csv": text}).table) == GRID_MEANS


def test_a_draft_asks_for_a_familys_column_that_it_cannot_find(tmp_path):
    files = {"a.csv": GRID.replace("move", "action")}
    assert "leaves move to you" in warned(drafted(tmp_path, files))


def test_a_mouses_place_does_not_make_a_grid_world(tmp_path):
    files = {"a.csv": "subject,x,y,key,choice,reward\na,310,42,j,2,5\n"}
    assert played(imported(tmp_path, files)) == "a:2:5"
