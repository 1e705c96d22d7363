"""However a table was saved, it means the same, or is refused with the cause and the row."""

import csv
import io
import pickle
import re
import unicodedata

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from files.samples import BANDIT, BANDIT_MEANS, GRID, GRID_MEANS, MEANS, meaning, rows, save

import cogtransfer
from cogtransfer import InputError
from cogtransfer.files.tables import delimited
from cogtransfer.files.tables.reading import read_data, read_table


def joined(cells, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(cells)
    return text.getvalue()


def edited(text, edit):
    header, *body = rows(text)
    return [header, *([edit(cell) for cell in row] for row in body)]


def headed(text, edit):
    header, *body = rows(text)
    return joined([[edit(cell) for cell in header], *body])


def indexed(text, title):
    header, *body = rows(text)
    return [[*title, *header], *([number, *row] for number, row in enumerate(body, 1))]


WAYS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "utf-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "accents apart": lambda text: text.replace("é", unicodedata.normalize("NFD", "é"), 1),
    "bars": lambda text: text.replace(",", "|"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "quoted": lambda text: joined(rows(text), quoting=csv.QUOTE_ALL),
    "decimal commas": lambda text: (
        "sep=;\n" + joined(edited(text, lambda cell: cell.replace(".", ",")), delimiter=";")
    ),
    "titles": lambda text: "Study 1, spring\nExported:,2024\n\n" + text,
    "padded title": lambda text: "Study 1" + "," * (len(rows(text)[0]) - 1) + "\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n  \n", 2) + ",,,\n\n",
    "empty last column": lambda text: text.replace("\n", ",\n"),
    "capitals": lambda text: headed(text, str.upper),
    "words": lambda text: headed(text, lambda cell: cell.replace("_", " ").title() + " "),
    "pandas index": lambda text: joined(indexed(text, [""])),
    "R index read again": lambda text: joined(indexed(text, ["X"])),
    "write.table": lambda text: joined(
        indexed(joined(edited(text, lambda cell: cell or "NA")), []), delimiter=" "
    ),
    "nan": lambda text: joined(edited(text, lambda cell: cell or "nan")),
    "None": lambda text: joined(edited(text, lambda cell: cell or "None")),
    "2.0": lambda text: joined(edited(text, lambda cell: re.sub(r"^\d$", r"\g<0>.0", cell))),
    "columns reversed": lambda text: joined(row[::-1] for row in rows(text)),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("text", MEANS, ids=["bandit", "grid"])
def test_a_table_means_the_same_however_it_was_saved(tmp_path, text, way):
    assert meaning(save(tmp_path, WAYS[way](text))) == MEANS[text]


@pytest.mark.parametrize("way", ["clean", "quoted", "nan"])
def test_the_compact_form_of_a_large_table_means_the_same(tmp_path, monkeypatch, way):
    header, *body = BANDIT.splitlines(keepends=True)
    text = header + "".join(f"{copy}{line}" for copy in "abcdefghij" for line in body)
    path = save(tmp_path, WAYS[way](text))
    plain = cogtransfer.replay(path, "frl").table
    monkeypatch.setattr(delimited, "COMPACT_FROM", 0)
    assert pl.Categorical in read_data(path).table.frame.dtypes
    assert [person[1:] for person in meaning(path)] == [person[1:] for person in BANDIT_MEANS] * 10
    assert cogtransfer.replay(path, "frl").table.equals(plain)


def test_bandit_rows_in_any_order_keep_people_and_stages_in_order(tmp_path):
    header, *body = rows(BANDIT)
    path = save(tmp_path, joined([header, *reversed(body)]))
    assert meaning(path) == BANDIT_MEANS
    assert read_data(path).stages == ["early", "late"]


def test_numbered_presses_may_come_in_any_order(tmp_path):
    header, *body = indexed(GRID, ["press"])
    assert meaning(save(tmp_path, joined([header, *reversed(body)]))) == GRID_MEANS


@pytest.mark.parametrize("order", [(5, 4, 3, 2, 1, 0), (1, 0, 2, 3, 4, 5), (0, 3, 1, 4, 2, 5)])
def test_shuffled_presses_with_no_numbers_are_refused(tmp_path, order):
    header, *body = rows(GRID)
    with pytest.raises(InputError, match="column 'press'"):
        read_data(save(tmp_path, joined([header, *(body[index] for index in order)])))


def test_grid_trials_may_be_numbered_anew_in_each_block(tmp_path):
    text = GRID.replace("trial,", "block,trial,").replace(",train", ",1,train")
    assert meaning(save(tmp_path, text.replace(",test", ",1,test"))) == GRID_MEANS


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("赤", "utf-8"), ("ÅÄÖ", "utf-8"), ("★", "utf-8"), ("赤", "utf-16"), ("学習,テスト", "cp932")],
)
def test_labels_keep_their_letters(tmp_path, label, encoding):
    text = "participant,label\n" + f'p,"{label}"\n' * 20
    table = read_table(save(tmp_path, text.encode(encoding)))
    assert set(table.frame["label"]) == {label}
    assert bool(table.notes) == (encoding == "cp932")


