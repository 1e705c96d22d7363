"""Make the README's figure and the manual's screenshots again: `python docs/screenshots.py`.

It needs the `dev` extra, and chromium on the PATH. The studies are served on loopback from a
temporary folder, and the figure and the report are of simulated participants.
"""

import io
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

import cogtransfer
from cogtransfer.files.designs import parse_design
from cogtransfer.server.store.study import StoredStudy
from cogtransfer.server.web.hosting import in_background

DOCS = Path(__file__).resolve().parent
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
NO_READING = {"demographics": [], "instructions": [], "quiz": [], "practice_trials": 0}
READY = "#stage[data-screen]:not([data-screen=waiting])"


def save(page: Page, name: str) -> None:
    """A palette of 256 colours keeps the file small."""
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(DOCS / "pictures" / name, optimize=True)


def first_trial(browser: Browser, built_in: str, name: str, **changes: object) -> None:
    fields = cogtransfer.load_design(built_in).model_dump(exclude_unset=True)
    design = parse_design(fields | changes | {"experiment": NO_READING}, built_in)
    with (
        StoredStudy.start(design, f"{built_in}.sqlite", seed=1) as study,
        in_background(study) as link,
    ):
        page = browser.new_page(viewport={"width": 800, "height": 620})
        page.goto(f"{link}/?participant=example")
        page.get_by_role("button", name="I agree").click()
        page.wait_for_selector(f"{READY}:not([data-screen=consent])")
        while not page.locator(".trial").count():
            page.get_by_role("button", name="Continue").click()
            page.wait_for_selector(READY)
        save(page, name)
        page.close()


def tutorial_report(browser: Browser) -> None:
    """The report that the tutorial ends with, from the files that are printed in it."""
    tutorial = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"^# file: (\S+)\n(.*?)^```", tutorial, re.M | re.S):
        Path(name).write_text(text, encoding="utf-8")
    cogtransfer.simulate("study.toml", "frl", participants=10, out="choices.csv")
    models = ["random", "frl", "wang_soltani.py:model"]
    cogtransfer.fit("choices.csv", models, out="fits")
    page = browser.new_page(viewport={"width": 1000, "height": 1000})
    page.goto(Path("fits/report.html").resolve().as_uri())
    save(page, "report.png")


def readme_figure() -> None:
    """Run the lines that the README opens with, and keep the learning curves that they draw."""
    readme = (DOCS.parent / "README.md").read_text(encoding="utf-8")
    exec(re.findall(r"^```python\n(.*?)^```", readme, re.M | re.S)[0], {})
    shutil.copy("results/figures/learning-curves.svg", DOCS / "pictures")


def main() -> None:
    program = shutil.which("chromium") or sys.exit("chromium is not on the PATH.")
    with TemporaryDirectory() as folder, chdir(folder), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)
        first_trial(browser, "dimensions", "bandit-trial.png")
        first_trial(browser, "independent-structure", "grid-trial.png", walls={"share": 1})
        tutorial_report(browser)
        readme_figure()


if __name__ == "__main__":
    main()
