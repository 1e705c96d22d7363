"""Serve the files in pages/, and forbid them to load anything from elsewhere."""

from pathlib import Path

from fastapi import Response

from cogtransfer.server.steps import Refused

_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_FILES = {
    path.name: (path.read_bytes(), _TYPES[path.suffix])
    for path in Path(__file__).with_name("pages").iterdir()
    if path.suffix in _TYPES
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'",
    "Referrer-Policy": "no-referrer",  # the address holds the participant's ID
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def page(name: str) -> Response:
    if name not in _FILES:
        raise Refused(404, "There is no such file.")
    content, kind = _FILES[name]
    return Response(content, headers=_HEADERS, media_type=kind)
