"""Every way out of a study, and what people are paid."""

import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect
from released import using
from server.browsing import Tab, eventually
from server.served import NO_READING, Visitor, custom_bandit, in_english, small_bandit

import cogtransfer
from cogtransfer import InputError
from cogtransfer.core.designs.experiment import Bonus
from cogtransfer.server.screens.base import screens_of
from cogtransfer.server.store import schema
from cogtransfer.server.store.migrations.versions.leaving_and_closing import mark_closing

ONE_TRIAL = {"shows": [{"correct": 1}], "trials": 1}
QUIZ = [{"text": "Two and two?", "options": ["3", "4"], "answer": "4"}]


@pytest.mark.slow
def test_each_exit_has_its_own_code_and_a_button_that_returns_it(host, context):
    design = small_bandit(
        **NO_READING | {"quiz": QUIZ},
        quiz_attempts=1,
        most_participants=1,
        completion_code="DONE",
        exit_codes={"declined": "NO", "failed_quiz": "FAIL", "full": "FULL"},
        redirect="http://127.0.0.1/back?cc={code}&id={participant}",
    )
    client = host(design)
    assert "DONE" not in client.get("/api/study").text
    Visitor(client, "a").answer(False)
    Visitor(client, "b").go_to("quiz").answer({"quiz_1": "3"})
    finisher = Visitor(client, "c").go_to("quiz")
    finisher.answer({"quiz_1": "4"})
    finisher.go_to("end")
    context.route("http://127.0.0.1/back*", lambda request: request.fulfill(body="Welcome back"))
    for name, code in (("a", "NO"), ("b", "FAIL"), ("c", "DONE"), ("d%26", "FULL")):
        page = Tab(context, client, f"?PROLIFIC_PID={name}").page
        expect(page.locator("#code")).to_have_text(code)
        told = page.inner_text("#stage")
        assert ("return the task" in told, "completion code" in told) == (False, code == "DONE")
        page.get_by_role("link", name="Go back to the site").click()
        page.wait_for_url(f"http://127.0.0.1/back?cc={code}&id={name}")


@pytest.mark.parametrize(
    ("codes", "instruction"), [({}, "return the task"), ({"declined": "NO"}, "enter this code")]
)
def test_an_exit_with_no_link_has_one_instruction_too(codes, instruction, host, context):
    tab = Tab(context, host(small_bandit(exit_codes=codes)), "?PROLIFIC_PID=a")
    tab.click("I do not agree")
    expect(tab.page.locator("[data-screen=declined]")).to_be_visible()
    told = re.findall(r"Please (.*) on the site", tab.page.inner_text("#stage"))
    assert told == [instruction]


def test_only_a_link_that_asks_for_a_preview_starts_one(host, context):
    client = host(small_bandit())
    for value in ("no", "False", "off", "0", "1", "Yes"):
        assert Tab(context, client, f"?participant={value}&preview={value}").kind == "consent"
    assert [state.run.participant for state in client.study.statuses("preview")] == ["1", "Yes"]


def test_an_address_with_the_completion_code_is_kept_for_the_end(host):
    client = host(small_bandit(redirect="http://127.0.0.1/back?cc=S3CRET"))
    assert "S3CRET" not in client.get("/api/study").text


def test_the_quiz_leads_back_to_the_instructions_at_no_cost(host, context, sqlite):
    reading = {"instructions": ["It is four."], "quiz": QUIZ, "quiz_attempts": 1}
    tab = Tab(context, host(small_bandit(**NO_READING | reading)), "?participant=a").go_to("quiz")
    tab.click("Back to the instructions")
    assert (tab.kind, tab.page.get_by_role("alert").count()) == ("pages", 0)
    assert "It is four." in tab.page.inner_text("#stage")
    tab.go_to("choice").press("KeyA")
    tab.go_to("choice")
    result = cogtransfer.export(database=sqlite, unfinished=True)
    assert result["answers"]["answer"].to_list() == ["4"]
    assert result["participants"]["quiz_failures"].to_list() == [0]


def test_own_instructions_get_no_default_quiz():
    assert screens_of(small_bandit()).experiment.quiz
    assert screens_of(small_bandit(instructions=["Choose."])).experiment.quiz == []


def test_closing_the_page_frees_the_place_until_the_person_is_back(host, context):
    client = host(small_bandit(**NO_READING, most_participants=1))
    tab = Tab(context, client, "?participant=leaver").go_to("pages")
    assert client.post("/api/join", json={"participant": "replacement"}).status_code == 403
    tab.page.goto("about:blank")
    eventually(lambda: client.study.statuses("person")[0].status == "dropped out")
    Visitor(client, "replacement")
    assert Visitor(client, "leaver").view["stored"] == 1
    assert [state.status for state in client.study.statuses("person")] == ["live", "live"]


