"""Every built-in design is played to its code, and its export compared with what the page showed.

A run's trials take turns among keys and touch, in a phone's window and in a low, wide one.
"""

import re
import unicodedata
from itertools import cycle, product

import pytest
from server.browsing import Tab
from server.firefox import FirefoxTab
from server.served import Visitor, changed, route

import cogtransfer
from cogtransfer.files.designs import built_in_designs
from cogtransfer.server.screens.shapes import COLORS

pytestmark = pytest.mark.slow

WINDOWS = [{"width": 390, "height": 720}, {"width": 1280, "height": 600}]
NOTE_FEEDBACK = """window.told = [];
    new MutationObserver(([{ target }]) => {
        const parts = [...target.querySelectorAll(".amount, .outcome")];
        if (target.dataset.screen === "feedback") told.push(parts.map((own) => own.innerText));
    }).observe(document, { subtree: true, attributeFilter: ["data-screen"] });"""
FACES = """() => [...document.querySelectorAll(".face")].map((face) => ({
    color: face.querySelector("g > path")?.getAttribute("fill"),
    shape: face.querySelector("g > path")?.getAttribute("d"),
    texture: face.querySelector("pattern path")?.getAttribute("d"),
}))"""
ROOM = """() => [
    document.querySelector(".board > rect").getAttribute("fill"),
    document.querySelector(".marker").style.transform,
]"""
STEP = """() => ({
    state: document.querySelector(".place g > path").getAttribute("fill"),
    actions: [...document.querySelectorAll(".choice g")].map((g) => g.firstChild.getAttribute("d")),
    prices: [...document.querySelectorAll(".price")].map((price) => price.innerText),
})"""
DRAWN = """async ([aspect, name]) => {
    const { figure } = await import(new URL("static/shapes.js", location));
    const drawn = figure({ [aspect]: name });
    return drawn.querySelector(aspect === "shape" ? "path" : "pattern path")?.getAttribute("d");
}"""
SHOWN = {"choice": FACES, "walk": ROOM, "trial": STEP}