@pytest.mark.parametrize("name", ["Müller", "Jörg", "Schäfer", "Özil", "Søren", "Muñoz", "João"])
@pytest.mark.parametrize("rows", [2, 3000])
def test_one_name_in_windows_1252_keeps_its_letters(tmp_path, name, rows):
    text = f"participant;age\r\n{name};20\r\n" + "".join(f"p{n};2,5\r\n" for n in range(rows))
    assert read_table(save(tmp_path, text.encode("cp1252"))).frame["participant"][0] == name


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["Miller", "Müller"])
def test_utf_16_with_no_mark_is_named_as_the_cause(tmp_path, encoding, name):
    with pytest.raises(InputError, match="UTF-16 with no byte-order mark"):
        read_table(save(tmp_path, f"participant,age\n{name},20\n".encode(encoding)))


@pytest.mark.parametrize("body", ["a,1, \n,,\nb,,#é\n", "a,1,x\nb,2", "a,1\nb,2,y,\n", "\na,1,x\n"])
def test_a_file_with_no_quotes_is_read_like_one_with_them(tmp_path, body):
    plain, quoted = (
        read_table(save(tmp_path, f"Title\n\nparticipant,n,note\n{rows}"))
        for rows in (body, body.replace("a", '"a"'))
    )
    assert plain.frame.equals(quoted.frame)
    assert (plain.lines.tolist(), plain.notes) == (quoted.lines.tolist(), quoted.notes)


def test_goals_keep_their_case(tmp_path):
    assert read_data(save(tmp_path, GRID)).labels["goal"] == ["A", "b"]


@pytest.mark.parametrize("text", MEANS, ids=["bandit", "grid"])
def test_frames_and_parquet(tmp_path, text):
    polars = pl.read_csv(text.encode(), schema_overrides={"participant": pl.String})
    pandas = pd.read_csv(io.StringIO(text), dtype={"participant": str})
    polars.write_parquet(tmp_path / "a [1].parquet")
    others = [pandas.convert_dtypes(), pandas.astype("category"), pandas.set_index("participant")]
    for source in [polars, polars.lazy(), tmp_path / "a [1].parquet", pandas, *others]:
        assert meaning(source) == MEANS[text]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows(text), 2):
                for column, cell in enumerate(cells, 1):
                    if cell.startswith("#"):
                        sheet.write_formula(row, column, "=1/0", None, cell)
                    else:
                        is_number = cell != "007" and re.fullmatch(r"-?\d[\d.e-]*", cell)
                        sheet.write(row, column, float(cell) if is_number else cell)
    return path


def test_a_workbook_gives_its_one_table_with_every_digit(tmp_path):
    assert meaning(workbook(tmp_path / "a.xlsx", about="Notes", data=GRID)) == GRID_MEANS
    text = BANDIT.replace("0.5", "1.234567890123e-12")
    assert meaning(workbook(tmp_path / "b.xlsx", data=text))[0][-1] == [1.234567890123e-12, -1.25]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"one": BANDIT, "two": BANDIT}, "sheets one, two"),
        ({"one": BANDIT.replace("2,1200", "0,1200")}, r"row 7 \(choice is '0'\)"),
        ({"one": BANDIT.replace("red", "#REF!", 1)}, "row 4, column 6: #REF!"),
    ],
)
def test_bad_workbooks(tmp_path, sheets, message):
    with pytest.raises(InputError, match=message):
        read_data(workbook(tmp_path / "a.xlsx", **sheets))


