"""The server's log: one line an event, as `key=value` text or as JSON."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Literal

Format = Literal["text", "json"]
Level = Literal["debug", "info", "warning", "error"]

request_id: ContextVar[str] = ContextVar("request_id", default="")


def configure(form: Format, level: Level) -> None:
    """Other libraries' debug lines could quote a post, so the level is earlyrisk's alone."""
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(form))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    logging.getLogger("earlyrisk").setLevel(level.upper())


def fields(**values: object) -> dict[str, object]:
    """For a log call's `extra`."""
    return {"fields": values}


def failure(error: BaseException) -> dict[str, object]:
    """Its message could quote a post, so only its type and place are given."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return {"error": type(error).__name__, "trace": places}


class Lines(logging.Formatter):
    def __init__(self, form: Format) -> None:
        super().__init__()
        self._form = form

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        more = {"request_id": request_id.get()} if request_id.get() else {}
        details = more | getattr(record, "fields", {})
        if record.exc_info and record.exc_info[1]:
            details |= failure(record.exc_info[1])
        level, message = record.levelname.lower(), record.getMessage().strip()
        if self._form == "json":
            return json.dumps({"time": time, "level": level, "message": message} | details)
        pairs = (f" {name}={_bare(value)}" for name, value in details.items())
        return f"{time} {level} {message}{''.join(pairs)}"


def _bare(value: object) -> str:
    return value if isinstance(value, str) and " " not in value else json.dumps(value)
