"""Odd values in every field, and odd bodies: each is handled or refused, and never a 5xx."""

import base64
import http.client
import json
import select
import socket
import tracemalloc
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from urllib.parse import quote

import msgspec
import pytest

from earlyrisk.model.posts.classifier import Classifier
from earlyrisk.service.http import bodies
from earlyrisk.service.limits import MIB, Limits
from tests.servers import DEADLINE
from tests.tiny import CALM, RISKY

NAMES = ["\0", "a\0b", "a/b", "/", "%", "%2F", "}", "{a}", "../..", "a b+?#", "\ufdfa" * 256]
LAST = "9999-12-31T23:59:59.999999"
DATES = ["0001-01-01", "0001-01-01T00:00+23:59", "0001-01-01T00:00-23:59", "0000-00-00", LAST]
DATES += [f"{LAST}+23:59", f"{LAST}-23:59", "1 Jan 2024 10:00 +99:99", "1969-12-31T23:59:59.5"]
NUMBERS = [-1, 2**63, 2**64, -(2**63) - 1, 10**400, 1e308, float("nan"), float("inf")]
ODD = [*NUMBERS, "", "..", "\0/%}", "a\ud83d", "x" * 300, None, True, [], {}]
NAMING = {"user", "id", "nick", "targetSubject", "reviewer"}
# As they stand in a URL.
ENCODED = [quote(str(each), safe="", errors="surrogatepass") for each in (*NAMES, *NUMBERS)]
ENCODED += ["%", "%zz", "%ff", "%ED%A0%BD", "%2E%2E", "x" * 300, "9" * 5_000]

POST = {"user": "ann", "text": RISKY, "title": "", "date": None, "id": None}
WRITING = {"nick": "ann", "number": 0, "title": "", "content": RISKY, "date": ""}
DISCUSSION = {"targetSubject": "ann", "author": "ann", "number": 0, "title": "", "body": RISKY}
DISCUSSION |= {"date": "", "comments": []}


def answered(reply):
    """Whether it was handled. If not, the refusal must be the sender's to mend, and short."""
    assert reply.status_code < 500, (reply.request.url, reply.request.content[:200])
    if reply.is_error:
        assert reply.headers["content-type"] == "application/problem+json"
        assert 0 < len(reply.json()["detail"]) < 300
    return reply.is_success


def send(served, method, path, body, **query):
    return answered(served.http.request(method, path, content=json.dumps(body), params=query))


def varied(body):
    """The body with an odd value in each field in turn, and with fields of odd names."""
    for field in body:
        more = DATES if field == "date" else NAMES if field in NAMING else []
        yield from (body | {field: value} for value in (*ODD, *more))
    yield from (body | {name: 1} for name in ("\ud83d", "\0", "x" * 1_000))


def read_everything_back(client):
    client.alerts(limit=10_000)
    for ranked in client.ranking("tiny"):
        user = ranked.user
        held = client.posts(user)
        assert len(held) == len(client.decisions(user, "tiny")) == client.user(user).seq
        client.attributions(user, ranked.seq, "tiny")
        client.alerts_of(user)
        for post in held:
            assert post.id is None or len(post.id) <= 256


@pytest.fixture
def served(serve, open_store):
    served = serve(store=open_store())
    served.client.post("ann", RISKY, id="1")
    return served


@pytest.mark.parametrize("backfill", [False, True])
def test_odd_posts(served, backfill):
    taken = sum(send(served, "POST", "/v1/posts", each, backfill=backfill) for each in varied(POST))
    assert sum(each.seq for each in served.client.ranking("tiny")) == 1 + taken
    read_everything_back(served.client)


def test_odd_edits(served):
    for each in varied({"text": CALM, "title": "", "date": None}):
        send(served, "PUT", "/v1/users/ann/posts/1", each)
    read_everything_back(served.client)


def test_every_post_that_is_taken_can_be_edited_and_deleted_by_its_id(served):
    for id in [*NAMES, ".", "..", 2**64]:
        if send(served, "POST", "/v1/posts", POST | {"id": id}):
            served.client.edit("ann", str(id), CALM)
            served.client.delete("ann", str(id))
    assert served.client.user("ann").posts == 1


def test_the_first_and_last_instants_read_back_as_they_were_sent(served):
    dates = [f"{date}Z" for date in ("0001-01-01T00:00", "1969-12-31T23:59:59.5", LAST)]
    served.client.send(POST | {"user": "bob", "date": date} for date in dates)
    held = served.client.posts("bob")
    assert [post.date for post in held] == list(map(datetime.fromisoformat, dates))


def test_odd_reviews(served):
    [alert] = served.client.alerts_of("ann")
    review = {"seq": None, "outcome": "dismissed", "reviewer": "kim", "note": "", "amend": True}
    path = f"/v1/users/ann/alerts/{alert.id}/review"
    for each in varied(review):
        if send(served, "POST", path, each):
            assert served.client.alerts_of("ann") == served.client.alerts().alerts
    assert send(served, "POST", path, review | {"note": "cut \ud83d"})
    assert served.client.alerts_of("ann")[0].review.note == "cut \ufffd"


def test_odd_rounds(served):
    comments = [DISCUSSION | {"comments": [each]} for each in varied({"author": "ann", "body": ""})]
    for number, item in enumerate([*varied(WRITING), *varied(DISCUSSION), *comments], 1):
        fresh = {"number": number} if item["number"] == 0 else {}
        send(served, "POST", "/v1/rounds/default", [item | fresh])
    read_everything_back(served.client)


