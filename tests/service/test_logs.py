import json
import logging

import pytest

from earlyrisk.service import logs


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_failed_request_is_logged_under_the_id_that_its_sender_got(serve, caplog, form):
    lines = []
    caplog.set_level(logging.INFO, "earlyrisk")
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(logs.Lines(form).format(record))
    logging.getLogger("earlyrisk").addHandler(handler)
    try:
        http = serve().http
        replies = [http.get(path) for path in ("/v1/info", "/v1/users/private-name")]
        serve.stop()
    finally:
        logging.getLogger("earlyrisk").removeHandler(handler)
    first, name = (reply.headers["x-request-id"] for reply in replies)
    assert first != name == replies[1].json()["request_id"]
    [line] = lines
    expected = {"request_id": name, "method": "GET", "route": "/v1/users/{user}", "status": 404}
    if form == "json":
        assert json.loads(line).items() >= (expected | {"level": "info"}).items()
    else:
        assert " ".join(f"{key}={value}" for key, value in expected.items()) in line
