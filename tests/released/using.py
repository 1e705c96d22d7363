"""The same uses of the product, for the release that is recorded and the code that is tested.

All run in a copy of `stored`.
"""

import contextlib
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import httpx

import cogtransfer
from cogtransfer.cli import main

STORED = Path(__file__).with_name("stored")
DESIGNS = ["cards", "maze"]
TOKEN = "OnlyForTheseTests"

# Each writes one table, whose values are kept.
SEEDED = "--participants 2 --seed 5"
TABLES = {
    "cards.csv": f"simulate cards.toml --model sticky.py:model --model frl {SEEDED}",
    "maze.csv": f"simulate maze.toml --model walker.py:model --model joint {SEEDED}",
    "imported.csv": "import lab.csv --mapping mapping.toml",
    "replayed.csv": "replay imported.csv --model sticky.py:model --parameters fits.csv",
}

# Each writes to its own folder, whose file names and columns are kept.
TWO, FEW = "--model frl --model random", "--participants 3 --model"
OUTPUTS = {
    "simulate-bandit": f"simulate cards.toml {FEW} frl --out @/t.csv --parameters-out @/p.csv",
    "simulate-grid": f"simulate maze.toml {FEW} joint --out @/t.csv --parameters-out @/p.csv",
    "replay-bandit": "replay cards.csv --out @/t.csv",
    "replay-grid": "replay maze.csv --out @/t.csv",
    "fit": f"fit cards.csv {TWO} --out @",
    "fit-blocks": f"fit cards.csv {TWO} --holdout block --folds 2 --no-report --out @",
    "fit-stages": f"fit cards.csv {TWO} --holdout stage --no-report --out @",
    "fit-group": f"fit cards.csv {TWO} --method hierarchical --by-condition --no-report --out @",
    "fit-grid": "fit maze.csv --model flat --model joint --no-report --out @",
    "analyze-bandit": "analyze cards.csv --design cards.toml --no-report --out @",
    "analyze-grid": "analyze maze.csv --design maze.toml --model joint --no-learning --chains 1 "
    "--draws 20 --warmup 20 --no-report --out @",
    "recover": f"recover cards.toml {TWO} --participants 12 --no-report --out @",
    "power": f"power cards.toml {TWO} --pool 200 --participants 10 20 --no-report --out @",
    "search": f"search cards.toml {TWO} --candidates 4 --participants 20 --no-report --out @",
    "reproduce-grid": "reproduce generalization --participants 115 --no-report --out @",
    "reproduce-bandit": "reproduce transfer --participants 3 --data three.csv --no-report --out @",
    "import": "import lab.csv --out @/draft.toml",
    "new-design": "new design @/mine --family gridworld",
    "new-model": "new model @/mine",
}
EXPORTS = {"choices": "--out"} | {
    name: f"--{name}-out" for name in ("participants", "answers", "payments")
}

# Not cc-rl or cc-ibl, whose released likelihoods wrongly depend on the unit of rewards.
MODELS = {
    "cards.csv": "random frl cucb ibl c-ibl sticky.py:model",
    "maze.csv": "joint independent meta flat q-learning kalman-ucb walker.py:model",
}


def run(command):
    assert main(command.split()) == 0, command


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def output(name):
    """Each file that the command writes, with its columns or keys."""
    folder = Path(name)
    folder.mkdir()
    if "three.csv" in OUTPUTS[name]:
        run("simulate feature-transfer --model frl --participants 1 --out three.csv")
    run(OUTPUTS[name].replace("@", name))
    found = {}
    for path in sorted(each for each in folder.iterdir() if each.is_file()):
        found[path.name] = []
        if path.suffix == ".csv":
            found[path.name] = next(csv.reader(path.read_text("utf-8").splitlines()))
        elif path.suffix == ".json":
            found[path.name] = list(json.loads(path.read_text("utf-8")))
    return found


def log_likelihood(table, model):
    return cogtransfer.replay(table, model).table["p_choice"].cast(float).log().sum()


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


def routes(client):
    """The keys or kind of what each route answers. `take_part` uses the participants' own."""
    tables = [f"/admin/{name}.csv" for name in ("choices", "participants", "answers", "payments")]
    pages = ["/", "/static/main.js", "/admin", "/admin/design.toml"]
    others = ["/api/health", "/api/study", "/admin/overview", "/admin/study"]
    admin = {"Authorization": f"Bearer {TOKEN}"}
    replies = {f"GET {path}": client.get(path, headers=admin) for path in pages + tables + others}
    someone = rows("cards-participants.csv")[0]["participant"]
    for method, path, body in [
        ("POST", "/api/join", {"participant": "new", "preview": True}),
        ("POST", "/admin/pilots", {"participant": "robot", "model": "frl"}),
        ("PUT", "/admin/runs/{}", {"set_aside": False}),
    ]:
        reply = client.request(method, path.format(someone), json=body, headers=admin)
        replies[f"{method} {path}"] = reply
    return {route: _shape(reply.raise_for_status()) for route, reply in replies.items()}


def _shape(reply):
    kind = reply.headers["content-type"].partition(";")[0]
    if kind == "text/csv":
        return reply.text.splitlines()[0].split(",")
    return list(reply.json()) if kind == "application/json" else [kind]
