"""The routes behind the admin token."""

import hashlib
import secrets
from functools import partial
from typing import Literal

import polars as pl
import sqlalchemy as sa
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from cogtransfer.core.family import find_family
from cogtransfer.files.designs import format_design
from cogtransfer.files.tables.writing import csv_bytes
from cogtransfer.server.export import tables
from cogtransfer.server.export.payments import Bonuses, mark_paid, payment
from cogtransfer.server.runs.responses import Refused
from cogtransfer.server.screens.screen import Fields
from cogtransfer.server.store.enrolling import enrol
from cogtransfer.server.store.schema import runs
from cogtransfer.server.store.study import PERSON, PILOT, StoredStudy
from cogtransfer.server.web.limits import bearer, read_body
from cogtransfer.server.web.static import GET_OR_HEAD, file_response, page_files

Kind = Literal["person", "preview", "pilot"]


class NewPilot(BaseModel):
    participant: str = Field(pattern=r"^\w{1,64}$")
    model: str = Field(pattern=r"^[^\x00-\x1f]{1,200}$")


class RunChange(BaseModel):
    set_aside: bool


class PaidFile(BaseModel):
    prolific_study: str
    lines: str


def admin_routes(study: StoredStudy, token: str) -> APIRouter:
    # Cookies are shared between ports, so each study names its own.
    cookie = f"admin-{hashlib.sha256(study.token.encode()).hexdigest()[:8]}"

    async def authorise(request: Request, response: Response) -> None:
        given = bearer(request) or request.query_params.get("token") or request.cookies.get(cookie)
        if not given:
            raise Refused(401, "Open the admin link that was printed when the server started.")
        if not secrets.compare_digest(given.encode(), token.encode()):
            raise Refused(403, "That is not the admin token.")
        response.headers["Cache-Control"] = "no-store"

    router = APIRouter(prefix="/admin", dependencies=[Depends(authorise)])
    get = partial(router.api_route, methods=GET_OR_HEAD)

    @get("")
    async def front() -> Response:
        response = file_response(page_files(), "admin.html")
        response.headers["X-Frame-Options"] = "DENY"
        return response

    @router.post("/cookie")
    async def set_cookie(request: Request, response: Response) -> Fields:
        # With no path, a browser keeps it for this address's folder, whatever prefix a proxy adds.
        is_secure = request.url.scheme == "https"
        response.set_cookie(
            cookie, token, path=None, httponly=True, samesite="strict", secure=is_secure
        )
        return {}

    @get("/")
    async def with_a_slash(request: Request) -> Response:
        return RedirectResponse(f"../admin?{request.url.query}".rstrip("?"))

    @get("/overview")
    def overview(kind: Kind = "person") -> Fields:
        bonus = study.design.experiment.bonus
        curves = find_family(study.design.family).analysis.curves
        statuses, misses = study.statuses(kind), study.misses()
        bonuses = Bonuses(study, statuses if kind == PERSON else [])
        return {
            "name": study.design.name,
            "conditions": study.design.condition_names,
            "currency": bonus and bonus.currency,
            "axes": [curves.step_name, curves.reward_name] if curves else ["Step", "Reward"],
            "runs": [
                tables.summary(study, state)
                | payment(study, state)
                | {"pseudonym": state.run.pseudonym, "misses": misses[state.run.id]}
                for state in statuses
            ],
            "has_deadline": bool(study.design.experiment.deadline_ms),
            "owed": [
                {"study": name, "people": len(people), "total": bonuses.total(name)}
                for name, people in bonuses.owed.items()
            ],
            "warnings": bonuses.warnings,
            "curves": tables.curves(study, kind),
        }

    @get("/design.toml")
    def design() -> Response:
        return _download("design.toml", format_design(study.written).encode(), "application/toml")

    @get("/bonuses.txt")
    def bonus_file(prolific_study: str | None = None) -> Response:
        bonuses = Bonuses(study, study.statuses(PERSON))
        name = bonuses.choose_study(prolific_study)
        if not (lines := bonuses.lines(name)):
            raise Refused(404, "Nobody with a Prolific ID is owed a bonus.")
        return _download(f"{bonuses.file_name(name)}.txt", lines.encode(), "text/plain")

    @router.post("/paid")
    async def note_paid(request: Request) -> Fields:
        paid = await read_body(request, PaidFile)
        count = await run_in_threadpool(mark_paid, study, paid.lines, "", paid.prolific_study)
        return {"people": count}

    @get("/{name}.csv")
    def table(name: str, kind: Kind = "person", unfinished: bool = False) -> Response:
        statuses = study.statuses(kind)
        if name in tables.OTHER_TABLES:
            frame = tables.OTHER_TABLES[name](study, statuses)
        elif name != "choices":
            raise Refused(404, "There is no such table.")
        elif parts := list(tables.choices(study, tables.runs_to_export(statuses, unfinished))):
            frame = pl.concat(parts)
        else:
            raise Refused(404, "There are no choices to download yet.")
        prefix = "" if kind == PERSON else f"{kind}-"
        return _download(f"{prefix}{name}.csv", csv_bytes(frame), "text/csv")

    @router.put("/runs/{pseudonym}")
    async def change(pseudonym: str, request: Request) -> Fields:
        wanted = await read_body(request, RunChange)
        return await run_in_threadpool(_set_aside, study, pseudonym, wanted.set_aside)

    @get("/study")
    def describe() -> Fields:
        return study.design.model_dump(mode="json")

    @router.post("/pilots")
    async def add_pilot(request: Request) -> Fields:
        return await run_in_threadpool(_add_pilot, study, await read_body(request, NewPilot))

    return router


def _set_aside(study: StoredStudy, pseudonym: str, wanted: bool) -> Fields:
    is_run = runs.c.pseudonym == pseudonym
    if not pseudonym.isprintable() or not study.database.read(sa.select(runs.c.id).where(is_run)):
        raise Refused(404, "There is no such run.")
    study.database.write(sa.update(runs).where(is_run).values(set_aside=wanted))
    return {"set_aside": wanted}


def _add_pilot(study: StoredStudy, pilot: NewPilot) -> Fields:
    """A model plays its trials in compiled code, so it is given their seeds."""
    run = enrol(study, PILOT, pilot.participant, {}, pilot.model)
    opening = study.opening(run.id)
    return {
        "token": run.token,
        "participant": run.pseudonym,
        "condition": run.condition,
        "seeds": study.seeds(PILOT, run.condition, run.place),
        "opening": [opening.at(index) for index in range(len(opening.lines))],
    }


def _download(name: str, content: bytes, kind: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return Response(content, headers=headers, media_type=kind)
