"""Files as labs have them give the trials that were played, or a refusal with the remedy."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from files.samples import save
from files.test_importing import as_csv, press, psiturk_session
from files.test_reading_tables import workbook
from scipy.io import savemat

import cogtransfer
from cogtransfer import InputError

PLAIN = {
    "participant": '"id"',
    "block": "{ value = 1 }",
    "trial": "{ count = true }",
    "choice": '"key"',
    "reward": '"won"',
}


def run(folder, source, before="", **columns):
    """Import a path, a text or several named texts, with changes to the plain mapping."""
    if isinstance(source, dict):
        for name, text in source.items():
            save(folder, text, f"raw/{name}")
        source = folder / "raw"
    elif isinstance(source, str | bytes):
        source = save(folder, source)
    lines = [f"{name} = {line}" for name, line in (PLAIN | columns).items()]
    mapping = save(folder, "\n".join([before, "[columns]", *lines]), "m.toml")
    return cogtransfer.import_(source, mapping)


def played(result, *names):
    rows = result.table[names or ("participant", "choice", "reward")].rows()
    return " ".join(":".join(str(cell or "-") for cell in row) for row in rows)


def warned(result):
    return " ".join(result.warnings)


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("Participant ID,key,won\nx,2,5\nx,1,7\n", "Participant ID"),
        ("Participant 3, pilot\nid;day;key;won;note\nx;1 May;2;5;a\nx;1 May;1;7;b\n", "id"),
        ("id,role,key,won\nx,participant,2,5\nx,participant,1,7\n", "id"),
        ("\ufeffid,key,won\nx,2,5\n\ufeffwon,id,key\n7,x,1\n", "id"),
    ],
)
def test_the_header_and_separator_do_not_hang_on_the_word_participant(tmp_path, text, field):
    assert played(run(tmp_path, text, participant=f'"{field}"')) == "x:2:5 x:1:7"


def test_fields_with_no_header_are_known_by_number(tmp_path):
    columns = {"participant": '"column_1"', "choice": '"2"', "reward": "{ from = 3 }"}
    result = run(tmp_path, "x NA NA\nx 2 5\nx 1 7\n".replace("NA\n", "0\n", 1), **columns)
    assert played(result) == "x:-:- x:2:5 x:1:7"
    assert "row 1 looks like data" in warned(result)
    with pytest.raises(InputError, match=r"Unknown field 'id'.*\n.*row 1 looks like data"):
        run(tmp_path, "id,10,20\nx,2,5\n")


def test_a_header_or_separator_in_doubt_is_said_and_can_be_stated(tmp_path):
    columns = {"participant": "{ value = 'x' }", "choice": '"1"', "reward": '"2"'}
    text = "1,2,3\n2,5,9\n"
    assert "row 1 was taken as the header" in warned(run(tmp_path, text, **columns))
    stated = run(tmp_path, text, "[file]\nheader = 0", **columns)
    assert played(stated) == "x:1:2 x:2:5"
    assert "header" not in warned(stated)
    source = save(tmp_path, "1;0,5\n2;1,5\n")
    assert "';' would do too" in warned(cogtransfer.import_(source))
    stated = run(tmp_path, source, '[file]\nseparator = ";"', **columns)
    assert played(stated) == "x:1:0,5 x:2:1,5"
    layout = '[file]\nheader = 2\nseparator = ":"'
    assert played(run(tmp_path, "a:b:c\nid:key:won\nx:2:5\n", layout)) == "x:2:5"


def test_a_mapping_with_only_a_layout_gives_a_draft_that_keeps_it(tmp_path):
    source = save(tmp_path, "subject:choice:reward\nx:2:5\nx:1:7\n")
    layout = save(tmp_path, 'file.separator = ":"', "layout.toml")
    cogtransfer.import_(source, layout, out=tmp_path / "draft.toml")
    assert played(cogtransfer.import_(source, tmp_path / "draft.toml")) == "x:2:5 x:1:7"
    with pytest.raises(InputError, match=r"has no \[columns\]"):
        cogtransfer.import_(source, layout, out=tmp_path / "out.csv")


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_joined_exports_keep_their_own_order_of_columns(tmp_path, order):
    exports = [
        "id,key,won\na,1,2\na,2,1\n",
        "won,b,c,d,e,key,id\n1,0,0,0,0,2,b\n",
        "key,won,id\n1,3,c\n",
    ]
    text = "".join(exports[index] for index in order)
    for source in (text, workbook(tmp_path / "joined.xlsx", data=text)):
        assert played(run(tmp_path, source)) == "a:1:2 a:2:1 b:2:1 c:1:3"


def test_empty_files_and_abandoned_runs_are_left_out_with_a_warning(tmp_path):
    files = {
        "a.csv": "id,key,won,rt\na,1,5,400\na,2,7,500\n",
        "b.csv": "\ufeff\n",
        "c.json": "[]",
        "d.csv": "id,consent\nd,yes\n",
        "e.csv": "id,key,won\ne,2,3\n",
    }
    result = run(tmp_path, files, '[missed]\nrt = ""', rt_ms='"rt"')
    assert played(result) == "a:1:5 a:2:7 e:2:3"
    for said in ("empty, and were left out", "c.json", "d.csv", "e.csv has no field rt"):
        assert said in warned(result)
    with pytest.raises(InputError, match=r"a.csv: Unknown field 'rts'"):
        run(tmp_path, files, rt_ms='"rts"')
    with pytest.raises(InputError, match=r"f.csv, row 2 .* a choice with no reward"):
        run(tmp_path, files | {"f.csv": "id,key,Wins\nf,1,1\n"})


def test_an_eprime_log_is_named_as_one(tmp_path):
    log = "*** Header Start ***\r\nSubject: 4\r\n*** Header End ***\r\n".encode("utf-16")
    with pytest.raises(InputError, match=r"is an E-Prime log.*E-DataAid"):
        cogtransfer.import_(save(tmp_path, log, "task-4-1.txt"))


def test_the_listing_gives_whole_names(tmp_path):
    names = [f"a_rather_long_name_of_a_loop.{number}" for number in range(90)]
    listing = str(cogtransfer.import_(save(tmp_path, as_csv([names, [7] * 90]))))
    assert all(name in listing for name in names)


@pytest.mark.parametrize("before", ["", '[missed]\nkey = ""'])
@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_the_space_bar_is_a_choice_and_no_key_is_a_miss(tmp_path, name, before):
    rows = [["x", "j", 5], ["x", " ", 0], ["x", None, 0]]
    text = json.dumps([dict(zip(["id", "key", "won"], row, strict=True)) for row in rows])
    text = text if name == "a.json" else as_csv([["id", "key", "won"], *rows]).replace("x", '"x"')
    choice = '{ from = "key", recode = { j = 1, " " = 2 } }'
    assert played(run(tmp_path, {name: text}, before, choice=choice)) == "x:1:5 x:2:0 x:-:-"


def test_psychopys_lists_dotted_names_and_seconds(tmp_path):
    text = "id,resp.keys,resp.rt,won\nx,\"['k', 'd']\",[0.57],5\nx,None,,1\nx,['d'],[1.1],7\n"
    result = run(
        tmp_path,
        text,
        '[missed]\nresp.keys = "None"',
        choice='{ from = "resp.keys", item = 1, recode = { d = 1, k = 2 } }',
        rt_ms='{ from = "resp.rt", item = 1, times = 1000 }',
    )
    assert played(result, "choice", "reward", "rt_ms") == "2:5:570.0 -:-:- 1:7:1100.0"
    assert "in seconds" in warned(run(tmp_path, "id,key,won,rt\nx,1,1,0.4\n", rt_ms='"rt"'))


VISITS = "id,day,game,n,key,won\nx,1,1,1,1,5\nx,1,2,2,2,6\nx,2,1,3,2,7\nx,2,2,4,1,8\n"


@pytest.mark.parametrize("trial", ["{ count = true }", '"n"'])
def test_blocks_that_come_back_are_not_merged_unasked(tmp_path, trial):
    with pytest.raises(InputError, match=r"rows 4, 5 .* comes back .* session ="):
        run(tmp_path, VISITS, block='"game"', trial=trial)
    for again, expected in [("new", "1:5 2:6 3:7 4:8"), ("same", "1:5 1:7 2:6 2:8")]:
        block = f'{{ from = "game", again = "{again}" }}'
        assert (
            played(run(tmp_path, VISITS, block=block, trial=trial), "block", "reward") == expected
        )


def test_blocks_are_not_merged_across_files_or_an_unmapped_session(tmp_path):
    header, *rows = VISITS.splitlines(keepends=True)
    files = {"1.csv": header + "".join(rows[:2]), "2.csv": header + "".join(rows[2:])}
    uneven = "id,Session,game,n,key,won\nx,1,1,1,1,5\nx,1,2,1,2,6\nx,2,1,2,2,7\n"
    for source in (files, uneven):
        with pytest.raises(InputError, match="comes back"):
            run(tmp_path, source, block='"game"', trial='"n"')


@pytest.mark.parametrize("block", ['{ from = "game", again = "new" }', "{ count = true }"])
def test_blocks_numbered_in_two_files_of_one_person_are_not_merged(tmp_path, block):
    text = "id,game,n,key,won\nx,1,1,1,{}\nx,1,2,2,0\nx,2,1,2,{}\nx,2,2,1,0\n"
    files = {"a.csv": text.format(5, 6), "b.csv": text.format(7, 8)}
    with pytest.raises(InputError, match="earlier file too"):
        run(tmp_path, files, block=block, trial='"n"')
    result = run(tmp_path, files, block=block, trial='"n"', session='{ file = "name" }')
    assert played(result, "session", "block", "reward").split()[::2] == [
        "a:1:5",
        "a:2:6",
        "b:1:7",
        "b:2:8",
    ]
    with pytest.raises(InputError, match="trial"):  # counted from 1 in both
        run(tmp_path, files)


def test_counts_run_anew_in_each_session(tmp_path):
    result = run(tmp_path, VISITS, session='"day"', block='"game"')
    assert played(result, "session", "block", "trial", "reward") == (
        "1:1:1:5 1:2:1:6 2:1:1:7 2:2:1:8"
    )


FILL = '[fill]\nid = "down"\nwon = "next"\n[keep]\nkind = "pick"'
SCREENS = "id,kind,key,won\na,hello,,\n,pick,1,\n,pay,,5\nb,pick,2,\n,pay,,7\n"


def test_a_value_is_filled_down_or_taken_from_the_next_row(tmp_path):
    assert played(run(tmp_path, SCREENS, FILL)) == "a:1:5 b:2:7"


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (",pick,1,\nc,pay,,9\n", "row 7 .* a choice with no reward"),
        ("kind,key,won,id\npick,1,,\npay,,9,\n", "row 8: participant is empty"),
    ],
)
def test_nothing_is_filled_across_people(tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, SCREENS + more, FILL)


def test_nothing_is_filled_across_files(tmp_path):
    with pytest.raises(InputError, match=r"2.csv, row 2: participant is empty"):
        run(tmp_path, {"1.csv": SCREENS, "2.csv": "id,kind,key,won\n,pick,1,\n,pay,,9\n"}, FILL)


def test_a_near_spelling_of_a_value_to_keep_is_pointed_out(tmp_path):
    result = run(tmp_path, "id,phase,key,won\nx,task,1,5\nx,Task.,2,7\n", 'keep.phase = "task"')
    assert "where phase is 'Task.' were dropped" in warned(result)


def test_a_field_may_be_spelled_otherwise_in_some_sessions(tmp_path):
    runs = [
        [{"id": "a", "phase": "task", "key": 1, "won": 5}],
        [{"phase": "consent"}, {"id": "b", "Phase": "task", "Key": 2, "won": 7}],
    ]
    result = run(tmp_path, {"all.json": json.dumps(runs)}, 'keep.phase = "task"')
    assert played(result) == "a:1:5 b:2:7"


@pytest.mark.parametrize("first", [["pick", 2, 4], "begin", {"phase": "begin"}, 3])
def test_psiturks_records_may_be_lists_or_text(tmp_path, first):
    records = [first, ["pick", 1, 5], "rest", ["pick", 2, 7]]
    text = as_csv(["w:a", n, 1600000000000, json.dumps(record)] for n, record in enumerate(records))
    columns = {"participant": '"uniqueid"', "choice": '"2"', "reward": '"3"'}
    result = run(tmp_path, text, 'keep.column_1 = "pick"', **columns)
    assert played(result, "reward") == ("4 5 7" if isinstance(first, list) else "5 7")


def database(path, **tables):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE amt_hit (hitid)")
        for name, rows in tables.items():
            connection.execute(f"CREATE TABLE {name} (workerid, cond, datastring)")
            connection.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", rows)
    return path


def test_psiturks_database_is_read_and_left_as_it_was(tmp_path):
    session = psiturk_session([{"id": "a", "key": 2, "won": 5}, {"id": "a", "key": 1, "won": 7}])
    rows = [("left early", 0, None), ("w", 1, session)]
    path = database(tmp_path / "a #1?.db", turkdemo=rows)
    before = path.read_bytes()
    dump = as_csv([["workerid", "cond", "datastring"], ["left early", 0, "NULL"], rows[1]])
    for source in (path, dump):
        result = run(tmp_path, source, condition='"cond"')
        assert played(result, "condition", "choice", "reward") == "1:2:5 1:1:7"
        assert "no data were saved" in warned(result)
    assert path.read_bytes() == before
    both = database(tmp_path / "both.db", pilot=[], study=rows)
    with pytest.raises(InputError, match="has the tables amt_hit, pilot, study"):
        run(tmp_path, both)
    assert played(run(tmp_path, both, 'file.table = "study"')) == "a:2:5 a:1:7"


KEYS, WINS = np.array([2, np.nan, 1]), np.array([0.5, np.nan, 7])
STRUCTS = np.array([(2, 0.5), ([], []), (1, 7)], [("key", object), ("won", object)])


@pytest.mark.parametrize(
    ("variables", "choice", "reward"),
    [
        ({"M": np.column_stack([KEYS, WINS])}, "column_1", "column_2"),
        ({"key": KEYS, "won": WINS[:, None]}, "key", "won"),
        ({"data": {"key": KEYS, "won": WINS}}, "data.key", "data.won"),
        ({"trials": STRUCTS}, "key", "won"),
    ],
)
def test_matlabs_matrices_vectors_and_structs(tmp_path, variables, choice, reward):
    (tmp_path / "raw").mkdir()
    savemat(tmp_path / "raw/s.mat", variables | {"id": "007"}, do_compression=True)
    result = run(tmp_path, tmp_path / "raw", choice=f'"{choice}"', reward=f'"{reward}"')
    assert played(result) == "007:2:0.5 007:-:- 007:1:7"


def test_matlab_variables_of_other_lengths_need_a_name(tmp_path):
    savemat(path := tmp_path / "s.mat", {"id": 4, "key": KEYS, "won": WINS, "keys": [70, 74]})
    with pytest.raises(InputError, match=r"key \(3 rows\).*keys \(2 rows\).*table ="):
        run(tmp_path, path)
    assert played(run(tmp_path, path, 'file.table = "key"')) == "4:2:0.5 4:-:- 4:1:7"
    with pytest.raises(InputError, match="not a readable MATLAB file"):
        run(tmp_path, save(tmp_path, b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "new.mat"))


def test_a_matlab_file_that_crashes_scipy_is_refused(tmp_path):
    savemat(path := tmp_path / "s.mat", {"key": KEYS})
    doubles = (9).to_bytes(4, "little") + KEYS.nbytes.to_bytes(4, "little")
    path.write_bytes(path.read_bytes().replace(doubles, b"\xc8" + doubles[1:]))
    with pytest.raises(InputError, match="is damaged"):
        cogtransfer.import_(path)


def test_the_mapping_is_never_written_over(tmp_path):
    mapping = save(tmp_path, "[columns]\nparticipant = 'id'", "mapping.csv")
    with pytest.raises(InputError, match="overwrite"):
        cogtransfer.import_(save(tmp_path, "id,key\nx,1\n"), mapping, out=mapping)


def grid_sessions(folder, **people):
    rows = [[psiturk_session(records).replace("w:a", name)] for name, records in people.items()]
    source = save(folder, as_csv([["status", "datastring"], *([3, *row] for row in rows)]))
    return cogtransfer.import_(source, "franklin-frank")


def won(trial, **changes):
    return press(trial, 1, 0, 1, 65, "left", "A", 10) | changes


def test_franklin_and_franks_phase_has_two_spellings(tmp_path):
    other = {key.replace("phase", "Phase"): value for key, value in won(0).items()}
    result = grid_sessions(
        tmp_path, a=[won(0)], b=[{"phase": "INSTRUCTIONS"}, other], c=[won(0, phase="Demo")]
    )
    assert played(result, "participant") == "a b"
    assert "no row of c has the phase" in warned(result)


def test_of_several_attempts_the_longest_is_kept_with_a_warning(tmp_path):
    attempts = [won(0, rt=301), won(0, rt=302), won(1, rt=303), won(0, rt=304), won(1, rt=305)]
    result = grid_sessions(tmp_path, a=attempts, b=[won(0)])
    assert played(result, "participant", "trial", "rt_ms") == "a:1:302 a:2:303 b:1:200"
    assert "a began the task more than once" in warned(result)


def test_matlab_struct_arrays_with_the_same_fields_do_not_replace_each_other(tmp_path):
    savemat(path := tmp_path / "s.mat", {"id": 4, "trials": STRUCTS, "practice": STRUCTS[::-1]})
    result = run(tmp_path, path, choice='"trials.key"', reward='"trials.won"')
    assert played(result) == "4:2:0.5 4:-:- 4:1:7"
    with pytest.raises(InputError, match="Unknown field 'key'"):
        run(tmp_path, path, 'file.table = "trials"')


def test_a_title_that_starts_with_matlab_is_only_a_title(tmp_path):
    assert played(run(tmp_path, "MATLAB export\nid,key,won\nx,2,5\n")) == "x:2:5"
