import csv
import io
import json
import math
import re

import pytest
from files.samples import save

import cogtransfer
from cogtransfer import InputError
from cogtransfer.files.tables.reading import read_data

TRIALS = [
    {"trial_type": "instructions", "rt": 900},
    {"trial_type": "pick", "practice": True, "shown": ["red_x", "red_o"], "key": "f", "won": 1},
    {"trial_type": "pick", "practice": False, "shown": ["red_x", "tan_o"], "key": "j", "won": 1},
    {"trial_type": "pick", "practice": False, "shown": ["tan_o", "red_x"], "key": None, "won": 0},
    {"trial_type": "pick", "practice": False, "shown": ["tan_x", "red_o"], "key": "f", "won": 0},
]
MAPPING = """\
[keep]
trial_type = "pick"
[drop]
practice = true
[missed]
key = ""
[columns]
participant = { file = "name", pattern = 'sub-(\\d+)' }
block = { value = 1 }
trial = { count = true }
option1_color = { from = "shown", item = 1, pattern = "^[a-z]+" }
option2_color = { from = "shown", item = 2, pattern = "^[a-z]+" }
choice = { from = "key", recode = { f = 1, j = 2 } }
reward = "won"
"""
EXPECTED = [
    ("007", "1", "1", "red", "tan", "2", "1"),
    ("007", "1", "2", "tan", "red", None, None),
    ("007", "1", "3", "tan", "red", "1", "0"),
]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def jspsych_csv(trials):
    fields = list(dict.fromkeys(key for trial in trials for key in trial))
    cells = [
        [json.dumps(trial[key]).strip('"') if key in trial else "" for key in fields]
        for trial in trials
    ]
    return as_csv([fields, *cells])


def psiturk_session(trials):
    return json.dumps(
        {"workerId": "w", "data": [{"uniqueid": "w:a", "trialdata": trial} for trial in trials]}
    )


