"""A participant in the system's own Firefox, driven through WebDriver BiDi.

Playwright needs a Firefox that it has patched.
"""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from server.browsing import READY, Tab, eventually
from websockets.sync.client import connect

# Left alone, Firefox asks its maker's servers for settings and experiments.
OFFLINE = {
    "network.dns.disabled": True,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.shield.optoutstudies.enabled": False,
}
LISTENING = re.compile(r"(ws://\S+)\n")
NOTE_PROBLEMS = """window.problems = [];
    addEventListener("error", (event) => problems.push(event.message));
    addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));"""
MIDDLE = """([selector, index]) => {
    const target = [...document.querySelectorAll(selector)].at(index);
    target.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = target.getBoundingClientRect();
    return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
}"""


@contextmanager
def started(program, profile):
    """Yields a function that sends a command and returns its result."""
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in OFFLINE.items())
    (profile / "user.js").write_text("".join(lines))
    environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # or it ignores that server
    log = profile / "log"
    with log.open("w") as out, subprocess.Popen(command, stderr=out, env=environment) as process:
        try:
            address = eventually(lambda: LISTENING.search(log.read_text()), seconds=180)[1]
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                numbers = count(1)

                def send(method, **params):
                    socket.send(
                        json.dumps({"id": next(numbers), "method": method, "params": params})
                    )
                    reply = json.loads(socket.recv(timeout=120))  # no event is subscribed to
                    assert reply["type"] == "success", reply
                    return reply["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.kill()


class FirefoxTab(Tab):
    def __init__(self, send, client, query, script):
        self.client, self._send = client, send
        self._tab = {"context": send("browsingContext.create", type="tab")["context"]}
        source = f"() => {{ {NOTE_PROBLEMS} {script} }}"
        send("script.addPreloadScript", functionDeclaration=source, contexts=[*self._tab.values()])
        url = f"{client.base_url}/{query}"
        send("browsingContext.navigate", url=url, wait="complete", **self._tab)

    def evaluate(self, function, argument=None):
        source = (
            f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        )
        reply = self._send(
            "script.evaluate", expression=source, target=self._tab, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    @property
    def problems(self):
        return self.evaluate("() => problems")

    @property
    def kind(self):
        read = "(ready) => document.querySelector(ready)?.dataset.screen"
        return eventually(lambda: self.evaluate(read, READY))

    def _perform(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", actions=[source], **self._tab)

    def _type(self, code):
        value = {"Semicolon": ";"}.get(code, code[-1].lower())
        self._perform("key", *({"type": own, "value": value} for own in ("keyDown", "keyUp")))

    def _set_window(self, size):
        self._send("browsingContext.setViewport", viewport=size, **self._tab)

    def point(self, selector, index, how="mouse"):
        move = {"type": "pointerMove", **self.evaluate(MIDDLE, [selector, index])}
        press = ({"type": own, "button": 0} for own in ("pointerDown", "pointerUp"))
        self._perform("pointer", move, *press)

    def click(self, label=None):
        self.point("button.primary", 0)

    def _fill_in(self, kind, comment):
        quiz = self.client.study.screens.experiment.quiz
        for index in range(self.evaluate("() => document.querySelectorAll('.choices').length")):
            if kind == "quiz":
                before = sum(len(item.options) for item in quiz[:index])
                self.point("label", before + quiz[index].options.index(quiz[index].answer))
            else:
                self.point("label:first-child", index)
