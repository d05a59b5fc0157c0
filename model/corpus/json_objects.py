"""The objects of a JSON array or a JSON Lines file, one at a time and each with its line."""

import json
import re
from collections.abc import Generator
from typing import Any

from earlyrisk.model.corpus.histories import UnrecognisedError
from earlyrisk.model.corpus.sources import Place, Source
from earlyrisk.model.errors import InputError

# Numbers stay text, so that a long id keeps every digit. pandas writes 42.0 for 42, and NaN.
_DECODER = json.JSONDecoder(
    parse_int=str,
    parse_float=lambda digits: digits.removesuffix(".0"),
    parse_constant=lambda _: None,
)
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_BLOCK = 1 << 16


def json_objects(source: Source) -> Generator[tuple[Place, dict[str, Any]]]:
    text, at, line, open_arrays, any_found = "", 0, 1, 0, False
    with source.text() as stream:
        while True:
            gap = _BETWEEN.match(text, at)
            assert gap  # It matches the empty string.
            line += gap[0].count("\n")
            open_arrays += gap[0].count("[") - gap[0].count("]")
            at = gap.end()
            try:
                value, end = _DECODER.raw_decode(text, at)
            except json.JSONDecodeError as error:
                # No token spans lines, so only a fault on the last line may be the block's end.
                if "\n" not in text[error.pos :] and (more := stream.read(_BLOCK + len(text) - at)):
                    text, at = text[at:] + more, 0
                    continue
                if at == len(text):
                    break
                raise _broken(Place(source.name, line), text[at : error.pos], error) from None
            except RecursionError:
                place = Place(source.name, line)
                raise InputError(f"{place}: the JSON is nested too deeply; flatten it.") from None
            place = Place(source.name, line)
            if not isinstance(value, dict):
                kind = InputError if any_found else UnrecognisedError
                raise kind(f"{place}: this is no JSON object; write each post as one object.")
            yield place, value
            line, at, any_found = line + text.count("\n", at, end), end, True
    if open_arrays:
        raise InputError(
            f"{Place(source.name, line)}: the JSON's square brackets do not pair up; "
            "if the file was cut short, get a fresh copy."
        )


def _broken(start: Place, before: str, error: json.JSONDecodeError) -> InputError:
    fault = start._replace(line=start.line + before.count("\n"))
    within = "" if fault == start else f", in the object that starts at line {start.line}"
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return InputError(f"{fault}: this is not valid JSON ({cause}{within}); correct it.")


def as_text(value: object, field: str) -> str:
    """A value of an object from `json_objects`, with null as blank."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool) and field == "label":
        return str(value)
    raise ValueError(f"the {field} is neither text nor a number; write it as a JSON string")
