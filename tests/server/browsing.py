"""A participant at a real page."""

import time

from playwright.sync_api import expect
from server.served import route

READY = "#stage[data-screen]:not([data-screen=waiting], [data-screen=feedback], [data-screen=gap])"

expect.set_options(timeout=30_000)


def phone(browser, **more):
    size = {"width": 390, "height": 720}
    return browser.new_context(viewport=size, has_touch=True, is_mobile=True, **more)


def eventually(holds, seconds=30):
    """Wait for what Playwright cannot wait for, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def stored(client):
    (state,) = client.study.statuses("person")
    return client.study.responses(state.run.id)


class Tab:
    def __init__(self, context, client, query):
        self.client, self.page, self.problems = client, context.new_page(), []
        self.page.on("pageerror", lambda error: self.problems.append(error))
        self.page.on("console", self._note_policy)
        self.page.on("request", self._note_request)
        self.headers = None
        self.page.goto(f"{client.base_url}/{query}")

    def _note_policy(self, message):
        if "Content Security Policy" in message.text:
            self.problems.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith(str(self.client.base_url)):
            self.problems.append(request.url)
        if request.url.endswith("api/responses"):
            self.headers = {"Authorization": request.headers["authorization"]}

    @property
    def kind(self):
        return self.page.wait_for_selector(READY).get_attribute("data-screen")

    @property
    def view(self):
        return self.client.get("/api/run", headers=self.headers).json()

    def click(self, label="Continue"):
        self.page.get_by_role("button", name=label).click()

    def evaluate(self, function, argument=None):
        return self.page.evaluate(function, argument)

    def point(self, selector, index, how):
        target = self.page.locator(selector).nth(index)
        (target.tap if how == "touch" else target.click)()

    def press(self, *codes):
        # A reaction time starts with the frame that shows the trial.
        self.evaluate("() => new Promise(requestAnimationFrame)")
        for code in codes:
            self._type(code)

    def _type(self, code):
        self.page.keyboard.press(code)

    def _set_window(self, size):
        self.page.set_viewport_size(size)

    def resize(self, width, height):
        self._set_window({"width": width, "height": height})
        eventually(lambda: self.evaluate("() => [innerWidth, innerHeight]") == [width, height])
        self.press()  # the next frame has the new layout

    def hide(self, is_hidden):
        """A headless browser never hides a tab, so the page is told that it has."""
        self.page.evaluate(
            """(value) => {
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            is_hidden,
        )

    def off_screen(self):
        """The parts of the trial that are not wholly between the header and the window's edges."""
        return self.evaluate(
            """() => [...document.querySelectorAll(".trial *:not(svg *)")].filter((part) => {
                const box = part.getBoundingClientRect();
                const top = document.querySelector("header").getBoundingClientRect().bottom;
                const beyond = [top - box.top, box.bottom - innerHeight, box.right - innerWidth];
                return box.height && Math.max(-box.left, ...beyond) > 0;
            }).map((part) => part.outerHTML)"""
        )

    def respond(self, comment=""):
        """Answer whatever is on the screen."""
        kind = self.kind
        if kind == "consent":
            self.click("I agree")
        elif kind in ("choice", "trial"):
            self.press("KeyS")
        elif kind == "walk":
            screen = self.view["screen"]
            self.press(*(screen["keys"][key] for key in route(screen)))
        else:
            self._fill_in(kind, comment)
            self.click()

    def _fill_in(self, kind, comment):
        if kind == "quiz":
            for item in self.client.study.screens.experiment.quiz:
                self.page.get_by_label(item.answer, exact=True).check()
        elif kind == "form":
            for first in self.page.locator("label:first-child input").all():
                first.check()
            for box in self.page.locator("textarea").all():
                box.fill(comment)

    def go_to(self, kind, comment=""):
        while self.kind != kind:
            self.respond(comment)
        return self
