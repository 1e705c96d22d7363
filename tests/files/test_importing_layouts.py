"""Derived fields, nested trials, blocks that only the trial numbers show, and several layouts."""

import json

import polars as pl
import pytest
from files.samples import save
from files.test_importing_sources import played, run, warned

import cogtransfer
from cogtransfer import InputError

CARDS = """\
id;key;gain;loss;left;right;pair;total;code
x;1;100;-250;1;0;A;1;07
x;2;0,5;0;0;2;A;3;07
x;late;;;1;1;B;3;08
x;2;50;0;4;3;B;6;08
"""


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("gain + loss", "-150 0.5 - 50"),
        ('CASE WHEN key = 1 THEN "left" ELSE "right" END', "1 2 - 3"),
        ("total - COALESCE(LAG(total) OVER (PARTITION BY id ORDER BY total), 0)", "1 2 - 3"),
        ("gain > 1", "1 0 - 1"),
        ("gain * 0.1 * 3", "30 0.15 - 15"),
    ],
)
def test_a_reward_is_derived_from_several_fields(tmp_path, expression, values):
    result = run(tmp_path, CARDS, f"missed.key = 'late'\nderive.won = '{expression}'")
    assert played(result, "reward") == values


def test_a_label_is_derived_alike_in_files_with_and_without_fractions(tmp_path):
    files = {
        "a.csv": "id,key,won,size,code\na,1,1,2,07\na,2,0,2.5,07\n",
        "b.csv": "id,key,won,size,code\nb,1,1,2,07\nb,2,0,3,10\n",
    }
    result = run(tmp_path, files, '''derive.shown = "CONCAT(size, '_', code)"''', shown='"shown"')
    assert played(result, "shown") == "2_07 2.5_07 2_07 3_10"


def test_derived_fields_build_on_each_other_and_can_choose_rows(tmp_path):
    before = "missed.key = 'late'\ndrop.big = 1\n[derive]\nwon = 'gain + loss'\nbig = 'won < -100'"
    assert played(run(tmp_path, CARDS, before)) == "x:2:0.5 x:-:- x:2:50"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("gain +", "derive.won: This is not an SQL expression"),
        ("gain loss", "The last word, 'loss', would be ignored"),
        ("gian + loss", "Unknown field 'gian'. Did you mean 'gain'?"),
        ("gain + pair", r"rows 2, 3, 4, 5 .pair is 'A'.: pair must be a finite number"),
        ("COLUMNS('a')", "one value for each row"),
        ("gain" + "+0" * 2000, "at most 2000 characters"),
    ],
    ids=["syntax", "no operator", "field", "type", "several", "long"],
)
def test_a_bad_expression_is_refused_with_its_cause(tmp_path, expression, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, CARDS, f'missed.key = "late"\nderive.won = "{expression}"')


@pytest.mark.parametrize(
    "expression",
    [
        "(SELECT max(secret) FROM read_csv('{}'))",
        "gain IN (select secret/**/fRoM/**/read_csv('{}'))",
        "EXISTS (SELECT 1from read_parquet('{}'))",
        "gain IN (FROM read_ipc('{}'))",
        "gain IN (VALUES (1) |> JOIN read_json('{}') ON true)",
    ],
)
def test_an_expression_that_would_read_a_file_never_reaches_polars(
    tmp_path, monkeypatch, expression
):
    other = save(tmp_path, "secret\n42\n", "other.csv")
    monkeypatch.setattr(pl, "sql_expr", lambda text: pytest.fail(f"Polars was given {text}"))
    with pytest.raises(InputError, match="cannot read a table or a file"):
        run(tmp_path, CARDS, f"derive.won = {json.dumps(expression.format(other))}")


def test_polars_has_no_function_that_reads_a_file_within_an_expression(tmp_path):
    other = save(tmp_path, "secret\n42\n", "other.csv")
    for kind in ("csv", "json", "parquet", "ipc"):
        with pytest.raises(InputError, match="unsupported function"):
            run(tmp_path, CARDS, f'''derive.won = "read_{kind}('{other}')"''')


def test_trials_within_blocks_within_people_unfold(tmp_path):
    def block(*wins):
        return {"trials": [{"key": 1 + won % 2, "pay": {"won": won}} for won in wins]}

    people = [{"id": "a", "blocks": [block(1, 2), block(3, 4)]}, {"id": "b", "blocks": []}]
    people.append({"id": "c", "blocks": [block(5, 6)]})
    before = 'file.unfold = ["blocks", "trials"]'
    columns = {"block": '"nested_2"', "trial": '"nested_3"', "reward": '"pay.won"'}
    result = run(tmp_path, {"a.json": json.dumps(people)}, before, **columns)
    assert played(result, "participant", "block", "trial", "reward") == (
        "a:1:1:1 a:1:2:2 a:2:1:3 a:2:2:4 c:1:1:5 c:1:2:6"
    )