FORMATS = {
    "jspsych.json": json.dumps,
    "collection.json": lambda trials: json.dumps({"trials": trials}, indent=1),
    "lines.jsonl": lambda trials: "\n".join(map(json.dumps, trials)),
    "jatos.txt": lambda trials: f"{json.dumps(trials[:2])}\n{json.dumps(trials[2:])}",
    "jspsych.csv": jspsych_csv,
    "trialdata.csv": lambda trials: as_csv(
        ["w:a", n, 1, json.dumps(trial)] for n, trial in enumerate(trials)
    ),
    "session.json": psiturk_session,
    "database.csv": lambda trials: as_csv([["status", "datastring"], [3, psiturk_session(trials)]]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_kind_of_source_gives_the_same_trials(tmp_path, name):
    source = save(tmp_path, FORMATS[name](TRIALS), f"sub-007-{name}")
    result = cogtransfer.import_(source, save(tmp_path, MAPPING, "mapping.toml"))
    assert result.table.rows() == EXPECTED
    assert result.findings[:3] == [
        "Kept 3 of 5 rows from 1 file.",
        "Dropped 1 where trial_type is 'instructions'.",
        "Dropped 1 where practice is 'true'.",
    ]


def test_a_folder_is_read_in_order_and_what_is_left_out_is_said(cli, tmp_path):
    for name, trials in {"sub-10": TRIALS, "sub-9": TRIALS, "sub-8": [{"consent": False}]}.items():
        save(tmp_path, json.dumps(trials), f"raw/{name}.json")
    save(tmp_path, "notes", "raw/README")
    mapping = save(tmp_path, MAPPING.replace("= true\n[", '= [true, "yse"]\n['), "mapping.toml")
    out = tmp_path / "all.csv"
    status, printed = cli("import", tmp_path / "raw", "--mapping", mapping, "--out", out)
    assert status == 0
    assert [person.name for person in read_data(out).people] == ["9", "10"]
    for said in ("Kept 6 of 11 rows from 3 files", "README", "sub-8.json", "practice is 'yse'"):
        assert said in printed


def test_splitting_adding_and_counting_within_blocks(tmp_path):
    text = "id;game;a;b;pick;pay\nx;1;12;u-v;0;0,5\nx;2;21;v-u;1;1\nx;2;11;u-u;-1;0\n"
    mapping = """
    missed.pick = -1
    [columns]
    trial.count = true
    participant = "ID"
    block = "game"
    option1_n = { from = "a", split = "", item = 2 }
    option2_n = { from = "b", split = "-", item = 1, recode = { u = "w" }, others = "keep" }
    choice = { from = "pick", add = 1 }
    reward = "pay"
    """
    out = tmp_path / "out.parquet"
    result = cogtransfer.import_(save(tmp_path, text), save(tmp_path, mapping, "m.toml"), out=out)
    assert result.table.drop("reward").rows() == [
        ("1", "x", "1", "2", "w", "1"),
        ("1", "x", "2", "1", "v", "2"),
        ("2", "x", "2", "1", "w", None),
    ]
    assert read_data(out).frame["reward"].to_list() == [0.5, 1, None]


BAD = [
    ('"won"', '"wonn"', "sub-007.json: Unknown field 'wonn'. Did you mean 'won'?"),
    ("trial_type =", "trial_typ =", "Did you mean 'trial_type'?"),
    ("recode", "recod", "line 13, columns.choice: Unknown field 'recod'. Did you mean 'recode'?"),
    (", j = 2", "", "sub-007.json, record 3 (choice is 'j'): recode does not list"),
    ("f = 1", "f = 0", "sub-007.json, record 5 (choice is '0'): choices count from 1"),
    ("f = 1, j = 2", 'f = 1, j = ""', "record 3 (reward is '1'): a reward with no choice"),
    ("item = 2", "item = 3", "this cell has no item 3"),
    ("sub-(", "id-(", "does not match"),
    ("sub-(", "sub-((", "is not a regular expression"),
    ('"pick"', '"Pick"', "No row is left. 1 were dropped where trial_type is 'instructions'."),
    ("value = 1", 'value = 1, from = "rt"', "exactly one of from, value, file and count"),
    ("block = { value = 1 }", "", "missing column 'block'"),
]


@pytest.mark.parametrize(("old", "new", "message"), BAD, ids=[case[2] for case in BAD])
def test_a_bad_mapping_exits_2_with_the_cause_and_place(cli, tmp_path, old, new, message):
    source = save(tmp_path, json.dumps(TRIALS), "sub-007.json")
    mapping = save(tmp_path, MAPPING.replace(old, new), "mapping.toml")
    status, printed = cli("import", source, "--mapping", mapping, "--out", tmp_path / "out.csv")
    assert status == 2
    assert message in printed


def test_a_session_saved_twice_is_refused_with_both_files(tmp_path):
    sources = [
        save(tmp_path, json.dumps(TRIALS), name) for name in ("sub-1.json", "sub-1 (2).json")
    ]
    with pytest.raises(InputError, match=r"sub-1 \(2\).json, records 3.*sub-1.json.*duplicate"):
        cogtransfer.import_(sources, save(tmp_path, MAPPING, "mapping.toml"))


def test_a_draft_works_and_never_replaces_a_mapping(tmp_path):
    source = save(tmp_path, "Subject,Response,Outcome\ns1,0,5\ns1,1,7\n")
    cogtransfer.import_(source, out=tmp_path / "draft.toml")
    table = cogtransfer.import_(source, tmp_path / "draft.toml").table
    assert table.rows() == [("s1", "1", "1", "1", "5"), ("s1", "1", "2", "2", "7")]
    with pytest.raises(InputError, match="never replaces"):
        cogtransfer.import_(source, out=tmp_path / "draft.toml")


def press(trial, step, context, x, code, action, goal="None", reward=0, walls=()):
    return {
        "phase": "Experiment",
        "Trial Number": trial,
        "Steps Taken": step,
        "Context": context,
        "Start Location": [x, 0],
        "Key-press": code,
        "Action": action,
        "Chosen Goal": goal,
        "Reward": reward,
        "Walls": walls,
        "Goal Locations": {"0,0": "A", "2,0": "B"},
        "rt": 200,
    }


@pytest.mark.parametrize(("code", "condition"), [(65, "repeat"), (74, "switch")])
def test_franklin_and_franks_records_get_their_designs_names(tmp_path, code, condition):
    records = [
        {"phase": "Demo Trial", "action": "left"},
        press(0, 1, 0, 1, 32, "wait", walls=[[1, 0, "right"]]),
        press(0, 2, 0, 1, 70, "right"),
        press(0, 3, 0, 1, 186, "wait"),
        press(0, 4, 0, 1, 65, "left", "A", 10),
        press(1, 1, 3, 1, code, "left", "A", 10),
    ]
    source = save(tmp_path, psiturk_session(records), "run.json")
    result = cogtransfer.import_(source, "franklin-frank")
    assert result.table["context", "key", "move", "goal", "reward", "walls", "goal_B_x"].rows()[
        :3
    ] == [
        ("train-1", "f", "east", None, None, "1:0:east", "2"),
        ("train-1", ";", "none", None, None, "1:0:east", "2"),
        ("train-1", "a", "west", "A", 1, "1:0:east", "2"),
    ]
    assert result.table["context", "condition", "walls"].row(3) == ("test-1", condition, None)
    assert "Dropped 1 where the key is not one of the eight." in result.findings


def test_contexts_that_contradict_the_design_keep_their_numbers(tmp_path):
    records = [press(0, 1, 0, 1, 70, "right", "B", 10)]
    source = save(tmp_path, psiturk_session(records), "run.json")
    result = cogtransfer.import_(source, "franklin-frank")
    assert result.table["context"].to_list() == ["0"]
    assert "match no built-in design" in result.warnings[0]


@pytest.mark.parametrize(
    ("name", "people", "trials", "options"),
    [
        ("gershman2018.csv", 45, 9000, 2),
        ("jspsych", 3, 270, 3),
        ("psiturk-trialdata.csv", 10, 214, 3),
    ],
)
def test_real_bandit_files_import_by_their_drafts_and_fit(
    shared_data, tmp_path, name, people, trials, options
):
    source = shared_data / "lab-files" / name
    cogtransfer.import_(source, out=(draft := tmp_path / "draft.toml"))
    if name == "psiturk-trialdata.csv":  # its phase numbers the games, and the draft asks
        question = re.search(r"stretches = .*'phase'.*", text := draft.read_text())[0]
        block = 'block = { from = "phase", again = "new" }'
        draft.write_text(re.sub("block = .*", block, text.replace(question, "")))
    imported = cogtransfer.import_(source, tmp_path / "draft.toml", out=tmp_path / "table.csv")
    fits = cogtransfer.fit(imported, "frl", method="ml")["fits"]
    assert (len(fits), fits["n_choices"].sum()) == (people, trials)
    assert name != "jspsych" or fits["n_choices"].to_list() == [90] * 3
    assert fits["log_likelihood"].sum() > trials * math.log(1 / options)


def test_the_real_grid_world_run_imports_and_fits(shared_data, tmp_path):
    source = shared_data / "lab-files" / "psiturk-gridworld.json"
    cogtransfer.import_(source, "franklin-frank", out=tmp_path / "table.csv")
    data = read_data(tmp_path / "table.csv")
    [person] = data.people
    assert (len(data.frame), len(person.episode.presses)) == (365, 48)
    assert (data.frame["reward"].sum(), person.condition) == (41, "switch")
    assert set(data.table.numbers("instructions_ms")) == {1097 + 536 + 1232 + 538 + 517 + 527}
    assert set(data.labels["context"]) == set(cogtransfer.load_design("joint-structure").contexts)
    fits = cogtransfer.fit(tmp_path / "table.csv", "flat", method="ml")["fits"]
    assert fits["log_likelihood"][0] > 365 * math.log(1 / 8)
