"""Let a model take part through the same routes as a person."""

import secrets
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import httpx
import numpy as np

from cogtransfer.engine.agent import run
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.model import Model
from cogtransfer.engine.randomness import Seeds, draw_parameters
from cogtransfer.engine.record import playing
from cogtransfer.gridworld.grid import N_DIRECTIONS
from cogtransfer.gridworld.task import NO_GOAL
from cogtransfer.server.gridworld import press
from cogtransfer.server.recording import MOST_AT_ONCE
from cogtransfer.server.steps import FINISHED, Fields, Step, Task, is_scored

PATIENCE_SECONDS = 60  # for a server that has answered before
RETRY_SECONDS = 0.25


class Turn(NamedTuple):
    """A pilot's answers to one screen, and the reward that they must earn."""

    answers: Sequence[Any]
    reward: float | None = None


def plan(task: Task, model: Model, enrolled: Fields) -> Iterator[Turn]:
    """`enrolled` is the server's reply to a new pilot."""
    steps, seeds = [Step(*step) for step in enrolled["steps"]], Seeds(*enrolled["seeds"])
    session = task.session(enrolled["condition"], seeds.task, list(filter(is_scored, steps)))
    run(model, draw_parameters(model, [seeds.parameters])[0], session, playing(seeds.choices))
    trials, random = iter(task.answers(session)), np.random.default_rng(seeds.choices)
    for step in steps[:-1]:
        if is_scored(step):
            yield Turn(*next(trials))
        elif step.kind == "walk":
            yield Turn(list(_wander(step, random)))
        elif step.kind == "choice":
            yield Turn([0])
        elif step.kind == "quiz":
            yield Turn([step.hidden["targets"]])
        elif step.kind == "form":
            asked = step.shown["questions"]
            yield Turn([{each["name"]: _first(each) for each in asked if each["required"]}])
        else:
            yield Turn([True])


def _wander(step: Step, random: np.random.Generator) -> Iterator[int]:
    """A model learns nothing from practice, and walks at random."""
    cell = step.shown["start"]
    for _ in range(step.shown["max_presses"]):
        key = int(random.integers(N_DIRECTIONS))
        cell, outcome = press(step, cell, key)
        yield key
        if outcome.goal != NO_GOAL:
            return


def _first(question: Fields) -> object:
    return (question["options"] or question["range"] or ["A model has no answer."])[0]


class Connection:
    def __init__(self, client: httpx.Client, admin_token: str) -> None:
        self._client, self._admin_token = client, admin_token
        self._patience = 0
        self.is_cancelled = False

    def ask(self, path: str, body: Fields | None = None, token: str | None = None) -> Any:
        """Send a request until it is answered, as the page does."""
        headers = {"Authorization": f"Bearer {token or self._admin_token}"}
        method, deadline = "POST" if body else "GET", time.monotonic() + self._patience
        while not self.is_cancelled:
            try:
                reply = self._client.request(method, path, json=body, headers=headers)
                if reply.is_success and "json" in reply.headers.get("content-type", ""):
                    self._patience = PATIENCE_SECONDS
                    return reply.json()
                trouble = f"{reply.status_code} {reply.text[:200]}"
                is_passing = reply.status_code in (429, 502, 503, 504)
            except httpx.TransportError as error:
                trouble, is_passing = str(error), True
            if not is_passing or time.monotonic() > deadline:
                raise InputError(
                    f"{self._client.base_url.join(path)} failed: {trouble}. Check the address and "
                    "--token that `cogtransfer serve` printed."
                )
            time.sleep(RETRY_SECONDS)
        raise InterruptedError


def take_part(connection: Connection, task: Task, model: Model, pace: float) -> Fields:
    """Play one run to its end. With no `pace`, each screen's responses go in one request."""
    newcomer = {"participant": secrets.token_hex(8), "model": model.name}
    enrolled = connection.ask("admin/pilots", newcomer)
    stored, size = 0, 1 if pace else MOST_AT_ONCE
    for turn in plan(task, model, enrolled):
        for first in range(0, len(turn.answers), size):
            time.sleep(pace)
            numbered = enumerate(turn.answers[first : first + size], stored + 1)
            batch = [{"number": number, "answer": answer} for number, answer in numbered]
            view = connection.ask("api/responses", {"responses": batch}, enrolled["token"])
            stored += len(batch)
        paid = view["feedback"] and view["feedback"]["reward"]
        if turn.reward is not None and paid != turn.reward:
            raise InputError(
                f"The server paid {paid} where the task pays {turn.reward}. Use the same release "
                "of cogtransfer as the server."
            )
    assert view["status"] == FINISHED
    return {
        "participant": enrolled["participant"],
        "model": model.name,
        "condition": enrolled["condition"] or None,
        "responses": stored,
        "points": view["points"],
    }
