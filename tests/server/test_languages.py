"""Numbers, plurals, money, direction and labels."""

import re

import pytest
from playwright.sync_api import expect
from server.browsing import Tab
from server.served import NO_READING, custom_bandit, in_english, small_bandit

import cogtransfer
from cogtransfer import InputError
from cogtransfer.server.screens.base import screens_of
from cogtransfer.server.screens.wording import (
    bonus_rule,
    fill,
    unstated_bounds,
    untranslated,
)

pytestmark = pytest.mark.slow

RUSSIAN = "{#%s|one:# очко|few:# очка|many:# очков}"


def test_a_german_study_writes_its_own_numbers_and_labels(host, context, sqlite):
    experiment = NO_READING | {
        "language": "de",
        "feedback_ms": 0,
        "consent": "{bonus}\n- {trials|one:# Runde|other:# Runden}\n- {eigene} Klammern",
        "labels": {"Tier": "Tier", "tier:cat": "Katze", "color": "Farbe", "red": "Rot"},
        "bonus": {"per_point": 0.001, "above": 1000, "currency": "€"},
        "words": {"best": "Welche {dimension}?"},
    }
    design = custom_bandit(
        experiment,
        dimensions={"Tier": ["cat", "Hund", "Maus"], "color": ["red", "blue", "#112233"]},
        stages=[{"adds": ["tier", "color"], "trials": 1}],
        reward={"base": 2500, "bonus": 0, "noise_sd": 0},
    )
    tab = Tab(context, host(design), "?participant=a").go_to("consent")
    page = tab.page
    assert page.evaluate("[document.documentElement.lang, document.dir]") == ["de", "ltr"]
    expect(page.locator(".sheet p")).to_contain_text(
        "0,10 € for every 100 points that you score above 1.000"
    )
    assert page.locator("li").all_inner_texts() == ["1 Runde", "{eigene} Klammern"]
    faces = tab.go_to("choice").page.locator(".face").all_inner_texts()
    assert sorted(map(str.split, faces)) == [["Tier", own] for own in ("Hund", "Katze", "Maus")]
    tab.go_to("form")
    assert page.locator("legend").all_inner_texts() == ["Welche Tier?", "Welche Farbe?"]
    assert page.locator("label").all_inner_texts() == ["Katze", "Hund", "Maus", "Rot", "", ""]
    tab.go_to("end")
    expect(page.locator("#stage")).to_contain_text("You earned 2.500 points. Your bonus is 1,50 €.")
    answers = cogtransfer.export(database=sqlite)["answers"]
    assert answers["answer"].to_list()[:2] == ["cat", "red"]


def test_the_page_follows_each_languages_rules(host, context):
    page = Tab(context, host(small_bandit()), "").go_to("identify").page
    cases = [
        ("en", "¥", "{¤80}", "ltr", "¥80"),
        ("en", "GBP", "{¤1234.5}", "ltr", "£1,234.50"),
        ("en", "", "{#-1|one:# point|other:# points}", "ltr", "−1 point"),
        ("ru", "", RUSSIAN % 3, "ltr", "3 очка"),
        ("ru", "", RUSSIAN % 11, "ltr", "11 очков"),
        ("ar-EG", "", "{#25}", "rtl", "\u0662\u0665"),
        ("he", "", "{#2|two:both|other:#}", "rtl", "both"),
    ]
    written = page.evaluate(
        """async (cases) => {
            const { fill, useLanguage } = await import("./static/language.js");
            return cases.map(([language, currency, text]) => {
                useLanguage(language, currency);
                return [document.dir, fill(text)];
            });
        }""",
        cases,
    )
    assert written == [list(case[3:]) for case in cases]


@pytest.mark.parametrize(
    ("bonus", "words", "rule"),
    [
        ({"per_point": 0.01}, {}, "$0.10 for every 10 points."),
        ({"per_point": 0.05, "most": 0.3}, {}, "$0.05 for every point, up to $0.30."),
        ({"per_point": 0.002, "most": 0.1}, {}, "$0.02 for every 10 points, up to $0.10."),
        (
            {"per_point": 0.0005, "above": 1000, "most": 2},
            {},
            "$0.50 for every 1000 points that you score above 1000, up to $2.00.",
        ),
        (
            {"per_point": 0.01, "above": 5, "most": 2},
            {"bonus_rule": "Höchstens {limit}: ab {threshold} Punkten {rate} je {count}."},
            "Höchstens $2.00: ab 5 Punkten $0.10 je 10.",
        ),
        # As stored designs have it, in pieces.
        (
            {"per_point": 0.01, "most": 2},
            {"bonus_rule": "{rate} je {count}{above}{most}.", "bonus_most": " bis {amount}"},
            "$0.10 je 10 bis $2.00.",
        ),
        (
            {"per_point": 0.01, "above": 5, "most": 2},
            {"bonus_most": ", capped at {amount}"},
            "$0.10 for every 10 points beyond the first 5, capped at $2.00.",
        ),
    ],
)
def test_the_bonus_rule_is_one_true_sentence(bonus, words, rule):
    experiment = screens_of(small_bandit(bonus=bonus, words=words)).experiment
    assert in_english(bonus_rule(experiment)).removeprefix("You earn a bonus of ") == rule
    assert unstated_bounds(experiment) == []


