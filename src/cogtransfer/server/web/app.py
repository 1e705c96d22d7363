"""The routes that participants use."""

import logging
from functools import partial
from itertools import pairwise
from typing import Annotated, Literal, Self

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from cogtransfer.core.errors import InputError
from cogtransfer.server.runs import markup
from cogtransfer.server.runs.responses import Refused
from cogtransfer.server.screens.screen import Fields
from cogtransfer.server.screens.wording import EXIT_WORDS
from cogtransfer.server.store.database import UNAVAILABLE
from cogtransfer.server.store.enrolling import enrol, find_run
from cogtransfer.server.store.study import PERSON, PREVIEW, StoredStudy
from cogtransfer.server.web import recording
from cogtransfer.server.web.admin import admin_routes
from cogtransfer.server.web.limits import RateLimit, bearer, read_body
from cogtransfer.server.web.static import (
    GET_OR_HEAD,
    file_response,
    front_page,
    page_files,
    picture_response,
)

NEWCOMERS_A_SECOND, NEWCOMERS_AT_ONCE = 10, 1000
PAGE_FIELDS = {
    "title", "words", "language", "exit_codes", "needs_keyboard",
    "feedback_ms", "gap_ms", "deadline_ms",
}  # fmt: skip

Identifier = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=128)]


class Arrival(BaseModel):
    model_config = ConfigDict(extra="forbid")

    participant: Identifier
    preview: bool = False
    session: int = Field(default=1, ge=1, le=1000)
    recruitment: dict[Literal["STUDY_ID", "SESSION_ID"], Identifier] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        # Otherwise everyone who came by a broken link would share one run.
        is_template = "{{" in self.participant or "${" in self.participant
        if is_template or not self.participant.isprintable():
            raise ValueError("The link did not fill in your participant ID.")
        return self


class Batch(BaseModel):
    responses: list[recording.SentResponse] = Field(min_length=1, max_length=recording.MOST_AT_ONCE)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(after.number != before.number + 1 for before, after in pairwise(self.responses)):
            raise ValueError("Responses must be numbered one after another.")
        return self


def build_app(study: StoredStudy, admin_token: str) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    get = partial(app.api_route, methods=GET_OR_HEAD)
    recorder = recording.Recorder(study)
    newcomers = {
        kind: RateLimit(NEWCOMERS_A_SECOND, NEWCOMERS_AT_ONCE) for kind in (PERSON, PREVIEW)
    }
    # Drawing compiles at its first use, which the first participant should not wait for.
    design, experiment = study.design, study.screens.experiment
    study.screens.draw(design.condition_names[0], 0)
    files = page_files(study.screens.folder())
    files["index.html"] = front_page(files["index.html"], experiment)
    pictures = {picture.address: picture for picture in study.pictures()}
    description = experiment.model_dump(include=PAGE_FIELDS) | {
        **study.screens.page_settings,
        "trial_kind": study.screens.kind,
        "exit_words": EXIT_WORDS,
        "html": {name: markup.html(text) for name, text in experiment.words.items()},
        "pictures": sorted(pictures),  # the design's own order could tell which is which
        "currency": experiment.bonus and experiment.bonus.currency,
        # Without exit codes, the address may have the completion code in it.
        "exit_link": experiment.redirect if experiment.exit_codes else None,
    }

    @app.post("/api/responses")
    async def respond(request: Request) -> Response:
        token, batch = _run_token(request), await read_body(request, Batch)
        return _json(await recorder.record(token, batch.responses))

    @get("/api/health")
    async def health() -> Response:
        return _json({})

    @get("/api/run")
    async def current(request: Request) -> Response:
        return _json(await recorder.record(_run_token(request)))

    @app.post("/api/leave")
    async def leave(request: Request) -> Response:
        await recorder.leave(_run_token(request))
        return _json({})

    @get("/api/study")
    async def describe() -> Response:
        return _json(description)

    def admit(arrival: Arrival) -> str:
        kind = PREVIEW if arrival.preview else PERSON
        session = arrival.session if experiment.later_sessions else 1  # a lab's link may have one
        run = find_run(study, kind, arrival.participant, session)
        if run is None:
            newcomers[kind].spend()
            recruitment = {str(name): value for name, value in arrival.recruitment.items()}
            run = enrol(study, kind, arrival.participant, recruitment, session=session)
        return str(run.token)

    @app.post("/api/join")
    async def join(request: Request) -> Response:
        token = await run_in_threadpool(admit, await read_body(request, Arrival))
        return _json({"token": token, "view": await recorder.record(token)})

    @get("/")
    async def front() -> Response:
        return file_response(files, "index.html")

    @get("/static/{name}")
    async def static(name: str) -> Response:
        return file_response(files, "" if name.endswith(".html") else name)

    @get("/pictures/{address}")
    async def picture(address: str) -> Response:
        return picture_response(pictures.get(address))

    app.include_router(admin_routes(study, admin_token))
    app.add_exception_handler(Refused, _refuse)
    app.add_exception_handler(InputError, _refuse)
    for trouble in UNAVAILABLE:
        app.add_exception_handler(trouble, _unavailable)
    return app


def _run_token(request: Request) -> str:
    token = bearer(request)
    if not (token.isascii() and token.isalnum()):
        raise Refused(401, "This needs the token of a run.")
    return token


def _json(content: Fields, status: int = 200) -> Response:
    return JSONResponse(content, status, {"Cache-Control": "no-store"})


async def _refuse(request: Request, error: Exception) -> Response:
    if not isinstance(error, Refused):
        error = Refused(422, str(error))
    response = _json(error.body, error.status)
    if "text/html" in request.headers.get("accept", ""):  # a person has followed a link
        response = PlainTextResponse(str(error), error.status, {"Cache-Control": "no-store"})
    response.headers.update(
        {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(error.status, {})
    )
    return response


async def _unavailable(_request: Request, error: Exception) -> Response:
    """The page keeps its responses, and sends them again."""
    logging.getLogger("uvicorn.error").error(
        "The database failed: %s", getattr(error, "orig", error)
    )
    return _json({"error": "The database is not available."}, 503)
