"""The moderators' console: static files, which need no key and hold no user data."""

from pathlib import Path

from fastapi import APIRouter, HTTPException
from starlette.responses import Response

router = APIRouter(include_in_schema=False)

_SERVICE = Path(__file__).parents[1]
_PAGE = _SERVICE / "console" / "index.html"
# Not `mimetypes`: some systems call a script text/plain, and no browser then runs it.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".jsonl": "application/jsonl",
    ".svg": "image/svg+xml",
}
_FILES = {
    path.name: path
    for path in (*_PAGE.parent.iterdir(), _SERVICE / "samples" / "users.jsonl")
    if path.suffix in _MEDIA_TYPES
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {"Content-Security-Policy": "; ".join(_POLICY), "Referrer-Policy": "same-origin"}


@router.get("/")
def get_console() -> Response:
    return Response(_PAGE.read_bytes(), headers=_HEADERS, media_type="text/html")


@router.get("/console/{name}")
def get_console_file(name: str) -> Response:
    if not (path := _FILES.get(name)):
        raise HTTPException(404)
    return Response(path.read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES[path.suffix])