def rewards(tmp_path, *cells, separator=";"):
    body = [["p", 1, trial, 1, cell] for trial, cell in enumerate(cells)]
    header = ["participant", "block", "trial", "choice", "reward"]
    return meaning(save(tmp_path, joined([header, *body], delimiter=separator)))[0][-1]


def test_a_decimal_mark_is_read_only_where_the_column_proves_it(tmp_path):
    assert rewards(tmp_path, "1,234", "0,500") == [1.234, 0.5]
    assert rewards(tmp_path, "1.234", "2.5", "−3") == [1.234, 2.5, -3]
    assert rewards(tmp_path, "1.234", "5", separator=",") == [1.234, 5]
    with pytest.raises(InputError, match="group thousands"):
        rewards(tmp_path, "1.250", "500", separator="\t")
    for cells in [("1,234", "500"), ("1.234", "500"), ("1.234", "2,5"), ("1,234.5", "2")]:
        with pytest.raises(InputError, match=r"row \d \(reward is"):
            rewards(tmp_path, *cells)


def test_ids_held_as_numbers_lose_their_decimal_but_others_are_untouched():
    for ids, names in [([1.0, 2.0], ["1", "2"]), (["1.0", "1.10"], ["1.0", "1.10"])]:
        frame = pl.DataFrame({"participant": ids, "block": 1, "trial": 1, "choice": 1, "reward": 0})
        assert [person.name for person in read_data(frame).people] == names


BAD = [
    (BANDIT, "reward,", "rewrad,", "missing column 'reward'. Did you mean 'rewrad'"),
    (BANDIT, "2,1200", "0,1200", "row 5 (choice is '0'): choices count from 1"),
    (BANDIT, "2,1200", "3,1200", "row 5 (choice is '3'): there are only 2 options"),
    (BANDIT, "2,1200", "1.5,1200", "row 5 (choice is '1.5'): choice must be a whole"),
    (BANDIT, "2,1200", ",1200", "row 5 (reward is '1200'): a reward with no choice"),
    (BANDIT, "2,1200", "2,NA", "row 5 (choice is '2'): a choice with no reward"),
    (BANDIT, "1200", "inf", "row 5 (reward is 'inf')"),
    (BANDIT, "1200", "1,200", "row 5: 10 cells under a header of 9"),
    (BANDIT, "1200", '"1200', "row 5: a quoted cell does not end"),
    (BANDIT, "007,2,1", "007,1,1", "rows 2, 4 (trial is '1'): duplicate trial"),
    (BANDIT, "late,blé,red,1", "late,blé,Red,1", "row 7: the color feature 'Red' is also spelled"),
    (BANDIT, "late,blé,red,1", "late,blé,#REF!,1", "row 7 (option2_color is '#REF!')"),
    (BANDIT, "p2,1,2", "P2,1,2", "row 7: the participant 'P2' is also spelled 'p2'"),
    (BANDIT, "p2,1,2,late", "p2,1,2,Late", "the stage 'Late' is also spelled 'late'"),
    (BANDIT, "p10", "Total", "row 5 (participant is 'Total'): this looks like a row of totals"),
    (BANDIT, "Note", "Reward", "two columns named 'reward'"),
    (
        BANDIT,
        "participant",
        BANDIT.splitlines()[1] + "\nparticipant",
        "row 1: there seem to be data",
    ),
    (BANDIT, BANDIT, "\n", "is empty"),
    (BANDIT, BANDIT, BANDIT.splitlines()[0], "a header but no rows"),
    (GRID, "s,none", "q,none", "row 5 (key is 'q')"),
    (GRID, "s,none", "s,up", "row 5 (move is 'up')"),
    (GRID, "b,0", "A,0", "row 7 (goal is 'A'): goal must name"),
    (GRID, "b,0", "b,", "row 7 (goal is 'b'): a goal with no reward"),
    (GRID, "test-1,5,4", "test-2,5,4", "row 7 (context is 'test-2'): the context changes"),
]


