"""Every example in the manual runs as written, and every link leads somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted(ROOT.glob("docs/*.md"))


def examples(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [
        (kind, code)
        for kind, code in blocks
        if kind in ("sh", "python") or code.startswith("# file: ")
    ]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem
)
def test_examples_run(page, cli, tmp_path, monkeypatch, request):
    if page.stem == "adding-a-family":
        request.getfixturevalue("gonogo")
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, code in examples(page):
        if named := re.match(r"# file: (\S+)\n", code):
            Path(named[1]).write_text(code[named.end() :], encoding="utf-8")
        elif kind == "python":
            exec(code, names)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                status, printed = cli(*arguments)
                assert (program, status) == ("cogtransfer", 0), printed


@pytest.mark.parametrize(
    ("name", "page"), [("wang_soltani", "tutorial"), ("fontanesi", "writing-a-model")]
)
def test_the_manuals_model_is_the_one_that_is_tested(name, page):
    model = (ROOT / f"docs/examples/{name}.py").read_text(encoding="utf-8")
    assert model in (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [*sorted(ROOT.glob("*.md")), *PAGES], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


def test_the_reference_page_is_made_from_todays_docstrings():
    page = runpy.run_path(str(ROOT / "docs/reference.py"))["page"]()
    assert page == (ROOT / "docs/python.md").read_text(encoding="utf-8"), "Run docs/reference.py."
