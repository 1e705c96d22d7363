"""Every way out of a study, and what people are paid."""

from playwright.sync_api import expect
from server.browsing import Tab
from server.served import NO_READING, Visitor, small_bandit

import cogtransfer
from cogtransfer.server.script import screens_of

QUIZ = [{"text": "Two and two?", "options": ["3", "4"], "answer": "4"}]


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
        assert ("return the task" in page.inner_text("#stage")) == (code != "DONE")
        page.get_by_role("link", name="Finish and return").click()
        page.wait_for_url(f"http://127.0.0.1/back?cc={code}&id={name}")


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
