"""Limits on the size and rate of requests. None of them needs a visitor's address."""

import time
from typing import TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from cogtransfer.server.runs.responses import Refused

LARGEST_BODY = 512 * 1024  # bytes; the longest form that a design can ask fits

Body = TypeVar("Body", bound=BaseModel)


class RateLimit:
    """A limit on rate: a token bucket that holds `burst` and refills at `rate` a second."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, burst
        self._left, self._since = burst, time.monotonic()

    def spend(self) -> None:
        now = time.monotonic()
        self._left = min(self._burst, self._left + (now - self._since) * self._rate)
        self._since = now
        if self._left < 1:
            raise Refused(429, f"Too many requests: the limit is {self._rate:g} a second.")
        self._left -= 1


async def read_body(request: Request, shape: type[Body]) -> Body:
    """A request's JSON, checked. Reading stops as soon as it is too large."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY:
                raise Refused(413, f"A request may have at most {LARGEST_BODY:,} bytes.")
        return shape.model_validate_json(body)
    except ClientDisconnect:
        raise Refused(400, "The request was cut short.") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:100]
        message = first["msg"].removeprefix("Value error, ")
        raise Refused(422, f"{place}: {message}" if place else message) from None


def bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""
