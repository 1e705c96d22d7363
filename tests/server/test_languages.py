"""Numbers, plurals, money, direction and labels."""

import pytest
from playwright.sync_api import expect
from server.browsing import Tab
from server.served import NO_READING, own_bandit, small_bandit

import cogtransfer
from cogtransfer import InputError
from cogtransfer.server.script import screens_of
from cogtransfer.server.wording import bonus_rule, fill, plain, untranslated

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
    design = own_bandit(
        experiment,
        dimensions={"Tier": ["cat", "Hund", "Maus"], "color": ["red", "blue", "#112233"]},
        stages=[{"adds": ["tier", "color"], "trials": 1}],
        reward={"base": 2500, "bonus": 0, "noise_sd": 0},
    )
    tab = Tab(context, host(design), "?participant=a").go_to("consent")
    page = tab.page
    assert page.evaluate("[document.documentElement.lang, document.dir]") == ["de", "ltr"]
    expect(page.locator(".sheet p")).to_contain_text(
        "0,10 € for every 100 points beyond the first 1.000"
    )
    assert page.locator("li").all_inner_texts() == ["1 Runde", "{eigene} Klammern"]
    faces = tab.go_to("choice").page.locator(".face").all_inner_texts()
    assert sorted(map(str.split, faces)) == [["Tier", own] for own in ("Hund", "Katze", "Maus")]
    tab.go_to("form")
    assert page.locator("legend").all_inner_texts() == ["Welche Tier?", "Welche Farbe?"]
    assert page.locator("label").all_inner_texts() == ["Katze", "Hund", "Maus", "Rot", "", ""]
    tab.go_to("end")
    expect(page.locator("#stage")).to_contain_text("You earned 2.500 points.Your bonus is 1,50 €.")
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


def test_the_researcher_reads_the_bonus_and_what_is_left_to_translate():
    bonus = {"per_point": 0.0005, "above": 1000, "most": 2}
    design = small_bandit(language="de", title="Spiel", words={"next": "Weiter"}, bonus=bonus)
    experiment = screens_of(design).experiment
    rule = "You earn a bonus of $0.50 for every 1,000 points beyond the first 1,000, up to $2.00."
    assert plain(bonus_rule(experiment), "$") == rule
    left = {*untranslated(design.experiment, experiment)}
    assert left & {"title", "consent", "words.next", "words.back"} == {"consent", "words.back"}


def test_two_features_cannot_share_a_label():
    fields = {"dimensions": {"pet": ["a", "b", "c"]}, "stages": [{"adds": ["pet"], "trials": 1}]}
    with pytest.raises(InputError, match="pet label 'b' is listed twice"):
        screens_of(own_bandit({"labels": {"a": "B"}}, **fields))


def test_a_count_in_words_takes_the_plural_and_an_unknown_name_stays():
    text = "{offered|one:# card|other:# cards} {own|other:#}"
    assert fill(text, {"offered": "up to 3"}) == "up to 3 cards {own|other:#}"
