"""Dates as eRisk, databases, spreadsheets and people write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
_COMPACT = re.compile(r"(19|20)\d{6}(\d{4}|\d{6})?")  # 20240301, with or without a time.
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ]+(\d\d?)[-/. ]+(\d\d?)(?!\d)\.?(.*)")
_YEAR_LAST = re.compile(r"(?<![\d:./+-])(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)(?![\d:])\.?")
_TWO_DIGIT_DASHES = re.compile(r"\d\d-\d\d-\d\d(?!\d)")
_NAMED_MONTH = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
# dateutil reads GMT+2 as POSIX does, two hours behind. People and JavaScript mean ahead.
_BEFORE_OFFSET = re.compile(r"(GMT|UTC) ?(?=[-+]\d)| \(.*\)$")
# Python would read "10.30" as a fraction of a second, and a bare offset as a time of day.
_MISLEADING = re.compile(r"\d[ T]\d\d?[.,]\d+$|^\d{4}-\d\d-\d\d[-+]")
_QUOTABLE = re.compile(r"[-+\d/.,: TZ]{1,40}")  # Anything else might be part of a post.
_LONGEST = 80
_SPELLING = "write it as 2024-03-01 10:00:00, or as seconds since 1970"


def parse_date(
    value: str | int | float | None, *, day_first: bool | None = None
) -> datetime | None:
    """The instant in UTC, or None for a blank. A date with no zone is taken to be in UTC.

    Raises ValueError for nonsense, and for a date such as 01/02/2024 unless `day_first` is given.
    """
    text = "" if value is None else " ".join(str(value).split())
    if not text:
        return None
    try:
        moment = _parse(text, day_first)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except _UnclearError as error:
        cause = str(error)
    except (ValueError, ArithmeticError):
        cause = f"cannot be read; {_SPELLING}"
    raise ValueError(
        f"the date {text} {cause}" if _QUOTABLE.fullmatch(text) else f"the date {cause}"
    )


def day_comes_first(column: Iterable[str]) -> bool | None:
    """The order that the first telling value (13/02/2024, 02/13/2024) shows, if there is one."""
    for text in column:
        if not _YEAR_FIRST.match(text) and (match := _YEAR_LAST.search(text)):
            first, second = int(match[1]), int(match[2])
            if (first > 12) != (second > 12):
                return first > 12
    return None


class _UnclearError(ValueError):
    """A date that could mean several instants."""


def _parse(text: str, day_first: bool | None) -> datetime:
    if len(text) > _LONGEST or _MISLEADING.search(text):
        raise ValueError
    if _COMPACT.fullmatch(text):
        return _parse_loosely(text)
    if _NUMBER.fullmatch(text):
        return _parse_epoch(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text.removesuffix(" UTC"))
    if not _NAMED_MONTH.search(text):
        text = _reorder(text, day_first)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    return _parse_loosely(text)


def _parse_epoch(text: str) -> datetime:
    number = float(text)
    if "e" not in text.lower():  # A spreadsheet's 1.71E+09 has lost its digits.
        if 1e8 <= number < 1e10:
            return datetime.fromtimestamp(number, UTC)
        if 1e12 <= number < 1e13:
            return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=number)
    raise _UnclearError(f"is a number, but no exact time between 1973 and 2286; {_SPELLING}")


def _reorder(text: str, day_first: bool | None) -> str:
    """Spell an all-numeric date year first, so that no later step guesses at its order."""
    if match := _YEAR_FIRST.match(text):
        year, month, day, time = match.groups()
        return f"{year}-{month:0>2}-{day:0>2} {time.lstrip(', T')}".strip()
    if not (match := _YEAR_LAST.search(text)):
        raise ValueError
    if _TWO_DIGIT_DASHES.match(match[0]):
        raise _UnclearError(f"could start or end with its year; {_SPELLING}")
    first, second, year = match.groups()
    shown = day_comes_first([match[0]])
    if shown is None and day_first is None and int(first) != int(second):
        if int(first) > 12:
            raise ValueError
        raise _UnclearError(f"could have its day or its month first; {_SPELLING}")
    if None not in (shown, day_first) and shown != day_first:
        raise _UnclearError(f"has day and month in another order than the rest; {_SPELLING}")
    day, month = (first, second) if shown or day_first else (second, first)
    time = f"{text[: match.start()]} {text[match.end() :]}".lstrip(", T")
    century = "" if len(year) == 4 else "20" if year < "69" else "19"
    return f"{century}{year}-{month:0>2}-{day:0>2} {time}".strip()


def _parse_loosely(text: str) -> datetime:
    # dateutil fills gaps from a default, so a whole date is one that two defaults agree on.
    text = _BEFORE_OFFSET.sub("", text)
    one, other = (
        parser.parse(text, default=datetime(2000 + n, n, n, tzinfo=UTC), tzinfos=_zone)
        for n in (1, 3)
    )
    if one != other:
        raise _UnclearError(f"lacks its day, month or year; {_SPELLING}")
    if text[4:5] == "-" and text[:4].isdigit() and text[5:7].isdigit():
        datetime.fromisoformat(text[:10])  # dateutil would swap the month and day of 2024-13-01.
    return one


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise _UnclearError("names its time zone; give an offset instead, such as -05:00")
    return offset or 0
