"""Write python.md from the docstrings, and equations.md from the models. A test compares them."""

import inspect
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Annotated, get_origin

import docstring_parser

import cogtransfer
from cogtransfer.core.family import find_family
from cogtransfer.report.methods.models import BONUSES, paragraphs, without_repeats

PAGE = Path(__file__).with_name("python.md")
OPENING = """\
# The Python API

Every command is also a function, which takes the same arguments and returns its tables as Polars
frames. This page is made from the docstrings, by `docs/reference.py`.

```python
import cogtransfer

people = cogtransfer.simulate("dimensions", "frl", participants=2)
result = cogtransfer.fit(people, ["frl", "random"])
print(result["comparison"])
```

A table may be given as a file, a Polars or pandas frame, or another command's result. A design may
be a built-in name, a TOML file, a dict of that file's fields, or what `load_design` returns. A
model may be a built-in name, `file.py:name` or a `Model`, and `set` is a dict. With no `out`,
nothing is written."""

SECTIONS = {
    "Commands": ("cogtransfer", [*cogtransfer.COMMANDS, "Result", "InputError", "load_design"]),
    "Models": (
        "cogtransfer",
        ["Model", "Parameter", "Normal", "LogNormal", "LogitNormal", "Uniform", "softmax"],
    ),
    "Terms": ("cogtransfer", ["Term", "Offer"]),
    "What a bandit model sees": ("cogtransfer.bandit", ["Task", "Trial"]),
    "What a grid-world agent sees": ("cogtransfer.gridworld", ["Task", "Press", "Outcome"]),
    "What a multi-step model sees": ("cogtransfer.multistep", ["Task", "Step", "Outcome"]),
    "Gymnasium": ("cogtransfer.environments", ["Recorder"]),
    "Task families": ("cogtransfer.plugin", import_module("cogtransfer.plugin").__all__),
}
METHODS = {
    "Result": ["posterior", "contrast"],
    "Model": ["fix", "ablate"],
    "Recorder": ["table", "contrasts"],
    "Design": ["draw", "cell_weights", "with_tables"],
    "CounterbalancedDesign": ["met_in"],
    "Dataset": ["renumber"],
    "Study": ["choose_sample"],
    "Screens": [
        *("keys", "stimuli", "trial", "restore", "after_trial", "practice", "topics"),
        *("placeholders", "underway", "feedback", "extra_columns", "named_stimuli", "is_shuffled"),
        *("carry_over", "spare_looks", "screen"),
    ],
    "Table": ["require", "refuse", "labels", "integers", "numbers"],
}


def call(name, thing):
    """Its signature without types, and with only the defaults that are plain values."""
    parts = []
    for each in inspect.signature(thing).parameters.values():
        if each.kind == each.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        is_plain = type(each.default) in (str, int, float, bool, tuple, type(None))
        default = f"={each.default!r}" if is_plain else "=…"
        if each.name.startswith("_"):
            continue
        if each.kind == each.VAR_KEYWORD:
            parts.append(f"**{each.name}")
        elif each.name != "self":
            parts.append(each.name if each.default is each.empty else each.name + default)
    return f"`{name}({', '.join(parts)})`"


def shared_help(thing):
    """The help of arguments that several commands have, which stands with their types."""
    parameters = inspect.signature(thing).parameters.values()
    annotated = (each for each in parameters if get_origin(each.annotation) is Annotated)
    return {each.name: each.annotation.__metadata__[-1].help for each in annotated}


def entry(name, thing):
    text = docstring_parser.parse(inspect.getdoc(thing), docstring_parser.DocstringStyle.GOOGLE)
    parts = [f"### {name}"]
    if name not in (
        "InputError",
        "Design",
        "Table",
        "Cell",
        "Contrast",
        "Experiment",
        "Screens",
        "Section",
        "Detail",
        "CounterbalancedDesign",
    ):
        parts.append(call(name, thing))
    parts += filter(None, [text.short_description, text.long_description])
    if rows := [f"| `{each.arg_name}` | {one_line(each.description)} |" for each in text.params]:
        parts.append("\n".join(["| Name | Meaning |", "| --- | --- |", *rows]))
    if text.returns:
        parts.append(f"Returns: {one_line(text.returns.description)}")
    for method in METHODS.get(name, ()):
        own = getattr(thing, method)
        parts.append(f"{call(f'.{method}', own)}: {one_line(inspect.getdoc(own))}")
    return parts


def one_line(text):
    return " ".join(text.split())


def is_documented(thing):
    is_code = inspect.isclass(thing) or inspect.isfunction(thing)
    return is_code and thing.__module__.startswith("cogtransfer") and inspect.getdoc(thing)


def page():
    shared = {}
    for name in cogtransfer.COMMANDS:
        shared = shared_help(getattr(cogtransfer, name)) | shared
    rows = [f"| `{name}` | {shared[name]} |" for name in ("report", "seed", "jobs", "scheduler")]
    parts = [OPENING, "\n".join(["| Shared argument | Meaning |", "| --- | --- |", *rows])]
    listed = []
    for title, (module, names) in SECTIONS.items():
        parts += [f"## {title}", f"These are in `{module}`."]
        others = []
        for name in names:
            thing = getattr(import_module(module), name)
            if is_documented(thing) and thing not in listed:
                parts += entry(name, thing)
                listed.append(thing)
            else:
                others.append(f"`{name}`")
        if others:
            parts += ["### Also", f"Types, constants and helpers: {', '.join(others)}."]
    return "\n\n".join(parts) + "\n"


EQUATIONS = """\
# Equations of the built-in models

These are the exact rules of the [bandit models](bandit-models.md), the
[grid-world agents](grid-agents.md), the [multi-step models](multi-step.md#models) and the
[terms](terms.md). A report's [Methods](writing-up.md) quote the ones that it used, with that run's
priors and fixed values. This page is made from the text beside each model's code, by
`docs/reference.py`."""


def rules(text, name, first_with):
    lines = "\n".join(without_repeats(paragraphs(text), f"`{name}`", first_with)).split("\n")
    for is_equation, run in groupby(lines, lambda line: line.startswith(" ")):
        block = [line.strip() for line in run]
        yield "\n".join(["```text", *block, "```"]) if is_equation else "\n\n".join(block)


def equations_page():
    parts, terms = [EQUATIONS], {}
    titles = {
        "bandit": "Bandit models",
        "gridworld": "Grid-world agents",
        "multistep": "Multi-step models",
    }
    for name, title in titles.items():
        family, first_with = find_family(name), {}
        parts += [f"## {title}", *paragraphs(family.model_support.conventions)]
        for model in family.models:
            locked = [
                f"{each.name} is {each.default:g}." for each in model.parameters if each.locked
            ]
            parts += [
                f"### `{model.name}`",
                *rules(model.equations, model.name, first_with),
                *locked,
            ]
            terms |= model.known_terms
    parts += ["## Terms", *paragraphs(BONUSES)]
    parts += [part for term in terms.values() for part in rules(term.equations, term.name, {})]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.with_name("equations.md").write_text(equations_page(), encoding="utf-8")
    PAGE.write_text(page(), encoding="utf-8")
