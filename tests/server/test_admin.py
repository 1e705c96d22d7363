"""The researcher's page."""

import polars as pl
import pytest
from playwright.sync_api import expect
from server.browsing import Tab
from server.served import NO_READING, Visitor, custom_bandit, small_bandit
from starlette.applications import Starlette
from starlette.routing import Mount

from cogtransfer.files.tables.reading import read_data
from cogtransfer.inference.wording import origin
from cogtransfer.server.web import hosting

pytestmark = pytest.mark.slow

MARKUP = '=1+1 <img src=x onerror="throw 1">'


def test_setting_aside_names_the_person_and_says_whether_it_worked(host, context):
    client, asked = host(small_bandit(**NO_READING)), []
    Visitor(client, MARKUP).go_to("end")
    Visitor(client, "5" * 24)
    tab = Tab(context, client, f"admin/?token={client.study.token}")
    page, buttons = tab.page, tab.page.locator("#runs button")
    expect(page.locator("#runs td").nth(1)).to_have_text(MARKUP)
    expect(page.locator(".panel")).to_have_count(3)
    page.reload()
    assert "token" not in page.url
    buttons.last.click()  # and the question is dismissed
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    buttons.first.dblclick()
    expect(page.locator("#curves")).to_have_text("No trials yet.")
    who = f"{MARKUP} ({client.study.statuses('person')[0].run.pseudonym})"
    assert (asked, page.inner_text("#changed")) == ([f"Set aside {who}?"], f"{who} was set aside.")

    context.clear_cookies()
    buttons.last.click()
    expect(page.locator("#changed")).to_contain_text("failed. Open the admin link")
    expect(page.locator("#updated")).to_contain_text("Not up to date. Open the admin link")
    assert [state.status for state in client.study.statuses("person")] == ["set aside", "live"]
    assert tab.problems == []


def test_downloads_refreshes_and_a_silent_server_leave_the_page_as_it_is(host, context, tmp_path):
    stages = [{"shows": [{"outcomes": [25, 0, 0]}], "trials": 2}]
    settings = {"bonus": {"per_point": 0.01}, "deadline_ms": 1000, "practice_trials": 1}
    client, name = host(custom_bandit(NO_READING | settings, stages=stages)), "a" * 24
    visitor = Visitor(client, name).go_to("choice")
    visitor.answer(None)  # in practice, which does not count
    context.clock.install()
    tab = Tab(context, client, f"admin?token={client.study.token}")
    page = tab.page
    tab.click("Choices of finished runs")
    expect(page.locator("#fetched")).to_have_text("There are no choices to download yet.")

    page.locator("#runs button").focus()
    page.locator("#runs td").nth(1).evaluate("(cell) => getSelection().selectAllChildren(cell)")
    visitor.go_to("choice").answer(None, 0)
    page.clock.fast_forward(10_001)
    expect(page.locator("#runs td").nth(9)).to_have_text("$0.25")
    assert page.locator("#runs tr > :nth-child(9)").all_inner_texts() == ["Missed", "1"]
    kept = page.evaluate("[String(getSelection()), document.activeElement.innerText]")
    assert kept == [name, "Set aside"]

    with page.expect_download() as download:
        tab.click("Download the bonus file")
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    assert (file.name, file.read_text()) == ("bonuses.txt", f"{name},0.25")
    with page.expect_file_chooser() as chooser:
        tab.click("Mark a file as paid")
    chooser.value.set_files(file)
    expect(page.locator("#runs td").nth(9)).to_have_text("$0.25, paid")

    page.route("**/overview*", lambda request: None)
    with page.expect_request("**/overview*"):
        page.clock.fast_forward(10_001)
    page.clock.fast_forward(20_001)
    expect(page.locator("#updated")).to_have_text("Not up to date. The server did not answer.")
    assert tab.problems == []


def test_the_cookie_goes_only_to_the_admin_routes_under_any_prefix(host, context, monkeypatch):
    build = hosting.build_app
    monkeypatch.setattr(
        hosting, "build_app", lambda *given: Starlette(routes=[Mount("/lab/one", build(*given))])
    )
    client = host(small_bandit())
    page = Tab(context, client, f"lab/one/admin?token={client.study.token}").page
    expect(page.locator("#runs table")).to_be_visible()
    page.reload()
    expect(page.locator("#runs table")).to_be_visible()
    assert [cookie["path"] for cookie in context.cookies()] == ["/lab/one/admin"]


def test_the_answers_of_a_run_that_is_set_aside_are_marked(host):
    client = host(small_bandit(**NO_READING))
    for name in "ab":
        Visitor(client, name).go_to("end")
    aside = client.study.statuses("person")[0].run.pseudonym
    client.put(f"/admin/runs/{aside}", json={"set_aside": True}, headers=client.admin)
    answers = pl.read_csv(client.get("/admin/answers.csv", headers=client.admin).content)
    marks = {(who == aside, status) for who, status in answers["participant", "status"].rows()}
    assert marks == {(True, "set aside"), (False, "finished")}


def test_a_link_that_fails_gives_a_sentence(host):
    client, browser = host(small_bandit()), {"Accept": "text/html,*/*"}
    assert client.get("/admin?token=x", headers=browser).text == "That is not the admin token."
    empty = client.get("/admin/choices.csv", headers=client.admin | browser)
    assert empty.text == "There are no choices to download yet."


def test_previews_are_not_taken_for_people(host):
    client = host(small_bandit(**NO_READING))
    Visitor(client, "a", preview=True).go_to("end")
    reply = client.get("/admin/choices.csv?kind=preview", headers=client.admin)
    assert reply.headers["content-disposition"].endswith('"preview-choices.csv"')
    assert "They are previews of a study" in origin(read_data(pl.read_csv(reply.content)))
