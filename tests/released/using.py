"""Opening what an earlier release stored, as its users would."""

import contextlib
import csv
import os
import subprocess
import sys
from pathlib import Path

import httpx

from cogtransfer.cli import main

STORED = Path(__file__).with_name("stored")
DESIGNS = ["cards", "maze"]
TOKEN = "OnlyForTheseTests"

EXPORTS = {"choices": "--out"} | {
    name: f"--{name}-out" for name in ("participants", "answers", "payments")
}


def run(command):
    assert main(command.split()) == 0, command


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def export(design, prefix):
    """Write every table of a study, and return their names."""
    flags = " ".join(f"{flag} {prefix}{design}-{name}.csv" for name, flag in EXPORTS.items())
    run(f"export --database {design}.sqlite --unfinished {flags}")
    return [f"{design}-{name}.csv" for name in EXPORTS]


@contextlib.contextmanager
def served(design):
    command = f"-m cogtransfer serve {design}.toml --database {design}.sqlite --port 0 --seed 3"
    environment = os.environ | {"COGTRANSFER_ADMIN_TOKEN": TOKEN}
    with subprocess.Popen(
        [sys.executable, *command.split()], stdout=subprocess.PIPE, text=True, env=environment
    ) as server:
        try:
            link = next(line for line in server.stdout if "/admin" in line).split()[-1]
            base = link.partition("/admin")[0]
            with httpx.Client(base_url=base, timeout=90, trust_env=False) as client:
                yield client
        finally:
            server.kill()


def take_part(client, participant, until=lambda view: False):
    """Join or return, and answer by a fixed rule. Returns the last view."""
    joined = client.post("/api/join", json={"participant": participant}).raise_for_status().json()
    view, headers = joined["view"], {"Authorization": f"Bearer {joined['token']}"}
    while view["screen"]["kind"] != "end" and not until(view):
        number = view["stored"] + 1
        sent = {"number": number, "answer": _answer(view["screen"], number), "rt_ms": 400 + number}
        reply = client.post("/api/responses", json={"responses": [sent]}, headers=headers)
        view = reply.raise_for_status().json()
    assert client.get("/api/run", headers=headers).json()["stored"] == view["stored"]
    return view


def _answer(screen, number):
    if screen["kind"] == "choice":
        return number % 2
    if screen["kind"] == "walk":
        return _toward_a_goal(screen)
    if "questions" in screen:
        return {each["name"]: (each["options"] or [30])[0] for each in screen["questions"]}
    return True


def _toward_a_goal(screen):
    steps = [screen["width"], -screen["width"], 1, -1]
    goals, ways = {cell for _, cell in screen["goals"]}, [(screen["cell"], None)]
    for cell, first in ways:
        if cell in goals:
            return first
        for key, move in enumerate(screen["moves"]):
            if move < 4 and not screen["blocked"][cell] & 1 << move:
                ways.append((cell + steps[move], key if first is None else first))
    raise AssertionError("no goal can be reached")
