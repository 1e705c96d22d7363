"""Names of up to 80 characters are wrapped in every figure, and never cut or overprinted."""

from dataclasses import replace
from itertools import combinations

import pytest
from matplotlib.figure import Figure

import cogtransfer
from cogtransfer.bandit.models import cucb, frl, random
from cogtransfer.files.designs import format_design

pytestmark = pytest.mark.slow

WORDS = " in which the targets of all earlier stages go on paying just as they did before"
RENAMED = ["positive-transfer", "null-transfer", "negative-transfer", "positive>null", "late>early"]


def lengthened(name, length):
    return (name + WORDS)[:length].strip()


@pytest.fixture
def saved(monkeypatch):
    """Each figure, laid out as it was saved."""
    figures, save = [], Figure.savefig

    def keep(figure, *arguments, **options):
        save(figure, *arguments, **options)
        figure.draw_without_rendering()
        figures.append(figure)

    monkeypatch.setattr(Figure, "savefig", keep)
    return figures


def labels(figure):
    legends = [text for legend in figure.legends for text in legend.get_texts()]
    for axes in figure.axes:
        if axes.get_visible():
            ticks = axes.get_xticklabels() + axes.get_yticklabels()
            yield from (text for text in [axes.title, *ticks] if "which" in text.get_text())
    yield from legends


@pytest.mark.parametrize(
    ("command", "length"),
    [("analyze", 45), ("analyze", 80), ("fit", 80), ("power", 80), ("recover", 80), ("search", 80)],
)
def test_long_names_are_whole_and_apart(command, length, saved, tmp_path):
    text = format_design(cogtransfer.load_design("feature-transfer"))
    for name in RENAMED:
        quoted = f'"{lengthened(name, length)}"'
        text = text.replace(f'"{name}"', quoted).replace(f".{name}]", f".{quoted}]")
    design, out = tmp_path / "long.toml", tmp_path / "out"
    design.write_text(text, encoding="utf-8")
    models = [
        replace(module.model, name=lengthened(module.model.name, length).replace(" ", "-"))
        for module in (frl, cucb, random)
    ]
    people = cogtransfer.simulate(design, "frl", participants=2)
    arguments, options = {
        "analyze": ((people, design), {}),
        "fit": ((people, models), {"holdout": "stage"}),
        "power": ((design, models), {"pool": 30}),
        "recover": ((design, models), {"participants": 3}),
        "search": ((design, models), {"participants": 10, "candidates": 1}),
    }[command]
    getattr(cogtransfer, command)(*arguments, **options, out=out)
    written = {"".join(text.get_text().split()) for figure in saved for text in labels(figure)}
    wanted = lengthened(RENAMED[0], length) if command == "analyze" else models[0].name
    assert any("".join(wanted.split()) in label for label in written)
    for figure in saved:
        boxes = [text.get_window_extent() for text in labels(figure)]
        page = figure.bbox.padded(1)
        assert all(page.contains(*box.min) and page.contains(*box.max) for box in boxes)
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
        panels = [axes.bbox for axes in figure.axes if axes.get_visible()]
        assert min(panel.width for panel in panels) > figure.dpi  # an inch