def test_half_a_cent_always_goes_to_the_participant():
    amounts = [Bonus(per_point=0.01).amount(points) for points in (36.5, 44.5, 100.5, 36.49)]
    assert amounts == [0.37, 0.45, 1.01, 0.36]


def test_the_bonus_is_owed_from_the_last_trial_and_written_as_prolific_takes_it(
    host, database, tmp_path
):
    stages = [{"shows": [{"outcomes": [25, 0, 0]}], "trials": 2}]
    client = host(
        custom_bandit(NO_READING | {"bonus": {"per_point": 0.01}}, stages=stages), database
    )
    ids = [letter * 24 for letter in "abcde"]
    choices = [(0, 0), (0, 1), (0,), (1, 1), (0, 0), (0, 0)]
    visitors = [Visitor(client, name).go_to("choice") for name in [*ids, "x,9\N{EURO SIGN}"]]
    for visitor, own in zip(visitors, choices, strict=True):
        visitor.answer(*own)
    visitors[0].go_to("end")
    assert visitors[1].go_to("pages").screen["title"] == "About this study"
    aside = client.study.statuses("person")[4].run.pseudonym
    client.put(f"/admin/runs/{aside}", json={"set_aside": True}, headers=client.admin)

    def check():
        result = cogtransfer.export(database=database, bonuses_out=tmp_path / "bonuses.txt")
        assert result["payments"]["bonus"].to_list() == [0.5, 0.25, 0, 0, 0.5, 0.5]
        assert "leaves out bonuses of 2 " in result.warnings[0]
        served = client.get("/admin/bonuses.txt", headers=client.admin).text
        assert (tmp_path / "bonuses.txt").read_text() == served == f"{ids[0]},0.50\n{ids[1]},0.25"

    check()
    with client.study.database.exclusive() as connection:  # as an earlier release stored them
        is_marked = schema.responses.c.status == "closing"
        connection.execute(schema.responses.update().where(is_marked).values(status="playing"))
        mark_closing(connection)
    check()


def test_each_prolific_study_has_a_bonus_file_and_a_paid_one_is_not_paid_again(
    host, database, tmp_path
):
    stages = [{"shows": [{"outcomes": [25, 50, 0]}], "trials": 1}]
    settings = {"bonus": {"per_point": 0.01}, "later_sessions": [{}, {}]}
    client = host(custom_bandit(NO_READING | settings, stages=stages), database)
    ann, bob, out = "a" * 24, "b" * 24, tmp_path / "bonuses.txt"

    def play(name, session, choice, **recruitment):
        Visitor(client, name, session=session, recruitment=recruitment).go_to("choice").answer(
            choice
        )

    def files():
        cogtransfer.export(database=database, bonuses_out=out)
        return {path.stem: path.read_text() for path in tmp_path.glob("bonuses*")}

    play(ann, 1, 0, STUDY_ID="one")
    assert files() == {"bonuses": f"{ann},0.25"}
    play(ann, 2, 1, STUDY_ID="two")
    assert files() == {"bonuses": "", "bonuses-one": f"{ann},0.25", "bonuses-two": f"{ann},0.50"}
    play(bob, 1, 1, STUDY_ID="one")  # these two come after the files were written
    play(ann, 3, 0)
    for name in ("one", "two"):
        cogtransfer.paid(tmp_path / f"bonuses-{name}.txt", database=database)
    with pytest.raises(InputError, match=r"Line 1, .* is not a bonus that is still owed"):
        cogtransfer.paid(tmp_path / "bonuses-one.txt", database=database)
    assert files() == {"bonuses": "", "bonuses-one": f"{bob},0.50", "bonuses-two": f"{ann},0.25"}

    typed = tmp_path / "typed.txt"
    typed.write_text(f"{bob}, 0.5\r\n\r\n{ann},0.25\r\n", "utf-16", newline="")
    with pytest.raises(InputError, match="Name the Prolific study: 'one', 'two'"):
        cogtransfer.paid(typed, database=database)
    with pytest.raises(InputError, match="Line 3"):
        cogtransfer.paid(typed, database=database, prolific_study="one")
    payments = cogtransfer.export(database=database, unfinished=True)["payments"]
    assert payments["paid"].is_not_null().to_list() == [True, True, False, False]
    assert client.get("/admin/bonuses.txt", headers=client.admin).status_code == 422