def shortened(name, **experiment):
    """Four trials or more, with the design's own texts."""
    fields = cogtransfer.load_design(name).model_dump(exclude_unset=True)
    quick = {"feedback_ms": 0, "gap_ms": 0, "practice_trials": 1, "completion_code": "C0DE"}
    own = {"contrasts": [], "experiment": fields.get("experiment", {}) | quick | experiment}
    if "parts" in fields:
        kept = {"train": ["train-1"], "test": ["test-1", "test-2", "test-3"]}
        own["parts"] = [{"stage": s, "trials": dict.fromkeys(kept[s], 1)} for s in kept]
        own["contexts"] = {each: fields["contexts"][each] for s in kept for each in kept[s]}
        return changed(name, **own, scored_visits=1, derived={})
    count = max(2, 4 // len(fields["stages"]))
    stages = [
        stage | {"trials": count} | ({"criterion": count} if "criterion" in stage else {})
        for stage in fields["stages"]
    ]
    if fields["family"] == "multistep":
        own["experiment"] |= {"step_ms": 0}
        return changed(name, **own, stages=stages)
    return changed(name, **own, blocks=1, stages=stages)


def play(tab, inputs):
    """What each scored trial, or each step of a multi-step one, showed, and how it was answered."""
    trials, ways = [], cycle(product(WINDOWS, inputs))
    while (kind := tab.kind) != "end":
        if kind not in SHOWN or (screen := tab.view["screen"]).get("practice"):
            tab.respond()
            continue
        window, how = next(ways)
        tab.resize(**window)
        assert tab.off_screen() == []
        if kind == "walk":
            keys, targets = route(screen), ".caps kbd"
        else:
            keys, targets = [len(trials) % len(screen["keys"])], ".option, .choice"
        shown = tab.evaluate(SHOWN[kind])
        for key in keys:
            if how == "key":
                tab.press(screen["keys"][key])
            else:
                tab.point(targets, key, how)
        assert tab.kind
        told = tab.evaluate("() => told.at(-1)")
        trials.append({"shown": shown, "keys": keys, "told": told, "way": (how, *window.values())})
    code = tab.evaluate("() => document.getElementById('code').innerText")
    assert (code, tab.problems) == ("C0DE", [])
    assert len({trial["way"] for trial in trials}) == 4
    return trials


def amount(text):
    """The number in a text of English, German or Arabic, if it has one."""
    digits = "".join(str(unicodedata.digit(each, each)) for each in text)
    found = re.search(r"(−?)\W*?(\d+)(?:[.,\u066b](\d+))?", digits.removeprefix("+"))
    return found and float(f"{'-' * ('−' in text)}{found[2]}.{found[3] or 0}")


def check_choices(tab, design, trials, table):
    for trial, row in zip(trials, table.rows(named=True), strict=True):
        assert [row["choice"] - 1] == trial["keys"]
        assert (row["input"], row["window_width"], row["window_height"]) == trial["way"]
        outcomes = [row[f"outcome{k + 1}"] for k in range(design.options)]
        due = {"chosen": [row["reward"]], "all": [*outcomes, row["reward"]], "none": [None]}
        assert list(map(amount, trial["told"])) == due[row.get("outcomes_shown", "chosen")]
        cards = ["cue"] * bool(design.cues) + [f"option{k + 1}" for k in range(design.options)]
        for card, face in zip(cards, trial["shown"], strict=True):
            said = {aspect: row.get(f"{card}_{aspect}") for aspect in face}
            if card == f"option{row['choice']}" and "shown_symbol" in row:
                said["shape"] = row["shown_symbol"]
            for aspect, name in said.items():
                if name and aspect == "color":
                    assert face[aspect] == COLORS[name]
                elif name:
                    assert face[aspect] == tab.evaluate(DRAWN, [aspect, name])


def check_walks(tab, design, trials, table):
    for trial, rows in zip(trials, table.partition_by("trial"), strict=True):
        first, last = rows.row(0, named=True), rows.row(-1, named=True)
        assert rows["key"].to_list() == [design.keys[key] for key in trial["keys"]]
        assert set(rows["input", "window_width", "window_height"].rows()) == {trial["way"]}
        x, y = 100 * first["x"] + 50, 100 * (design.height - first["y"]) - 50
        assert trial["shown"] == [first["shown_color"], f"translate({x}px, {y}px)"]
        goal, _, points = trial["told"][0].partition(": ")
        assert (goal, amount(points)) == (last["shown_goal"], last["reward"])


def check_steps(tab, design, steps, table):
    for step, row in zip(steps, table.rows(named=True), strict=True):
        shown, (position,) = step["shown"], step["keys"]
        assert row["position"] == position + 1
        assert (row["input"], row["window_width"], row["window_height"]) == step["way"]
        assert row["shown_state"].endswith(shown["state"])
        assert shown["actions"][position] == tab.evaluate(DRAWN, ["shape", row["shown_action"]])
        assert [*map(amount, shown["prices"])] == [row[f"weight_{f}"] for f in design.features]
        if row["next_state"] not in design.actions:
            due = [*(row[f"feature_{name}"] for name in design.features), row["reward"]]
            is_hidden = row.get("outcomes_shown") == "none"
            assert [*map(amount, step["told"])] == [None if is_hidden else n for n in due]


def play_and_check(tab, inputs=("key", "touch")):
    study = tab.client.study
    tab.headers = Visitor(tab.client, "a").headers
    trials = play(tab, inputs)
    table = cogtransfer.export(database=study.database.file).table
    checks = {"bandit": check_choices, "gridworld": check_walks, "multistep": check_steps}
    checks[study.design.family](tab, study.design, trials, table)
    return trials


@pytest.fixture
def touch(browser):
    with browser.new_context(has_touch=True) as own:
        own.add_init_script(NOTE_FEEDBACK)
        yield own


@pytest.mark.parametrize("name", built_in_designs())
def test_in_chromium(name, host, touch):
    play_and_check(Tab(touch, host(shortened(name)), "?participant=a"))


@pytest.mark.parametrize(
    ("name", "language", "won", "pattern", "direction"),
    [
        ("feature-transfer", "de", "{points} Punkte", r"\+\d+,\d Punkte", "ltr"),
        ("joint-walls", "ar-EG", "{points} نقاط", r".: \W*[\u0660\u0661] نقاط", "rtl"),
    ],
    ids=["German", "Arabic"],
)
def test_in_another_language(name, language, won, pattern, direction, host, touch):
    tab = Tab(touch, host(shortened(name, language=language, words={"won": won})), "?participant=a")
    assert all(re.fullmatch(pattern, trial["told"][0]) for trial in play_and_check(tab))
    assert tab.evaluate("() => document.dir") == direction


@pytest.mark.parametrize("name", ["task-sets", "independent-walls"])
def test_in_firefox(name, host, firefox):
    tab = FirefoxTab(firefox, host(shortened(name)), "?participant=a", NOTE_FEEDBACK)
    play_and_check(tab, ("key", "mouse"))