def test_lists_that_do_not_match_or_are_not_there_are_refused(tmp_path):
    text = 'id,key,won\nx,"[1, 2]","[5, 6]"\nx,"[1, 2]","[5, 6, 7]"\n'
    with pytest.raises(InputError, match=r"row 3: .* key has 2, won has 3"):
        run(tmp_path, text, 'file.unfold = ["key", "won"]')
    with pytest.raises(InputError, match="Unknown field 'wonn'"):
        run(tmp_path, text, 'file.unfold = ["key", "wonn"]')


RESTARTS = "id,n,key,won\nx,0,1,1\nx,1,2,2\nx,1,1,3\nx,0,1,4\nx,1,2,5\ny,0,2,6\ny,1,1,7\n"


def test_a_block_starts_where_trial_numbers_start_again(tmp_path):
    text = RESTARTS.replace("x,1,1,3", "x,2,1,3")
    with pytest.raises(InputError, match=r"row 5 .* start again.* block = \{ count = true \}"):
        run(tmp_path, text, trial='"n"')
    result = run(tmp_path, text, trial='"n"', block="{ count = true }")
    assert played(result, "participant", "block") == "x:1 x:1 x:1 x:2 x:2 y:1 y:1"
    assert result.findings[-3:] == [
        "2 participants had 7 trials, 2 to 5 each, and missed 0.",
        "They played 3 blocks, 1 to 2 each.",
        "Rewards were 1 to 7.",
    ]
    with pytest.raises(InputError, match=r"rows 3, 4 .* duplicate"):  # a copy starts no block
        run(tmp_path, RESTARTS, trial='"n"', block="{ count = true }")


TWO_LAYOUTS = """
[columns]
participant = { file = "name", pattern = '^[a-z]' }
block = { value = 1 }
trial = { count = true }

[[files]]
match = "*_train.csv"
columns = { stage.value = "learning", choice = "key", reward = "won" }

[[files]]
match = "*_test.txt"
file.separator = ":"
missed.answer = "late"
columns = { stage.value = "test", choice = "answer", outcomes_shown.value = "none" }
"""
FILES = {
    "a_test.txt": "answer:rt\n2:400\nlate:0\n",
    "a_train.csv": "key,won\n1,5\n2,6\n1,7\n",
    "b_test.txt": "answer:rt\n1:400\n2:500\n",
    "b_train.csv": "key,won\n2,8\n1,9\n",
    "notes.txt": "a,b\n1,2\n",
}


def test_learning_and_a_test_in_files_of_two_layouts_make_one_table(tmp_path):
    def imported(mapping):
        return cogtransfer.import_(tmp_path / "raw", save(tmp_path, mapping, "m.toml"))

    for name, text in FILES.items():
        save(tmp_path, text, f"raw/{name}")
    result = imported(TWO_LAYOUTS)
    assert played(result, "participant", "trial", "choice", "reward") == (
        "a:1:1:5 a:2:2:6 a:3:1:7 a:4:2:- a:5:-:- b:1:2:8 b:2:1:9 b:3:1:- b:4:2:-"
    )
    assert played(result, "stage").split()[:5] == ["learning"] * 3 + ["test"] * 2
    assert "notes.txt" in warned(result)
    with pytest.raises(InputError, match=r"a_test.txt, row 3 .* choice must be"):
        imported(TWO_LAYOUTS.replace('missed.answer = "late"', ""))
    with pytest.raises(InputError, match=r"No file matches '\*_tset.txt'"):
        imported(TWO_LAYOUTS.replace("_test", "_tset"))


def test_a_test_without_feedback_needs_no_reward(tmp_path):
    mapping = (
        "[columns]\nparticipant = 'id'\nblock.value = 1\ntrial.count = true\nchoice = 'key'\n"
        "outcomes_shown.value = 'none'"
    )
    result = cogtransfer.import_(
        save(tmp_path, "id,key\nx,1\nx,2\n"), save(tmp_path, mapping, "m.toml")
    )
    assert played(result) == "x:1:- x:2:-"
    assert result.findings[-1] == "There were no rewards."