def test_a_file_can_be_marked_as_paid_after_one_of_its_runs_is_set_aside(host, sqlite, tmp_path):
    stages = [{"shows": [{"outcomes": [25, 50, 0]}], "trials": 1}]
    client = host(custom_bandit(NO_READING | {"bonus": {"per_point": 0.01}}, stages=stages))
    for name in "ab":
        Visitor(client, name * 24).go_to("choice").answer(0)
    result = cogtransfer.export(database=sqlite, bonuses_out=(out := tmp_path / "bonuses.txt"))
    first = result["payments"]["participant"][0]
    change = client.put(f"/admin/runs/{first}", json={"set_aside": True}, headers=client.admin)
    change.raise_for_status()
    cogtransfer.paid(out, database=sqlite)
    payments = cogtransfer.export(database=sqlite, unfinished=True)["payments"]
    assert payments["paid"].is_not_null().to_list() == [True, True]


@pytest.mark.parametrize("kind", ["preview", "pilot"])
def test_only_people_are_paid(kind, sqlite, tmp_path):
    with pytest.raises(InputError, match="Only people are paid"):
        cogtransfer.export(database=sqlite, kind=kind, bonuses_out=tmp_path / "bonuses.txt")


def test_someone_on_the_first_releases_debrief_is_paid(sqlite):
    with closing(sqlite3.connect(sqlite)) as database:
        database.executescript((using.STORED / "cards.sql").read_text("utf-8"))
        database.executescript("DELETE FROM responses WHERE status = 'finished'")
    payments = cogtransfer.export(database=sqlite, unfinished=True)["payments"]
    assert payments["id", "bonus"].rows() == [("finisher", 0.38), ("stopper", 0)]


@pytest.mark.slow
def test_a_second_session_is_for_the_same_person_once_it_is_due(host, context, database):
    later = [{"after_hours": 24, "completion_code": "TWO"}]
    settings = {"later_sessions": later, "most_participants": 1, "completion_code": "ONE"}
    client = host(small_bandit(**NO_READING, **settings, bonus={"per_point": 1}), database)
    name = "a" * 24

    def refusal(participant, session):
        reply = client.post("/api/join", json={"participant": participant, "session": session})
        return reply.json().get("exit")

    first = Visitor(client, name).go_to("choice")
    assert (refusal(name, 2), refusal("stranger", 2)) == ("not_due", "not_due")
    assert first.go_to("end").screen["code"] == "ONE"
    assert "2 such sessions" in in_english(first.seen[0]["screen"]["text"])
    assert not re.search("transfer of learning|aware_", str(first.seen))
    assert refusal(name, 2) == "too_early"
    tab = Tab(context, client, f"?participant={name}&session=2")
    expect(tab.page.locator("#stage")).to_contain_text("This session opens for you on")
    earlier = schema.responses.c.stored_at - 24 * 3600
    client.study.database.write(schema.responses.update().values(stored_at=earlier))
    tab.page.reload()
    assert tab.kind == "consent"
    second = Visitor(client, name, session=2).go_to("end")
    assert second.screen["code"] == "TWO"
    assert re.search("aware_.*transfer of learning", str(second.seen))
    assert (refusal(name, 3), Visitor(client, name).screen["code"]) == ("not_due", "ONE")

    result = cogtransfer.export(database=database)
    one, two = result.table.partition_by("session")
    assert (one["session"][0], two["session"][0], len(result.findings)) == (1, 2, 1)
    assert one["participant", "condition", "trial"].equals(two["participant", "condition", "trial"])
    assert not one["outcome1"].equals(two["outcome1"])
    for table in ("participants", "answers", "payments"):
        assert result[table]["participant", "session"].unique(maintain_order=True).rows() == [
            (one["participant"][0], session) for session in (1, 2)
        ]
    paid = client.get("/admin/bonuses.txt", headers=client.admin).text
    assert paid == f"{name},{result.table['reward'].sum():.2f}"
    assert cogtransfer.fit(result, "random", jobs=1)["fits"]["n_choices"].sum() == 36
    both, alone = (cogtransfer.analyze(each, client.study.design) for each in (result.table, one))
    first = both["metrics"].filter(session="1").select(alone["metrics"].columns)
    assert first.equals(alone["metrics"]) and set(both["metrics"]["session"]) == {"1", "2"}


def test_a_session_in_a_link_means_nothing_to_a_study_of_one(host):
    client = host(small_bandit(**NO_READING))
    assert Visitor(client, "a", session=2).headers == Visitor(client, "a").headers


@pytest.mark.slow
def test_playing_the_last_trial_earns_the_next_session(host):
    client = host(custom_bandit(NO_READING | {"later_sessions": [{}]}, stages=[ONE_TRIAL]))
    Visitor(client, "a").go_to("choice").answer(0)
    assert Visitor(client, "a", session=2).screen["kind"] == "consent"
