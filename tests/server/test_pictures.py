"""A design's own pictures."""

import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect
from server.browsing import Tab
from server.served import NO_READING, Visitor, custom_bandit

import cogtransfer
from cogtransfer import InputError
from cogtransfer.files.designs import format_design
from cogtransfer.server.store import pictures
from cogtransfer.server.store.study import StoredStudy

SHADES = {"good": 0, "bad": 80, "day": 160, "night": 240}
FILES = {"good": "good.png", "bad": "bad.jpg", "day": "day.gif", "night": "night.webp"}
SHADES_SHOWN = """(canvases) => canvases
    .map((own) => own.getContext("2d").getImageData(256, 256, 1, 1).data[0])
    .map((red) => 80 * Math.round(red / 80))"""


@pytest.fixture
def folder(tmp_path):
    for name, shade in SHADES.items():
        Image.new("RGB", (40, 30), (shade, 0, 0)).save(tmp_path / FILES[name])
    return tmp_path


def pictured(dimension="thing", files=FILES):
    shows = [{"cues": [cue], "correct": "good"} for cue in ("day", "night")]
    return custom_bandit(
        NO_READING | {"pictures": files, "feedback_ms": 0, "gap_ms": 0},
        options=2,
        dimensions={dimension: ["good", "bad"]},
        cues={"time": ["day", "night"]},
        stages=[{"adds": [dimension], "shows": shows, "trials": 4}],
    )


@pytest.mark.slow
def test_the_pictures_are_loaded_first_and_are_those_of_the_export(host, context, folder, sqlite):
    client, shown = host(pictured(), folder=folder), []
    context.route("**/pictures/*", lambda request: request.abort())
    tab = Tab(context, client, "?participant=a")
    expect(tab.page.locator("#banner")).to_contain_text("Reconnecting")
    assert tab.page.inner_text("#stage") == ""
    context.unroute("**/pictures/*")
    for _ in range(4):
        tab.go_to("choice")
        shown.append(tab.page.locator("canvas").evaluate_all(SHADES_SHOWN))
        tab.press("KeyA")
    assert tab.go_to("end").problems == []
    table = cogtransfer.export(database=sqlite).table["cue_time", "option1_thing", "option2_thing"]
    assert shown == [[SHADES[name] for name in row] for row in table.rows()]


def test_no_name_reaches_the_browser_and_a_changed_file_is_refused(host, folder, database):
    client = host(pictured(), database, folder=folder)
    visitor = Visitor(client, "a").go_to("end")
    addresses = client.get("/api/study").json()["pictures"]
    told = json.dumps([addresses, visitor.seen])
    assert not [name for name in SHADES if re.search(rf"\b{name}\b", told)]
    served = {client.get(f"/pictures/{address}").content for address in addresses}
    assert served == {(folder / file).read_bytes() for file in FILES.values()}
    assert client.get("/pictures/good.png").status_code == 404
    Image.new("RGB", (9, 9)).save(folder / "bad.jpg")
    with pytest.raises(InputError, match=r"the file of experiment\.pictures\.bad\."):
        StoredStudy.start(pictured(), database, folder=folder)


def test_symbols_get_their_pictures_by_lot(folder, sqlite):
    (folder / "own.toml").write_text(format_design(pictured("symbol")))
    cogtransfer.pilot(folder / "own.toml", "random", participants=12, database=sqlite, seed=1)
    table = cogtransfer.export(database=sqlite, kind="pilot").table
    rows = table["participant", "choice", "option1_symbol", "option2_symbol", "shown_symbol"].rows()
    swapped = {(who, options[choice - 1] != shown) for who, choice, *options, shown in rows}
    assert (len(swapped), {own for _, own in swapped}) == (12, {True, False})


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"bad": "absent.png"}, r"absent.png, in experiment.pictures.bad: no such file"),
        ({"bad": "../bad.jpg"}, "in the design's folder"),
        ({"bad": "drawing.svg"}, "not a whole PNG"),
        ({"bad": "cut.png"}, "not a whole PNG"),
        ({"bad": "wide.png"}, "4,096 pixels"),
        ({"bad": "heavy.png"}, "5 MB"),
        ({"bad": "moving.gif"}, "animated"),
        ({"bad": "copy.png"}, "'bad' needs a picture of its own"),
        ({"bad": None}, "'bad' needs a picture of its own"),
        ({"god": "bad.jpg"}, "Did you mean 'good'"),
    ],
)
def test_a_bad_picture_is_refused_before_a_study_is_made(files, cause, folder):
    good, frames = (folder / "good.png").read_bytes(), [Image.new("L", (9, 9), n) for n in (0, 99)]
    (folder / "drawing.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    (folder / "cut.png").write_bytes(good[:60])
    (folder / "copy.png").write_bytes(good)
    (folder / "heavy.png").write_bytes(good.ljust(pictures.MOST_BYTES + 1))
    Image.new("L", (pictures.LONGEST_SIDE + 1, 1)).save(folder / "wide.png")
    frames[0].save(folder / "moving.gif", save_all=True, append_images=frames[1:])
    files = {name: file for name, file in (FILES | files).items() if file}
    with pytest.raises(InputError, match=cause):
        StoredStudy.start(pictured(files=files), folder / "new.sqlite", folder=folder)
    assert not (folder / "new.sqlite").exists()


def test_the_stored_design_comes_back_with_its_pictures(host, folder, sqlite):
    host(pictured(), folder=folder)
    for _ in range(2):
        cogtransfer.export(database=sqlite, design_out=folder / "again/design.toml")
    for file in FILES.values():
        assert (folder / "again" / file).read_bytes() == (folder / file).read_bytes()
