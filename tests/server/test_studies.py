"""Conditions, stored designs, pilots and exports."""

import json
import sqlite3
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from server.served import NO_READING, Visitor, changed, in_english, small_bandit, small_grid

import cogtransfer
from cogtransfer import InputError, load_design
from cogtransfer.core.rule import Place
from cogtransfer.files.designs import built_in_designs, format_design, parse_design
from cogtransfer.server.runs.timeline import Timeline, ending_for
from cogtransfer.server.screens.base import screens_of
from cogtransfer.server.screens.screen import ScreenList
from cogtransfer.server.store import schema
from cogtransfer.server.store.revisions import VERSION_TABLE
from cogtransfer.server.store.study import StoredStudy


def conditions(client):
    return [state.run.condition for state in client.study.statuses("person")]


def test_a_crowd_on_two_workers_is_balanced(host, database):
    clients = [host(small_bandit(), database) for _ in range(2)]
    with ThreadPoolExecutor(8) as pool:  # everyone arrives twice
        list(pool.map(lambda n: Visitor(clients[n % 2], str(n // 2)), range(24)))
    assert list(Counter(conditions(clients[0])).values()) == [4, 4, 4]


def test_dropouts_decliners_and_previews_free_their_places(host):
    client = host(small_bandit(**NO_READING, completion_code="REAL", most_participants=3))
    assert Visitor(client, "a", preview=True).go_to("end").screen["code"] == "PREVIEW"
    Visitor(client, "a").go_to("end")
    Visitor(client, "drops")
    Visitor(client, "declines").answer(False)
    client.study.database.write(sa.update(schema.runs).values(loaded_at=0))
    for name in "bc":
        Visitor(client, name)
    _, *freed, second, third = conditions(client)
    assert {second, third} == set(freed)
    assert client.post("/api/join", json={"participant": "d"}).status_code == 403
    assert Visitor(client, "drops").screen["kind"] == "consent"


def test_shares_can_decide_the_allocation(host):
    client = host(small_grid(allocation="shares"))
    for number in range(13):
        Visitor(client, str(number))
    assert Counter(conditions(client)) == {"repeat": 8, "switch": 5}  # as 80 is to 49


def test_the_migrations_make_the_schema_and_a_changed_design_is_refused(database):
    with (
        StoredStudy.start(small_bandit(), database, 5) as study,
        study.database.exclusive() as connection,
    ):
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
    with pytest.raises(InputError, match=r"'feature-transfer'.* in experiment.feedback_ms\."):
        StoredStudy.start(small_bandit(feedback_ms=5), database)
    with pytest.raises(InputError, match="it was 5"):
        StoredStudy.start(small_bandit(), database, 6)


def test_a_grid_refuses_a_bandits_keys_unless_its_study_has_begun(sqlite, monkeypatch):
    design = small_grid(keys=["w", "x", "y", "z"])
    with pytest.raises(InputError, match=r"experiment\.keys is only for bandits"):
        StoredStudy.start(design, sqlite)
    assert not Path(sqlite).exists()
    with monkeypatch.context() as earlier_release:
        earlier_release.delattr(type(screens_of(design)), "check_new_study")
        cogtransfer.pilot(design, "flat", participants=1, database=sqlite)
    StoredStudy.start(design, sqlite).database.close()
    assert cogtransfer.export(database=sqlite, kind="pilot").table["participant"].n_unique() == 1


def test_a_study_outlives_new_and_changed_defaults(sqlite):
    with StoredStudy.start(small_bandit(), sqlite) as study:
        older = study.design.model_dump(mode="json")
        del older["experiment"]["gap_ms"]
        older["experiment"]["feedback_ms"] = 123
        study.database.write(sa.update(schema.study).values(design=json.dumps(older)))
    with StoredStudy.start(small_bandit(), sqlite) as study:
        assert study.design.experiment.feedback_ms == 123


def test_an_sqlite_study_leaves_wal_mode_and_syncs_fully(sqlite):
    StoredStudy.start(small_bandit(), sqlite).database.close()
    with closing(sqlite3.connect(sqlite)) as earlier:
        assert earlier.execute("PRAGMA journal_mode = WAL").fetchone() == ("wal",)
    with StoredStudy.start(small_bandit(), sqlite) as study:
        names = ("journal_mode", "synchronous", "fullfsync", "foreign_keys")
        found = [study.database.read(sa.text(f"PRAGMA {name}"))[0][0] for name in names]
    assert found == ["delete", 3, 1, 1]


def test_other_files_are_not_taken_for_studies(cli, tmp_path):
    (tmp_path / "text").write_text("not a database, but long enough to have a header\n" * 9)
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE mine (x)")
    for name, cause in (("absent", "no such"), ("text", "Cannot open"), ("other", "no study")):
        status, printed = cli("export", "--database", tmp_path / name, "--out", tmp_path / "a.csv")
        assert (status, cause in printed) == (2, True)


@pytest.mark.parametrize("name", built_in_designs())
def test_every_built_in_design_is_laid_out_with_its_texts_filled_in(name):
    design = load_design(name)
    condition = design.condition_names[0]
    screens, ending = screens_of(design), ending_for(design.experiment, "a", "CODE")
    timeline = Timeline(screens, ScreenList.write(screens.draw(condition, 3).screens()), ending)
    shown_screens, n_trials = timeline.opening(3), len(design.draw(condition, 3)[0])
    planned = len(shown_screens) + timeline.count_after_opening()
    for trial in range(n_trials):
        shown_screens += timeline.leading_to(Place(0, trial + 1, 0, 0))
    assert (sum(screen.is_scored for screen in shown_screens), len(shown_screens)) == (
        n_trials,
        planned,
    )
    texts = [text for screen in shown_screens for text in screen.shown.get("pages", ())]
    assert "{" not in in_english("".join([shown_screens[0].shown["text"], *texts]))
    assert len(ScreenList().extended(ScreenList.write(shown_screens)).lines) == len(shown_screens)


def test_letters_are_shuffled_and_each_room_has_a_look_of_its_own():
    task, letters = screens_of(load_design("independent-structure")), set()
    for seed in range(30):
        shown_screens = list(map(task.draw("", seed).trial, range(task.design.n_trials)))
        first = shown_screens[0]
        letters |= {a for a, cell in first.shown["goals"] if cell == first.hidden["goal_cells"][0]}
        rooms = {(s.hidden["context"], s.shown["color"], s.shown["marker"]) for s in shown_screens}
        assert [len(set(column)) for column in zip(*rooms, strict=True)] == [len(rooms)] * 3
    assert letters == set("ABCD")


@pytest.mark.parametrize("name", ["joint-walls", "independent-walls", "ambiguous-walls"])
def test_practice_shares_no_move_with_a_tested_mapping_and_shows_walls(name):
    task, patterns = screens_of(load_design(name)), set()
    for seed in range(30):
        (room,) = task.practice(1, seed)
        patterns.add(tuple(room.shown["moves"]))
        assert sum(map(int.bit_count, room.shown["blocked"])) == 4 * 6 + 2 * 6  # edges and walls
        for mapping in task.draw(task.design.condition_names[0], seed).episode.mapping:
            assert not (mapping[mapping < 4] == room.shown["moves"]).any()
    assert len(patterns) == 4


@pytest.mark.parametrize(
    ("name", "do_change"), [("joint-walls", True), ("independent-walls", False)]
)
def test_the_instructions_say_whether_walls_change(name, do_change):
    screens = screens_of(load_design(name))
    shown_screens = screens.draw(screens.design.condition_names[0], 0).screens()
    walls = {(screen.hidden["context"], *screen.shown["blocked"]) for screen in shown_screens}
    assert (len(walls) > len({room[0] for room in walls})) == do_change
    assert ("change from one visit" in screens.experiment.instructions[-1]) == do_change


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("dimensions", {"experiment": {"keys": ["a", "s"]}}, "2 keys for 3 options"),
        ("dimensions", {"experiment": {"keys": ["a", "s", "f13"]}}, "'f13'"),
        ("dimensions", {"experiment": {"words": {"nxt": "On"}}}, "Did you mean 'next'"),
        ("dimensions", {"experiment": {"exit_codes": {"ful": "A"}}}, "exit_codes"),
        (
            "dimensions",
            {"experiment": {"exit_codes": {"full": "A"}, "completion_code": "A"}},
            "read",
        ),
        (
            "dimensions",
            {"experiment": {"exit_codes": {"full": "A"}, "redirect": "http://a"}},
            "place",
        ),
        ("dimensions", {"experiment": {"language": "German"}}, "experiment.language"),
        ("dimensions", {"experiment": {"labels": {"cirle": "Kreis"}}}, "Did you mean 'circle'"),
        ("joint-structure", {"experiment": {"labels": {"A": "Z"}}}, "'B' needs a label"),
        (
            "joint-structure",
            {"experiment": {"labels": {"A": "One", "B": "2"}}},
            "fit a cell",
        ),
        (
            "joint-structure",
            {"experiment": {"later_sessions": [{"new_stimuli": True}]}},
            "Remove new_stimuli",
        ),
        ("dimensions", {"blocks": 400}, "8,000 trials"),
        ("joint-structure", {"width": 21}, "21×6"),
    ],
)
def test_what_a_page_cannot_show_is_refused_by_name(name, fields, cause):
    with pytest.raises(InputError, match=cause):
        screens_of(changed(name, **fields))


def test_an_experiment_section_survives_being_written():
    asked = [{"name": "years", "text": 'A "quote"\nand more', "range": [0, 9]}]
    design = small_grid(questions=asked, quiz=[], bonus={"per_point": 0.1, "above": 5, "most": 1})
    again = parse_design(tomllib.loads(format_design(design)), "again")
    assert again.model_dump() == design.model_dump()
    assert [again.experiment.bonus.amount(points) for points in (0, 8, 99)] == [0, 0.3, 1]


@pytest.mark.slow
@pytest.mark.parametrize(("design", "model"), [(small_bandit, "random"), (small_grid, "flat")])
def test_pilots_are_exported_as_simulate_would_write_them(design, model, database):
    design = design()
    count = len(design.condition_names)
    cogtransfer.pilot(design, model, participants=count, database=database, seed=4)
    served = cogtransfer.export(database=database, kind="pilot").table
    simulated = cogtransfer.simulate(design, model, participants=1, seed=4, jobs=1).table
    for column in simulated.columns[1:]:
        got, wanted = (
            t.sort("condition", maintain_order=True)[column] for t in (served, simulated)
        )
        # People see rewards to one decimal.
        assert got.to_list() == pytest.approx(wanted.to_list(), abs=0.05), column
    with pytest.raises(InputError, match=f"{count} pilot"):
        cogtransfer.export(database=database)


def test_an_export_has_what_exclusion_needs(host, sqlite):
    client = host(small_grid(**NO_READING | {"instructions": ["Walk to a goal."]}))
    Visitor(client, "a").go_to("end", took_notes="Yes", difficulty="Difficult")
    options = {"mark_notes": True, "learning": False, "similarity": False}
    result = cogtransfer.analyze(cogtransfer.export(database=sqlite), small_grid(), **options)
    # The instructions are the second response, and a visitor's takes 500 ms plus its number.
    found = result["participants"]["reason", "difficulty", "instructions_ms"]
    assert found.rows() == [("took notes", 4, 502)]


def test_exports_hide_ids_and_keep_typed_text_as_text(host, database, tmp_path):
    client = host(small_grid(**NO_READING), database)
    Visitor(client, "worker-1").go_to("end", comments="=1+1", took_notes="Yes")
    Visitor(client, "worker-2").go_to("walk").answer(0, 4)
    for name in ("choices", "participants", "answers", "payments"):
        text = client.get(f"/admin/{name}.csv", headers=client.admin).text
        assert ("worker-1" in text) == (name == "payments")
        assert ("'=1+1" in text) == (name in ("participants", "answers"))
    overview = client.get("/admin/overview", headers=client.admin).json()
    assert sum(point["n"] for point in overview["curves"]) == 9
    assert cogtransfer.export(database=database).table["took_notes"].unique().to_list() == ["Yes"]
    Visitor(client, "worker-3")
    everyone = cogtransfer.export(database=database, unfinished=True, out=tmp_path / "all.csv")
    assert everyone.findings[0].startswith("Exported 2 of 3 person runs")
    assert everyone.findings[1] == "Left out of the choices: 1 with no trial yet."
    assert min(cogtransfer.fit(everyone, "flat", jobs=1)["fits"]["n_choices"]) == 2
