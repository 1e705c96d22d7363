"""Serve the files in pages/, and forbid them to load anything from elsewhere."""

from pathlib import Path

from fastapi import Response
from jinja2 import Template

from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.server.runs.responses import Refused
from cogtransfer.server.store.pictures import Picture

GET_OR_HEAD = ["GET", "HEAD"]  # monitors and link checkers ask with HEAD
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'",
    "Referrer-Policy": "no-referrer",  # the address holds the participant's ID
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def page_files(family_folder: Path | None = None) -> dict[str, bytes]:
    """The shared files by name, and those in a family's folder that draw its trials."""
    paths = [*(Path(__file__).parents[1] / "pages").iterdir()]
    if family_folder:
        paths += family_folder.glob("page.*")
    files = {path.name: path.read_bytes() for path in paths if path.suffix in _TYPES}
    return {"page.css": b""} | files  # a family need not have one


def front_page(template: bytes, experiment: Experiment) -> bytes:
    """index.html, with the words that it needs if it cannot run, or cannot reach the server."""
    text: str = Template(template.decode(), autoescape=True).render(experiment.model_dump())
    return text.encode()


def file_response(files: dict[str, bytes], name: str) -> Response:
    if name not in files:
        raise Refused(404, "There is no such file.")
    return Response(files[name], headers=_HEADERS, media_type=_TYPES[Path(name).suffix])


def picture_response(found: Picture | None) -> Response:
    if found is None:
        raise Refused(404, "There is no such picture.")
    headers = _HEADERS | {"Cache-Control": "max-age=31536000, immutable"}
    return Response(found.content, headers=headers, media_type=found.media_type)
