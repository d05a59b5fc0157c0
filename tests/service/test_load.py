"""Limits, and who waits for whom. The worker is held at chosen passes, so no clock is read."""

import threading
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import pytest
import torch

from earlyrisk.model.corpus import Post
from earlyrisk.service.errors import BusyError, InvalidError, TooLargeError
from earlyrisk.service.limits import Limits
from tests.servers import DEADLINE, until
from tests.tiny import CALM, RISKY


class Turnstile:
    """Stops each pass over more than one input until the test lets it through."""

    def __init__(self, forward):
        self._forward, self._waiting, self._open = forward, SimpleQueue(), False

    def __call__(self, inputs, *more):
        if len(inputs) > 1 and not self._open:
            permit = threading.Event()
            self._waiting.put(permit)
            until(lambda: permit.is_set() or self._open)
        return self._forward(inputs, *more)

    def reached(self):
        """Wait for a pass to stop here. Calling the result lets that one through."""
        return self._waiting.get(timeout=DEADLINE).set

    def open(self):
        self._open = True


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as threads:
        yield threads


@pytest.fixture
def hold(monkeypatch, detector, serve, pool):
    """Puts a turnstile before the encoder or the network. It opens before the server stops."""
    places = {
        "encoder": (detector.model.encoder, "forward"),
        "network": (detector.model.network, "forward"),
    }
    made = []

    def install(place):
        made.append(Turnstile(getattr(*places[place])))
        monkeypatch.setattr(*places[place], made[-1])
        return made[-1]

    yield install
    for turnstile in made:
        turnstile.open()


def crowd(count, prefix="u"):
    return [{"user": f"{prefix}{n}", "text": f"{CALM} {n}"} for n in range(count)]


@pytest.mark.parametrize(
    ("place", "slow"),
    [
        ("encoder", lambda client: client.send(crowd(1_100))),
        ("encoder", lambda client: client.post("long", "rain " * 10_000)),
        ("network", lambda client: client.attributions("ann", 1)),
    ],
    ids=["a large round", "a huge post", "an attribution"],
)
def test_a_lone_post_overtakes(serve, open_store, hold, pool, place, slow):
    served = serve(store=open_store())
    served.client.post("ann", RISKY)
    turnstile = hold(place)
    ahead = pool.submit(slow, served.client)
    let_through, queued = turnstile.reached(), served.metric("queue_posts")
    lone = pool.submit(served.client.post, "lone", RISKY)
    until(lambda: served.metric("queue_posts") > queued)
    let_through()
    assert lone.result(DEADLINE)[0].decision == 1
    assert not ahead.done()
    turnstile.open()
    assert ahead.result(DEADLINE)


def test_a_full_queue_refuses_with_retry_after_and_keeps_room_for_small_requests(serve, hold, pool):
    served = serve(limits=Limits(max_queue_posts=50))
    turnstile = hold("encoder")
    accepted = [pool.submit(served.client.send, crowd(200))]  # Idle, it takes more than it holds.
    turnstile.reached()
    refused = served.http.post("/v1/posts", json=crowd(40, "late"))
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    accepted.append(pool.submit(served.client.send, crowd(5, "small")))
    until(lambda: served.metric("queue_posts") == 205)
    with pytest.raises(BusyError):
        served.client.post("late", CALM)
    turnstile.open()
    assert [len(each.result(DEADLINE)) for each in accepted] == [200, 5]
    assert (served.metric("queue_posts"), served.metric("queue_bytes")) == (0, 0)
    assert len(list(served.client.ranking("tiny"))) == 205


def test_an_idle_server_takes_any_request_within_the_limits_and_none_beyond(serve):
    limits = Limits(
        max_post_chars=50,
        max_request_posts=40,
        max_request_bytes=9_000,
        max_queue_posts=1,
        max_queue_bytes=1,
    )
    served = serve(limits=limits)
    client, post = served.client, {"user": "ann", "text": "é" * 50}
    assert client.info().limits == limits
    assert len(client.send(crowd(40))) == 40
    assert client.send([post])[0].seq == 1
    assert served.http.post("/v1/posts", content=b"[]".ljust(9_000)).status_code == 200
    with pytest.raises(InvalidError, match="item 0, text: 51 characters, and the limit is 50"):
        client.send([post | {"title": "x"}])
    with pytest.raises(TooLargeError, match="41 posts, and the limit is 40"):
        client.send(crowd(41))
    with pytest.raises(TooLargeError, match="the limit is 9000 bytes"):
        client.post("ann", "x" * 20_000_000)
    undeclared = iter([b"[]".ljust(9_000), b" "])
    assert served.http.post("/v1/posts", content=undeclared).status_code == 413
    assert client.user("ann").posts == 1


def test_an_input_that_breaks_a_batch_spares_its_mates(serve, hold, detector, monkeypatch):
    encode = detector.model.encoder.encode
    monkeypatch.setattr(
        detector.model.encoder, "encode", lambda texts: 1 / 0 if "bad" in texts else encode(texts)
    )
    engine, turnstile = serve().engine, hold("encoder")
    engine.submit("c", [("a", Post("rain")), ("b", Post("bread"))])
    turnstile.reached()
    first, bad, last = (engine.submit("c", [(text, Post(text))]) for text in (CALM, "bad", RISKY))
    turnstile.open()
    assert [each.result(DEADLINE)[0].decision for each in (first, last)] == [0, 1]
    assert isinstance(bad.exception(DEADLINE), ZeroDivisionError)


def test_each_post_is_embedded_once_and_work_does_not_grow_with_history(
    serve, named, detector, monkeypatch
):
    served = serve([named("a"), named("b", "ig"), named("c", "single")])
    store, encoder = served.engine.store, detector.model.encoder
    served.client.send({"user": "ann", "text": CALM} for _ in range(40))
    encode, read, encoded, fields = encoder.encode, store.read, [], []
    monkeypatch.setattr(encoder, "encode", lambda texts: encoded.extend(texts) or encode(texts))
    monkeypatch.setattr(store, "read", lambda wanted: fields.extend(wanted[0][1]) or read(wanted))
    served.client.post("ann", RISKY)
    assert len(fields) <= 2 + 4 + 4  # The head, an id, and the sets of `recent` and `ig`.
    served.client.attributions("ann", 41, "b")
    assert encoded == [RISKY]


def test_a_pass_that_runs_out_of_gpu_memory_is_halved_until_it_fits(serve, detector, monkeypatch):
    encode = detector.model.encoder.encode

    def cramped(texts):
        if len(texts) > 3:
            raise torch.OutOfMemoryError
        return encode(texts)

    monkeypatch.setattr(detector.model.encoder, "encode", cramped)
    assert [each.seq for each in serve().client.send(crowd(40))] == [1] * 40


def test_both_probes_fail_once_the_models_thread_has_ended(serve):
    served = serve()
    served.engine._queue.close()
    until(lambda: not served.engine.alive)
    assert [served.http.get(path).status_code for path in ("/healthz", "/readyz")] == [503, 503]
