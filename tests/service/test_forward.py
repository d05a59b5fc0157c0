"""`alerts forward`, against a webhook on this machine."""

import base64
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import filelock
import pytest

from earlyrisk.service.stores.sqlite import SqliteStore
from tests.tiny import RISKY

KEY = b"0123456789abcdef"
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.got.append((self.path, self.headers, body))
        self.send_response(self.server.statuses.pop(0)() if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.got, server.statuses = [], []
        server.users = lambda: [json.loads(body)["data"]["user"] for *_, body in server.got]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def forward(run, webhook):
    target = f"http://127.0.0.1:{webhook.server_port}/hook?token=private-token"

    def once(served, *more, status=0):
        given = "--url", served.url, "--webhook", target, "--secret", SECRET, "--state", "place"
        return run("alerts", "forward", "--once", *given, *more, status=status).err

    return once


def test_alerts_are_signed_and_hold_no_text_unless_asked(serve, forward, webhook):
    served = serve()
    served.client.post("ann", RISKY)
    [alert] = served.client.alerts().alerts
    served.client.review(alert, "confirmed", reviewer="mod", note=RISKY)
    forward(served)
    forward(served, "--with-text", "--state", "other")
    (path, headers, body), (*_, with_text) = webhook.got
    signed = f"{alert.id}.{headers['webhook-timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
    assert (headers["webhook-id"], headers["webhook-signature"]) == (alert.id, f"v1,{signature}")
    assert (path, json.loads(body)["data"]["review"]) == ("/hook?token=private-token", "confirmed")
    assert b"hopeless" not in body
    assert json.loads(with_text)["data"]["posts"][0]["text"] == RISKY


def test_a_failure_is_retried_in_order_and_a_new_run_goes_on(serve, forward, webhook, caplog):
    served = serve()
    for user in "abc":
        served.client.post(user, RISKY)
    webhook.statuses += [lambda: 307, lambda: 200, lambda: served.client.erase_user("b") or 500]
    assert "Delivered 2 alerts" in forward(served)
    served.client.post("d", RISKY)
    forward(served)
    assert webhook.users() == list("aabcd")
    assert "The webhook answered 307" in caplog.text
    assert "private-token" not in caplog.text


def test_it_can_start_at_the_end_of_the_feed(serve, forward, webhook):
    served = serve()
    for user in "abc":
        served.client.post(user, RISKY)
        forward(served, "--from-now")
    assert webhook.users() == ["b", "c"]


def test_a_mistyped_cohort_is_pointed_out(serve, forward, caplog):
    served = serve()
    served.client.post("ann", RISKY)
    forward(served, "--cohort", "defualt")
    assert "Cohort defualt has no users yet; the server has default." in caplog.text


def test_after_a_restore_it_skips_and_repeats_nothing(serve, forward, webhook, run, tmp_path):
    served = serve()
    served.client.post("a", RISKY)
    run("export", "backup", "--data-dir", "data")
    served.client.post("lost", RISKY)
    forward(served)
    run("import", "backup", "--data-dir", "restored")
    served = serve(store=SqliteStore(tmp_path / "restored"))
    for user in "bc":
        served.client.post(user, RISKY)
    forward(served)
    assert webhook.users() == ["a", "lost", "b", "c"]


def test_what_cannot_pass_stops_it_with_a_reason(serve, forward, tmp_path):
    served = serve(api_key="s3cret")
    assert "--api-key" in forward(served, status=1)
    assert "16 bytes or more" in forward(served, "--secret", "short", status=1)
    assert "https://HOST/PATH" in forward(served, "--webhook", "hooks.example", status=1)
    with filelock.FileLock(tmp_path / "place.lock"):
        assert "Another `alerts forward`" in forward(served, status=1)
    (tmp_path / "place").write_text('{"my": "notes"}')
    assert "not the --state file" in forward(served, status=1)
