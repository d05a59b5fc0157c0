from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earlyrisk.model.corpus.dates import day_comes_first, parse_date

quick = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    "value",
    [
        " 2024-03-14 10:00:00 ",
        "2024-03-14T10:00:00.000+0000",
        "2024-03-14T10:00:00Z",
        "2024-03-14 10:00:00 UTC",
        "2024-03-14T12:00:00+02:00",
        "2024/3/14 10:00",
        "20240314100000",
        "14.03.2024 10:00 GMT",
        "3/14/24 10:00 AM",
        "14-Mar-24 10:00",
        "March 14, 2024 at 10am",
        "Thu Mar 14 10:00:00 +0000 2024",
        "Thu Mar 14 2024 11:00:00 GMT+0100 (CET)",
        1710410400,
        1710410400.0,
        "1710410400",
        1710410400000,
    ],
)
def test_spellings_of_one_instant_agree(value):
    assert parse_date(value).isoformat() == "2024-03-14T10:00:00+00:00"


@pytest.mark.parametrize("value", [None, "", " \t"])
def test_a_blank_is_no_date(value):
    assert parse_date(value) is None


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("01/02/2024", "day or its month first"),
        ("24-03-14", "start or end with its year"),
        ("March 2024", "lacks its day"),
        ("2024-03-14 10:00 EST", "give an offset"),
        (45352, "is a number"),
        ("1.71E+09", "is a number"),
        ("2024-13-01", "cannot be read"),
        ("2024-03-14 10.30", "cannot be read"),
        ("0001-01-01T00:00+05:00", "cannot be read"),
        (float("nan"), "cannot be read"),
        (True, "cannot be read"),
    ],
)
def test_unclear_dates_are_refused_with_their_cause(value, cause):
    with pytest.raises(ValueError, match=cause):
        parse_date(value)


@pytest.mark.parametrize("value", ["a private remark", "7" * 500])
def test_what_might_be_a_post_is_not_quoted(value):
    with pytest.raises(ValueError, match="the date cannot") as caught:
        parse_date(value)
    assert value[:10] not in str(caught.value)


def test_a_column_shows_its_order():
    assert day_comes_first(["", "01/02/2024", "13/02/2024"]) is True
    assert day_comes_first(["01/02/2024", "02/13/2024"]) is False
    assert day_comes_first(["01/02/2024", "2024-02-13"]) is None


@quick
@given(st.datetimes(datetime.fromisoformat("1980-01-01"), datetime.fromisoformat("2060-01-01")))
def test_any_instant_survives_any_spelling(naive):
    moment = naive.replace(microsecond=0, tzinfo=UTC)
    assert parse_date(moment.timestamp()) == moment
    assert parse_date(f"{moment:%d %b %Y %I:%M:%S %p}") == moment
    assert parse_date(f"{moment:%d/%m/%Y %H:%M:%S}", day_first=True) == moment
    assert parse_date(f"{moment:%m/%d/%y %H:%M:%S}", day_first=False) == moment


@quick
@given(st.text("0123456789-/.:+ TZMar", max_size=30) | st.floats() | st.integers())
def test_anything_else_is_a_zoned_date_or_a_value_error(value):
    with suppress(ValueError):
        moment = parse_date(value)
        assert moment is None or moment.tzinfo is UTC