def test_odd_texts_to_classify(serve, classifier_folder, cpu):
    served = serve(classifier=Classifier.load(classifier_folder, cpu))
    for value in ODD:
        assert send(served, "POST", "/v1/classify", {"texts": [value]}) == isinstance(value, str)
        send(served, "POST", "/v1/classify", {"texts": value})
        send(served, "POST", "/v1/classify", value)


def test_odd_values_in_every_path_and_query(served):
    [alert] = served.client.alerts_of("ann")
    body = json.dumps({"text": CALM})
    tried = set()
    for path, operations in served.http.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            real = {"user": "ann", "detector": "tiny", "seq": 1, "cohort": "other"}
            real["id"] = alert.id if "alerts" in path else "1"
            for parameter in operation.get("parameters", []):
                name, in_path = parameter["name"], parameter["in"] == "path"
                # The parameters that routes share are declared once.
                if name in ("cohort", "limit") and (name, in_path) in tried:
                    continue
                tried.add((name, in_path))
                for value in ENCODED:
                    target = path.format_map(real | {name: value} if in_path else real)
                    request = served.http.build_request(method, "/", content=body)
                    target += "" if in_path else f"?{name}={value}"
                    request.extensions["target"] = target.encode()
                    answered(served.http.send(request))
    read_everything_back(served.client)


def test_a_search_finds_any_name(served):
    served.client.send({"user": name, "text": CALM} for name in NAMES)
    for name in NAMES:
        found = served.http.get("/v1/rankings/tiny", params={"search": name}).json()["users"]
        assert name in [each["user"] for each in found]


@pytest.mark.parametrize("path", ["alerts", "rankings/tiny", "users/ann/posts"])
def test_forged_cursors(served, path):
    def page(**query):
        return served.http.get(f"/v1/{path}", params={"limit": 1, **query})

    served.client.send([POST, POST | {"user": "bob"}])
    check, place = msgspec.msgpack.decode(base64.urlsafe_b64decode(page().json()["next"] + "=="))
    numbers = [0, -1, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1, -(2**63), 1e308, float("nan")]
    places = [*numbers, None, "", b"", b"\xff" * 5_000, {}, [], [[1] * 1_000]]
    if isinstance(place, list):
        places += [[[n] * len(place[0])] for n in numbers]
        places += [[after, n, n] for n in numbers for after in (place[0], [], [1] * 3)]
    forged = [msgspec.msgpack.encode((check, each)) for each in places]
    start = msgspec.msgpack.encode((check, None))[:-1]
    forged += [start, start + b"\x91" * 5_000, start + b"\xdd\xff\xff\xff\xff", start + b"\xc1"]
    for each in forged:
        answered(page(cursor=base64.urlsafe_b64encode(each).decode()))


@contextmanager
def begun(served, *headers):
    """A socket on which the head of a request has been sent."""
    url = served.http.base_url
    with socket.create_connection((url.host, url.port), DEADLINE) as connection:
        head = ["POST /v1/posts HTTP/1.1", "Host: localhost", *headers, "", ""]
        connection.sendall("\r\n".join(head).encode())
        yield connection


def status_after(connection, piece, pause=0.0):
    """Send `piece` again and again until the server answers."""
    with suppress(ConnectionError):
        while not select.select([connection], [], [], pause)[0]:
            connection.sendall(piece)
    with closing(http.client.HTTPResponse(connection)) as reply:
        reply.begin()
        return reply.status


def test_a_body_declared_too_large_is_refused_before_it_is_sent(serve):
    with begun(serve(), f"Content-Length: {2**60}") as connection:
        assert status_after(connection, b"", 1) == 413


def test_an_endless_body_is_cut_off(serve):
    served = serve(limits=Limits(max_request_bytes=MIB))
    with begun(served, "Transfer-Encoding: chunked") as connection:
        assert status_after(connection, b"1000\r\n" + b" " * 0x1000 + b"\r\n") == 413
    assert served.client.post("ann", CALM)


@pytest.mark.parametrize("start", [0, 100_000], ids=["small", "large"])
@pytest.mark.parametrize("piece", [b"", b" "], ids=["stalled", "dripping"])
def test_a_body_that_stalls_or_drips_is_given_up(serve, monkeypatch, start, piece):
    monkeypatch.setattr(bodies, "_STALLED_SECONDS", 0.2)
    with begun(serve(), f"Content-Length: {start + 500}") as connection:
        connection.sendall(b" " * start)
        assert status_after(connection, piece, 0.01) == 408


def filled(start, piece, end, size):
    return start + piece * ((size - len(start + end)) // len(piece)) + end


THREAD = b'[{"targetSubject":"a","number":0,"comments":['
FLOODS = {
    "objects": ("posts", filled(b"[", b"{},", b"{}]", 4 * MIB), 413),
    "brackets": ("posts", b"[" * 4 * MIB, 413),
    "nested": ("posts", b'{"a":' * 50_000, 400),
    "digits": ("posts", b"9" * 4 * MIB, 400),
    "bad items": ("rounds/c", filled(b"[", b"{},", b"{}]", 59_000), 422),
    "bad comments": ("rounds/c", filled(THREAD, b"1,", b"1]}]", 300_000), 422),
    "unknown fields": (
        "users/a/alerts/1/review",
        json.dumps(dict.fromkeys(range(150_000), 0)).encode(),
        422,
    ),
}


@pytest.mark.parametrize("name", FLOODS)
def test_a_flood_of_values_is_refused_in_a_few_times_the_limit(serve, name):
    path, body, status = FLOODS[name]
    served = serve(limits=Limits(max_request_bytes=4 * MIB))
    served.http.post(f"/v1/{path}", content=b"0")
    tracemalloc.start()
    try:
        reply = served.http.post(f"/v1/{path}", content=body)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert not answered(reply)
    assert (reply.status_code, peak < 32 * MIB) == (status, True), peak // MIB
