"""The manual's examples run as written and print what it quotes, and its links lead somewhere.

A page's `sh` and `python` blocks run in order, in an empty folder. A block that starts with
`# file: NAME` is saved under that name. Each line of an `output` block must have been printed by
the example just before it. Any other block, such as `text`, is left alone.
"""

import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NUMBER = re.compile(r"[-−+]?\d+(?:,\d{3})*(?:\.\d+)?")


def examples(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [
        (kind, code)
        for kind, code in blocks
        if kind in ("sh", "python", "output") or code.startswith("# file: ")
    ]


def words_and_numbers(line):
    numbers = [float(text.replace("−", "-").replace(",", "")) for text in NUMBER.findall(line)]
    return NUMBER.sub("#", line).split(), numbers


def was_printed(quote, printed):
    """Numbers may differ by 1%, since a fit's last digits depend on the processor."""
    words, numbers = words_and_numbers(quote)
    expected = (words, pytest.approx(numbers, rel=0.01))
    return any(words_and_numbers(line) == expected for line in printed.splitlines())


def run_commands(code, cli):
    printed = ""
    for line in code.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        status, output = cli(*arguments)
        assert (program, status) == ("cogtransfer", 0), output
        printed += output
    return printed


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem
)
def test_examples_run(page, cli, capsys, tmp_path, monkeypatch, request):
    if page.stem == "adding-a-family":
        request.getfixturevalue("gonogo")
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    for kind, code in examples(page):
        if named := re.match(r"# file: (\S+)\n", code):
            Path(named[1]).write_text(code[named.end() :], encoding="utf-8")
        elif kind == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif kind == "sh":
            printed = run_commands(code, cli)
        else:
            for quote in code.splitlines():
                assert was_printed(quote, printed), f"{page.name} quotes\n{quote}\nof\n{printed}"


@pytest.mark.parametrize(
    ("quote", "is_current"),
    [
        ("frl leads by 1,368.9 [−0.021, 12].", True),
        ("frl leads by 1,369.4 [−0.021, 12].", True),
        ("frl leads by 1,400.0 [−0.021, 12].", False),
        ("frl leads by 1,368.9 [0.021, 12].", False),
        ("frl leads by 1,368.9 [−0.021, 13].", False),
        ("ibl leads by 1,368.9 [−0.021, 12].", False),
    ],
)
def test_a_stale_quote_is_noticed(quote, is_current):
    assert was_printed(quote, "Fitted.\nfrl leads by 1,368.9 [−0.021, 12].\n") == is_current


@pytest.mark.parametrize(
    ("name", "page"), [("wang_soltani", "tutorial"), ("fontanesi", "writing-a-model")]
)
def test_the_manuals_model_is_the_one_that_is_tested(name, page):
    model = (ROOT / f"docs/examples/{name}.py").read_text(encoding="utf-8")
    assert model in (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", sorted({*ROOT.glob("*.md"), *PAGES}), ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r'(?:\]\(|<img src=")(?!http)([^)"#]*)#?([^)"]*)', text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize(("maker", "name"), [("page", "python"), ("equations_page", "equations")])
def test_a_reference_page_is_made_from_todays_source(maker, name):
    page = runpy.run_path(str(ROOT / "docs/reference.py"))[maker]()
    assert page == (ROOT / f"docs/{name}.md").read_text(encoding="utf-8"), "Run docs/reference.py."
