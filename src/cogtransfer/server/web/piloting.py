"""Let a model take part through the same routes as a person."""

import math
import secrets
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import httpx
import numpy as np

from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import playing
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.rule import Stepper
from cogtransfer.core.running.design_inputs import with_inputs
from cogtransfer.core.seeds import Seeds, draw_parameters
from cogtransfer.server.runs.responses import FINISHED
from cogtransfer.server.screens.base import BaseScreens
from cogtransfer.server.screens.screen import Fields, Screen
from cogtransfer.server.web.recording import MOST_AT_ONCE

PATIENCE_SECONDS = 60  # for a server that has answered before
RETRY_SECONDS = 0.25


class Turn(NamedTuple):
    """A pilot's answers to one screen, and the reward that they must earn."""

    answers: Sequence[Any]
    reward: float | None = None


class Player:
    """A model plays its whole task at once, and then gives its answers screen by screen."""

    def __init__(self, screens: BaseScreens, model: Model, enrolled: Fields) -> None:
        """`enrolled` is the server's reply to a new pilot."""
        seeds, self._rule = Seeds(*enrolled["seeds"]), find_family(model.family).rule
        episode = screens.draw(enrolled["condition"], seeds.task).episode
        (seen,) = with_inputs(screens.design, enrolled["condition"], [episode], model)
        run(model, draw_parameters(model, [seeds.parameters])[0], seen, playing(seeds.choices))
        self._screens, self._played = screens, Stepper(self._rule, episode)
        self._random = np.random.default_rng(seeds.choices)
        self._opening = (Screen(*fields) for fields in enrolled["opening"])
        self.points = 0.0

    def turn(self, shown: Fields) -> Turn:
        """Screens must come in order, since those of the opening have the quiz's answers."""
        screen = next(self._opening, Screen(shown["kind"], shown, {}))
        if screen.kind == "quiz":
            return Turn([screen.hidden["targets"]])
        if screen.kind == "form":
            required = [question for question in shown["questions"] if question["required"]]
            return Turn([{question["name"]: _first_answer(question) for question in required}])
        if screen.kind != self._screens.kind:
            return Turn([True])
        return self._practise(screen) if shown.get("practice") else self._next_trial()

    def _practise(self, trial: Screen) -> Turn:
        """A model learns nothing from practice, and acts at random."""
        stepper, answers = Stepper(self._rule, self._screens.restore([trial])), []
        while not stepper.place.trial:
            action = int(self._random.choice(np.flatnonzero(stepper.allowed)))
            answers.append(stepper.by_position.index(action))
            reward = stepper.act(action)
        return Turn(answers, reward)

    def _next_trial(self) -> Turn:
        trial, answers = self._played.place.trial, []
        while self._played.place.trial == trial:
            by_position = self._played.by_position
            action, reward = self._played.follow()
            answers.append(by_position.index(action))
            self.points += reward
        return Turn(answers, reward)


def _first_answer(question: Fields) -> object:
    return (question["options"] or question["range"] or ["A model has no answer."])[0]


class Connection:
    """To a running server, as its admin unless a request gives the token of a run."""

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
                is_temporary = reply.status_code in (429, 502, 503, 504)
            except httpx.TransportError as error:
                trouble, is_temporary = str(error), True
            if not is_temporary or time.monotonic() > deadline:
                raise InputError(
                    f"{self._client.base_url.join(path)} failed: {trouble}. Check the address and "
                    "--token that `cogtransfer serve` printed."
                )
            time.sleep(RETRY_SECONDS)
        raise InterruptedError


def _require_paid(paid: float | None, due: float, rounding: float = 0) -> None:
    if paid is None or not math.isclose(paid, due, abs_tol=rounding):
        raise InputError(
            f"The server paid {paid} where the task pays {due}. Use the same release of "
            "cogtransfer as the server."
        )


def take_part(connection: Connection, screens: BaseScreens, model: Model, pace: float) -> Fields:
    """Play one run to its end. With no `pace`, each screen's responses go in one request."""
    newcomer = {"participant": secrets.token_hex(8), "model": model.name}
    enrolled = connection.ask("admin/pilots", newcomer)
    stored, size = 0, 1 if pace else MOST_AT_ONCE
    player = Player(screens, model, enrolled)
    view = connection.ask("api/run", None, enrolled["token"])
    while view["status"] != FINISHED:
        turn = player.turn(view["screen"])
        for first in range(0, len(turn.answers), size):
            time.sleep(pace)
            numbered = enumerate(turn.answers[first : first + size], stored + 1)
            batch = [{"number": number, "answer": answer} for number, answer in numbered]
            view = connection.ask("api/responses", {"responses": batch}, enrolled["token"])
            stored += len(batch)
        paid = view["feedback"] and view["feedback"]["reward"]
        if turn.reward is not None and (paid is not None or screens.shows_points):
            _require_paid(paid, turn.reward)
    if not screens.shows_points:  # hidden rewards can be checked only in their total
        _require_paid(view["points"], player.points, rounding=1e-6)
    return {
        "participant": enrolled["participant"],
        "model": model.name,
        "condition": enrolled["condition"] or None,
        "responses": stored,
        "points": view["points"],
    }