def test_a_translated_bonus_rule_that_leaves_out_a_bound_is_found():
    bonus, words = {"per_point": 1, "above": 5, "most": 2}, {"bonus_rule": "{rate} bis {limit}."}
    experiment = screens_of(small_bandit(bonus=bonus, words=words)).experiment
    assert unstated_bounds(experiment) == ["bonus.above with {threshold}"]


def left_to_translate(design):
    screens = screens_of(design)
    return untranslated(design.experiment, screens.experiment, screens.unlabelled)


def test_the_researcher_reads_what_is_left_to_translate():
    design = custom_bandit(
        {
            "language": "de",
            "title": "Spiel",
            "words": {"next": "Weiter"},
            "labels": {"cat": "Katze"},
        }
        | {"ask_best_feature": False},
        options=2,
        dimensions={"shape": ["star", "moon"], "color": ["red", "blue"], "pet": ["cat", "dog"]},
        stages=[{"adds": ["shape", "pet"], "trials": 1}, {"adds": ["color"], "trials": 1}],
    )
    left = left_to_translate(design)
    assert {*left} & {"title", "consent", "words.next", "words.back"} == {"consent", "words.back"}
    assert [name for name in left if "labels" in name] == [
        "labels.color",
        "labels.pet",
        "labels.dog",
    ]


def test_a_study_with_nothing_left_to_translate_shows_no_english(host, context):
    def design(**given):
        fields = {"language": "ru", "keys": ["1", "2", "space"], "later_sessions": [{}]}
        return small_bandit(**fields, bonus={"per_point": 1}, feedback_ms=0, gap_ms=0, **given)

    given = {"words": {}, "labels": {}, "practice_trials": 1}
    for name in left_to_translate(design()):
        table, _, key = name.rpartition(".")
        if table:
            given[table][key] = "я {keys}" if key == "start" else "я"
        else:
            given[key] = "я" if key in ("title", "consent", "debrief") else []
    client = host(design(**given))
    context.route("**/api/study", lambda request: request.abort())
    tab = Tab(context, client, "?participant=1")
    expect(tab.page.locator("#banner")).to_have_text("я")
    read = [tab.page.title(), tab.page.text_content("noscript")]
    context.unroute("**/api/study")
    while (kind := tab.kind) != "end":
        read.append(tab.page.inner_text("body"))
        if kind == "choice":
            tab.press("Space")
        else:
            tab._fill_in(kind, "")
            tab.point("button.primary", 0, "mouse")
    assert re.findall("[A-Za-z]+", " ".join(read)) == []


def test_texts_are_markdown_and_html_is_text(host, context):
    consent = """# Title
Text with *stress*, <b>tags</b>, ![a](https://a.example/b.png) and [a link](https://lab.example).

1. 约**{trials}轮**
2. {keys} [no](javascript:alert(1))

    indented https://ethics.example/form."""
    asked = [{"name": "why", "text": "**Why** <i>?"}]
    client = host(small_bandit(**NO_READING | {"consent": consent, "demographics": asked}))
    tab = Tab(context, client, "?participant=a").go_to("consent")

    def texts(selector):
        return tab.page.locator(f".sheet {selector}").all_inner_texts()

    assert (texts("h2"), texts("em"), texts("strong")) == (["Title"], ["stress"], ["18轮"])
    assert (len(texts("ol > li")), texts("kbd"), texts(":is(b, img, pre)")) == (2, list("ASD"), [])
    assert "<b>tags</b>" in texts("p")[0]
    assert texts("a[target=_blank]") == texts("a") == ["a", "a link", "https://ethics.example/form"]
    tab.go_to("form")
    assert (texts("legend"), texts("strong")) == (["Why <i>?"], ["Why"])


def test_two_features_cannot_share_a_label():
    fields = {"dimensions": {"pet": ["a", "b", "c"]}, "stages": [{"adds": ["pet"], "trials": 1}]}
    with pytest.raises(InputError, match="pet label 'b' is listed twice"):
        screens_of(custom_bandit({"labels": {"a": "B"}}, **fields))


def test_a_count_in_words_takes_the_plural_and_an_unknown_name_stays():
    text = "{offered|one:# card|other:# cards} {own|other:#}"
    assert fill(text, {"offered": "up to 3"}) == "up to 3 cards {own|other:#}"


def test_a_stored_design_keeps_its_translation_of_words_that_are_gone():
    words = {"practice_bandit": "Zuerst eine Übung.", "accept_first": "Vorschau", "won_one": "Eins"}
    screens = screens_of(small_bandit(words=words))
    assert screens.experiment.words[screens.practice_word] == "Zuerst eine Übung."