@pytest.mark.parametrize(("text", "old", "new", "message"), BAD, ids=[case[3] for case in BAD])
def test_bad_input_exits_2_with_the_cause_and_place(cli, tmp_path, text, old, new, message):
    path = save(tmp_path, text.replace(old, new))
    status, printed = cli("replay", path, "--out", tmp_path / "out.csv")
    assert status == 2
    assert str(path) in printed
    assert message in printed
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(("note", "line"), [("a", 8), ('"two\nlines"', 9)])
def test_rows_are_the_files_own_lines(tmp_path, note, line):
    text = BANDIT.replace(",a\n", f",{note}\n,,,,,,,,\n").replace("2,1200", "0,1200")
    with pytest.raises(InputError, match=f"row {line} "):
        read_data(save(tmp_path, "Title\n\n" + text))


def test_a_code_for_a_missed_trial_is_not_taken_for_an_arm(tmp_path):
    text = "participant,block,trial,choice,reward\np,1,1,1,0\np,1,2,2,0\np,1,3,9,0\n"
    with pytest.raises(InputError, match=r"row 4 \(choice is '9'\): nobody chose option 3"):
        read_data(save(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (BANDIT.replace("1,0,f", ""), "row 7: fewer cells"),
        (BANDIT.replace("stage", "stages"), "Did you mean 'stage'"),
        (BANDIT.replace("red", "None"), "'None' was read as a feature"),
        (BANDIT.encode("cp1252"), "was read as"),
        (
            BANDIT
            + "".join(f"{person},1,1,late,red,blé,1,0,\n" for person in "abcdef").replace(
                "red", "rde", 1
            ),
            "row 8: the color feature 'rde' is shown only here",
        ),
        (GRID.rpartition("007")[0], "row 6: a trial ends at no goal"),
    ],
    ids=range(6),
)
def test_what_was_assumed_is_said(tmp_path, text, note):
    assert note in " ".join(read_data(save(tmp_path, text)).notes)


def test_a_pickle_is_never_opened(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "opened").touch, ()

    for name in ("data.pkl", "data.csv"):
        path = save(tmp_path, pickle.dumps(Trap()), name)
        for read in (read_table, cogtransfer.import_):
            with pytest.raises(InputError, match="pickle"):
                read(path)
    assert not (tmp_path / "opened").exists()


def test_replay_carries_other_columns_untouched(tmp_path):
    others = {"Age Group": "007", "^a.*$": "NA", "model": "1,50", "P choice": "2.0", "x-y": "=1"}
    frame = pl.read_csv(BANDIT.encode(), infer_schema=False)
    frame = frame.hstack([pl.Series(name, [cell] * len(frame)) for name, cell in others.items()])
    cogtransfer.replay(frame, "random", out=tmp_path / "out.csv")
    first = next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    kept = [first[name] for name in ("Age Group", "^a.*$", "input_model", "input_P choice", "x-y")]
    assert kept == ["007", "NA", "1,50", "2.0", "'=1"]
    assert (first["participant"], first["Note"], first["p_choice"]) == ("007", "a", "0.5")


@pytest.mark.parametrize("error", ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#VALUE!"])
def test_no_error_in_a_workbook_passes_for_a_missed_trial(tmp_path, error):
    text = BANDIT.replace("red,,,b", f"red,{error},{error},b")
    with pytest.raises(InputError, match=re.escape(f"row 5, column 8: {error} is a spreadsheet")):
        read_data(workbook(tmp_path / "a.xlsx", data=text))


def test_a_workbooks_missing_values_and_far_formatting_are_empty(tmp_path):
    text = BANDIT.replace("red,,,b", "red,#N/A,#N/A,b")
    assert meaning(workbook(tmp_path / "a.xlsx", data=text)) == BANDIT_MEANS
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["participant", "p"])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert read_table(tmp_path / "b.xlsx").frame.rows() == [("p",)]
