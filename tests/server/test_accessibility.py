"""axe-core finds no fault on any kind of screen."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from server.browsing import Tab
from server.served import Visitor, every_kind_of_trial, small_bandit, small_grid

pytestmark = pytest.mark.slow

QUICK = {"feedback_ms": 0, "gap_ms": 0, "practice_trials": 0}


def faults(page):
    found = Axe().run(page).response["violations"]
    return [(each["id"], node["html"]) for each in found for node in each["nodes"]]


@pytest.mark.parametrize("design", [every_kind_of_trial, small_grid])
def test_from_consent_to_the_code(design, host, context):
    client = host(design(**QUICK, redirect="http://127.0.0.1/back"))
    tab, found = Tab(context, client, "?participant=a"), {}
    while "end" not in found:
        if (kind := tab.kind) not in found:
            found[kind] = faults(tab.page)
        if kind == "choice":
            tab.press("KeyS", "KeyD")
        elif kind != "end":
            tab.respond()
    assert found == {kind: [] for kind in found} and len(found) == 6


def test_a_reward_the_other_exits_and_the_admin_page(host, context):
    client = host(small_bandit(feedback_ms=60_000, practice_trials=0, quiz=[]))
    Visitor(client, "declines").answer(False)
    Visitor(client, "chooses").go_to("choice").answer(0)
    for query, awaited in {
        "": "input",
        "?participant=declines": "[data-screen=declined]",
        "?participant=chooses": ".revealed",
        f"admin?token={client.study.token}": "#runs table",
    }.items():
        page = Tab(context, client, query).page
        expect(page.locator(awaited)).to_be_visible()
        assert faults(page) == []
