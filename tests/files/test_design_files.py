"""Design files as people type them, and designs that cannot work."""

import pytest
from files.samples import save

from cogtransfer import InputError
from cogtransfer.files.designs import (
    built_in_designs,
    design_file,
    format_design,
    load_design,
    read_design,
)

GRID = """\
family = "gridworld"
goals = ["A", "B"]
width = 6
[mappings]
left = { a = "west", s = "north", d = "south", f = "east" }
[contexts]
one = { goal = "A", mapping = "left" }
two = { goal = "B", mapping = "left" }
[[parts]]
stage = "train"
repeat = 0.5
trials = { one = 2, two = 3 }
[[contrasts]]
name = "first"
plus = ["one"]
minus = ["two"]
"""
BANDIT = design_file("feature-transfer").read_text()
CROWD = "".join(f'c{number} = {{ goal = "A", mapping = "left" }}\n' for number in range(59))


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + GRID.replace("\n", "\r\n"),
        GRID.replace("\n", "\r"),
        GRID.encode("utf-16"),
        f"# Étude à Genève\n{GRID}".encode("cp1252"),
        GRID.replace("gridworld", "Gridworld").replace("= 6", '= "6"').replace("= 3", "= 3.0"),
    ],
    ids=range(5),
)
def test_a_design_means_the_same_however_it_was_saved(tmp_path, content):
    design = read_design(save(tmp_path, content, "mine.toml"))
    assert (design.name, design.width, design.n_trials) == ("mine", 6, 5)


@pytest.mark.parametrize("name", built_in_designs())
def test_a_written_design_reads_back(tmp_path, name):
    design = load_design(name)
    again = read_design(save(tmp_path, format_design(design), "again.toml"))
    assert again.model_dump() == design.model_dump()


def test_a_design_may_be_based_on_a_built_in_one(tmp_path):
    text = 'based_on = "independent-walls"\nwalls = { share = 0.5 }\n[experiment]\ntitle = "Ours"\n'
    design = read_design(save(tmp_path, text, "ours.toml"))
    assert (design.name, design.n_trials) == ("ours", 184)
    assert (design.experiment.title, design.experiment.room_numbers) == ("Ours", True)
    assert (design.walls.share, design.walls.by_context) == (0.5, False)
    with pytest.raises(InputError, match=r"typo.toml, based_on: .* 'independent-walls'\?"):
        read_design(save(tmp_path, text.replace("t-walls", "t-wals"), "typo.toml"))


MISTYPED = [
    (GRID, "width", "widht", "line 3: Unknown field 'widht'. Did you mean 'width'?"),
    (GRID, "width", "Width", "Did you mean 'width'?"),
    (GRID, "repeat", "repaet", "line 11, parts[1]: Unknown field 'repaet'. Did you mean 'repeat'?"),
    (GRID, 'goal = "B"', 'gaol = "B"', "contexts.two: Unknown field 'gaol'. Did you mean 'goal'?"),
    (GRID, "minus", "minis", "contrasts[1]: Unknown field 'minis'. Did you mean 'minus'?"),
    (GRID, '"north"', '"nort"', "mappings.left.s: Unknown value 'nort'. Did you mean 'north'?"),
    (GRID, "gridworld", "grid-world", "Did you mean 'gridworld'?"),
    (GRID, "family", "famly", "the field 'family' is missing"),
    (GRID, "0.5", "1.5", "line 11, parts[1].repeat: Input should be less than or equal to 1"),
    (GRID, "0.5", "0,5", "Write decimals with a dot"),
    (GRID, '"train"', "“train”", "Use straight quotes"),
    (GRID, '"train"', "train", "Put text in quotes"),
    (BANDIT, "noise_sd", "noise", "reward: Unknown field 'noise'. Did you mean 'noise_sd'?"),
    (BANDIT, "blocks = 6", "blocks = true", "blocks: Input should be a valid integer"),
    (BANDIT, "trials = 15", 'trials = "many"', "stages[1].trials: Input should be a valid integer"),
]
UNWORKABLE = [
    (GRID, ', f = "east"', "", "Mapping 'left' has no key for east, so a goal can be unreachable"),
    (GRID, "width = 6", 'walls.fixed = ["5:5:west", "5:5:south"]', "cuts cell 5:5 off"),
    (GRID, "width = 6", "walls = { share = 1, count = 26 }", "more than 25 walls always cut"),
    (GRID, "width = 6", "start_distance = 9", "No legal start"),
    (GRID, '["one"]', '["once"]', "Contrast 'first': Unknown context 'once'. Did you mean 'one'?"),
    (GRID, "[contexts]\n", f"[contexts]\n{CROWD}", "Too many contexts: 61, where the cap is 60"),
    (GRID, 'goal = "B"', 'goal = "C"', "Context 'two': Unknown goal 'C'"),
    (GRID, ", two = 3", "", "Context 'two' has no trials"),
    (GRID, "two = 3", "two = 999999", "at most 100,000 trials"),
]


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    MISTYPED + UNWORKABLE,
    ids=[case[3] for case in MISTYPED + UNWORKABLE],
)
def test_a_bad_design_exits_2_with_the_cause_and_place(cli, tmp_path, text, old, new, message):
    path = save(tmp_path, text.replace(old, new), "mine.toml")
    status, printed = cli("simulate", path, "--out", tmp_path / "out.csv")
    assert status == 2
    assert str(path) in printed
    assert message in printed


def test_walls_that_almost_never_fit_are_refused_not_tried_for_ever(cli, tmp_path):
    text = GRID.replace("width = 6", "width = 12\nheight = 12\nwalls = { share = 1, count = 121 }")
    text = text.replace('"B"]', '"B", ' + ", ".join(f'"g{number}"' for number in range(14)) + "]")
    path = save(tmp_path, text, "mine.toml")
    status, printed = cli("simulate", path, "--model", "flat", "--out", tmp_path / "out.csv")
    assert status == 2
    assert "unreachable goal or no legal start" in printed
