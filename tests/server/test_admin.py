"""The researcher's page."""

import polars as pl
from playwright.sync_api import expect
from server.browsing import Tab
from server.served import NO_READING, Visitor, small_bandit

from cogtransfer.files.reading import read_data
from cogtransfer.inference.wording import origin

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
    assert [each.status for each in client.study.statuses("person")] == ["set aside", "live"]
    assert tab.problems == []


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
