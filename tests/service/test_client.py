import json

import httpx
import pytest

from earlyrisk.model.errors import SettingError
from earlyrisk.service.client import Client, NewPost
from earlyrisk.service.errors import (
    BusyError,
    InvalidError,
    ServiceError,
    UnauthorizedError,
    UnavailableError,
)
from tests import servers
from tests.tiny import CALM


@pytest.fixture
def scripted(monkeypatch):
    """A client whose server gives set replies. `sent` and `slept` record what it did."""
    sent, slept = [], []
    monkeypatch.setattr("tenacity.nap.time.sleep", slept.append)

    def make(*replies, **options):
        def answer(_, request):
            sent.append(request)
            return replies[len(sent) - 1]

        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
        return Client("http://127.0.0.1:1", **options)

    make.sent, make.slept = sent, slept
    return make


def test_a_post_whose_reply_was_lost_counts_once(serve):
    served = serve()
    with (
        servers.Relay(httpx.URL(served.url).port) as relay,
        Client(f"http://127.0.0.1:{relay.port}", patience=servers.DEADLINE) as client,
    ):
        relay.lose(b"POST", b"200 OK")
        decisions = client.send([NewPost(user="ann", text=CALM)])
        assert relay.lost == 1
    assert served.client.decisions("ann") == decisions


def test_passing_failures_are_retried_with_the_same_ids_after_the_wait_asked_for(scripted):
    replies = [httpx.Response(429, headers={"Retry-After": "7"}), httpx.Response(503)]
    with scripted(*replies, httpx.Response(200, json={"decisions": []})) as client:
        client.post("ann", CALM)
    bodies = [json.loads(request.content) for request in scripted.sent]
    assert bodies == [bodies[0]] * 3
    assert bodies[0][0]["id"]
    assert scripted.slept[0] >= 7


@pytest.mark.parametrize(
    ("reply", "patience", "kind"),
    [
        (httpx.Response(401), 60, UnauthorizedError),
        (httpx.Response(500), 60, ServiceError),
        (httpx.Response(200, text="<html>"), 60, ServiceError),
        (httpx.Response(429), 0, BusyError),
    ],
)
def test_other_failures_are_raised_at_once(scripted, reply, patience, kind):
    with scripted(reply, patience=patience) as client, pytest.raises(kind):
        client.info()
    assert len(scripted.sent) == 1


@pytest.mark.parametrize("name", ["", ".", ".."])
def test_a_name_that_would_be_another_route_is_never_sent(scripted, name):
    with scripted() as client, pytest.raises(InvalidError):
        client.erase_user(name)


def test_a_server_that_has_stopped_is_named(serve):
    url = serve().url
    serve.stop()
    with Client(url, patience=0) as client, pytest.raises(UnavailableError, match=url[7:]):
        client.info()


def test_an_address_needs_its_scheme():
    with pytest.raises(SettingError, match="http://HOST:PORT"):
        Client("localhost:8000")
