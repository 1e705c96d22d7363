"""Small designs, and a participant who speaks the HTTP interface."""

import re

from cogtransfer import load_design
from cogtransfer.files.designs import parse_design

NO_READING = {"demographics": [], "instructions": [], "quiz": [], "practice_trials": 0}


def changed(name, **fields):
    return parse_design(load_design(name).model_dump(exclude_unset=True) | fields, name)


def small_bandit(**experiment):
    stages = [{"adds": [name], "trials": 3} for name in ("shape", "color", "texture")]
    return changed("feature-transfer", blocks=2, stages=stages, experiment=experiment)


def small_grid(**experiment):
    parts = [
        {"stage": stage, "trials": {f"{stage}-{number}": visits for number in (1, 2, 3)}}
        for stage, visits in (("train", 2), ("test", 1))
    ]
    walls = {"share": 1, "count": 6}
    return changed(
        "joint-structure", parts=parts, walls=walls, scored_visits=1, experiment=experiment
    )


def custom_bandit(experiment=NO_READING, **fields):
    return parse_design(
        {"family": "bandit", "blocks": 1, "experiment": experiment, **fields}, "own"
    )


def every_kind_of_trial(**experiment):
    """Three cued arms. Each outcome is a number of its own, so that a leak can be searched for."""
    shows = [
        {"cues": ["red", "circle"], "outcomes": [11.25, 12.25, 13.25], "forced": 2},
        {"cues": ["blue", "star"], "outcomes": [21.25, 22.25, 23.25], "available": [2, 3]},
        {"cues": ["red", "star"], "outcomes": [31.25, 32.25, -33.25], "available": [1, 3]},
        {"cues": ["blue", "circle"], "outcomes": [41.25, 42.25, 43.25]},
    ]
    stages = [
        {"shows": shows[:2], "order": "listed"},
        {"shows": shows[2:3], "outcomes_shown": "all"},
        {"shows": shows[3:], "outcomes_shown": "none"},
    ]
    cues = {"color": ["red", "blue"], "shape": ["circle", "star"]}
    return custom_bandit(experiment, cues=cues, stages=stages)


def small_gonogo(**experiment):
    return changed("go-to-win", repeats=2, experiment=experiment)


def in_english(text):
    """A stored text with its numbers written, about as the page does it."""

    def written(match):
        sign, digits, forms = match.groups("")
        by_count = dict(form.partition(":")[::2] for form in forms.split("|"))
        form = by_count.get("one" if digits == "1" else "other", "#")
        return f"${float(digits):.2f}" if sign == "¤" else form.replace("#", digits)

    return re.sub(r"\{([#¤])([\d.]+)(\|[^{}]*)?\}", written, text)


def destination(screen, cell, key):
    """The rule of movement, written apart from the package's."""
    move = screen["moves"][key]
    if move == 4 or screen["blocked"][cell] & (1 << move):
        return cell
    return cell + [screen["width"], -screen["width"], 1, -1][move]


def route(screen, letter=None):
    """The keys that lead to a goal by the shortest way."""
    goals = {cell: label for label, cell in screen["goals"]}
    ways = {screen["cell"]: []}
    for cell in (queue := [screen["cell"]]):
        if cell in goals:
            if letter in (None, goals[cell]):
                return ways[cell]
            continue
        for key in range(len(screen["keys"])):
            if (beyond := destination(screen, cell, key)) not in ways:
                ways[beyond] = [*ways[cell], key]
                queue.append(beyond)
    raise AssertionError("no goal can be reached")


class Visitor:
    def __init__(self, client, participant, **more):
        reply = client.post("/api/join", json={"participant": participant, **more})
        reply.raise_for_status()
        self.client, self.view = client, reply.json()["view"]
        self.headers = {"Authorization": f"Bearer {reply.json()['token']}"}
        self.seen = [self.view]

    @property
    def screen(self):
        return self.view["screen"]

    def post(self, first, *answers, client=None):
        sent = [
            {"number": number, "answer": answer, "rt_ms": 500.0 + number}
            for number, answer in enumerate(answers, first)
        ]
        return (client or self.client).post(
            "/api/responses", json={"responses": sent}, headers=self.headers
        )

    def answer(self, *answers):
        reply = self.post(self.view["stored"] + 1, *answers)
        assert reply.status_code == 200, reply.text
        self.view = reply.json()
        self.seen.append(self.view)
        return self.view

    def go_to(self, kind, **said):
        """Answer each screen in the simplest way, until one of this kind."""
        while self.screen["kind"] != kind:
            if self.screen["kind"] == "walk":
                self.answer(*route(self.screen))
            elif self.screen["kind"] == "form":
                asked = self.screen["questions"]
                usual = {each["name"]: (each["options"] or [None])[0] for each in asked}
                self.answer({name: said.get(name, value) for name, value in usual.items()})
            elif self.screen["kind"] == "choice":
                first = self.screen.get("available", [True]).index(True)
                self.answer(self.screen.get("forced", first))
            elif self.screen["kind"] == "trial":
                self.answer(self.view["stored"] % 2)
            else:
                self.answer(True)
        return self
