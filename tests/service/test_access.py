"""Who may ask, and what the routes that need no key give away."""

import json
import logging
import re

import pytest
from fastapi.openapi.models import OpenAPI

from earlyrisk.service.client import Client
from earlyrisk.service.http.guard import Keys
from tests.tiny import RISKY

POST = {"user": "ann", "text": RISKY}
OPEN = ["/healthz", "/readyz", "/metrics", "/docs", "/openapi.json"]


def test_with_a_key_every_v1_route_needs_it_and_no_other(serve):
    served = serve(api_key="s3cret")
    http = served.http
    paths = http.get("/openapi.json").json()["paths"]
    for path in (path for path in paths if path.startswith("/v1/")):
        for method, operation in paths[path].items():
            reply = http.request(method, re.sub(r"{\w+}", "1", path))
            assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
            assert operation["security"] == [{"key": []}]
    for wrong in (b"Bearer s3cre", b"Basic s3cret", b"s3cret", b"Bearer", b"Bearer \xe9"):
        assert http.get("/v1/info", headers={"Authorization": wrong}).status_code == 401
    assert http.get("/%761/info").status_code == 404
    assert {http.get(path, follow_redirects=True).status_code for path in OPEN} == {200}
    proxied = {"Authorization": "bearer s3cret", "Host": "risk.example"}
    assert http.get("/v1/info", headers=proxied).status_code == 200
    assert served.client.send([POST])[0].seq == 1


def test_with_no_key_a_page_of_another_origin_can_neither_read_nor_write(serve):
    served = serve()
    for headers in [
        {"Host": "rebound.example:8000"},
        {"Host": "127.0.0.1.example"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ]:
        for method, path in [("POST", "/v1/posts"), ("GET", "/v1/alerts")]:
            reply = served.http.request(method, path, json=POST, headers=headers)
            assert reply.status_code == 403
            assert "access-control-allow-origin" not in reply.headers
    own = [
        {"Origin": served.url, "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost:8000"},
        {"Host": "[::1]:8000"},
    ]
    replies = [served.http.post("/v1/posts", json=POST, headers=headers) for headers in own]
    assert [reply.json()["decisions"][0]["seq"] for reply in replies] == [1, 2, 3]


def test_no_text_or_name_reaches_logs_metrics_or_errors(
    serve, open_store, detector, monkeypatch, caplog, capfd
):
    caplog.set_level(logging.DEBUG, "earlyrisk")
    http = serve(store=open_store()).http
    http.params = {"cohort": "c"}
    post = {"user": "private-name", "text": f"{RISKY} private-text", "id": "private-id"}
    http.post("/v1/posts", json=post).raise_for_status()
    http.get("/v1/users/private-name/decisions/1/attributions").raise_for_status()

    def fail(texts):
        raise ValueError(texts)

    monkeypatch.setattr(detector.model.encoder, "encode", fail)
    errors = [
        http.post("/v1/posts", json=post | {"id": "2"}),
        http.post("/v1/posts", json=post | {"text": "private-other"}),
        http.post("/v1/posts", json=post | {"date": "private-date"}),
        http.get("/v1/users/private-stranger"),
        http.get("/private-path"),
    ]
    assert [reply.status_code for reply in errors] == [500, 409, 422, 404, 404]
    logged = repr([vars(record) for record in caplog.records if "earlyrisk" in record.name])
    assert "'error': 'ValueError'" in logged
    shown = [logged, *capfd.readouterr(), http.get("/metrics").text]
    assert "private-" not in "".join([*shown, *(reply.text for reply in errors)])


def test_metrics_count_what_happened(serve, detector):
    served = serve()
    for _ in range(2):
        served.client.post("ann", RISKY, id="1")
    served.client.user("ann")
    text = served.http.get("/metrics").text
    for line in [
        "posts_total 1.0",
        "repeated_posts_total 1.0",
        'alerts_total{detector="tiny"} 1.0',
        'score_bucket{detector="tiny",le="0.5"} 0.0',
        'score_count{detector="tiny"} 1.0',
        "batch_posts_count 2.0",
        "queue_posts 0.0",
        'requests_total{method="POST",route="/v1/posts",status="200"} 2.0',
        'requests_total{method="GET",route="/v1/users/{user}",status="200"} 1.0',
        *(f'stage_seconds_count{{stage="{stage}"}} 1.0' for stage in ("embed", "score", "commit")),
    ]:
        assert f"earlyrisk_{line}\n" in text
    assert re.search(f'earlyrisk_model_info{{.*model="{detector.model.fingerprint}"', text)


def test_info_describes_the_server(serve, open_store, detector):
    store = open_store()
    info = serve(store=store).http.get("/v1/info").json()
    assert (info["device"], info["store"]) == ("cpu", store.kind)
    assert info["limits"]["max_post_chars"] == 100_000
    [described] = info["detectors"]
    assert described.items() >= {"name": "tiny", "k": 4, "selection": "recent"}.items()
    assert (described["threshold"], described["model"]) == (0.5, detector.model.fingerprint)


@pytest.mark.parametrize("api_key", [None, "s3cret"])
def test_the_openapi_document_is_valid_and_whole(serve, api_key):
    http = serve(api_key=api_key).http
    document = http.get("/openapi.json").json()
    OpenAPI.model_validate(document)
    schemas = document["components"]["schemas"]
    references = set(re.findall(r'"\$ref": "([^"]*)"', json.dumps(document)))
    assert references == {f"#/components/schemas/{name}" for name in schemas}
    assert set(schemas["NewPost"]["required"]) == {"user", "text"}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            in_path = {p["name"] for p in operation.get("parameters", []) if p["in"] == "path"}
            assert in_path == set(re.findall(r"{(\w+)}", path))
            assert list(operation["responses"]["default"]["content"]) == [
                "application/problem+json"
            ]
    assert "://" not in http.get("/docs").text


@pytest.mark.parametrize(
    ("key", "allowed"),
    [
        ("ingest", {"send_posts", "edit_post", "delete_post", "get_info"}),
        ("read", {"classify", "get"}),
        ("review", {"classify", "get", "review_alert"}),
    ],
)
def test_each_key_has_its_own_routes(serve, key, allowed):
    http = serve(api_key=Keys("admin", ingest="ingest", read="read", review="review")).http
    for path, operations in http.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items() if path.startswith("/v1/") else ():
            refused = [
                http.request(method, re.sub(r"{\w+}", "1", path), headers=bearer(each)).status_code
                == 403
                for each in (key, "admin")
            ]
            assert refused == [not {operation["operationId"], method} & allowed, False], path


def test_an_ingest_key_alone_gets_receipts(serve, named):
    served = serve([named("a"), named("b")], api_key=Keys(ingest="ingest", read="read"))
    http, receipt = served.http, {"user": "ann", "seq": 1, "post_id": "p"}
    http.headers = bearer("ingest")
    for _ in range(2):
        assert http.post("/v1/posts", json=POST | {"id": "p"}).json() == {"receipts": [receipt]}
    edited = http.put("/v1/users/ann/posts/p", json={"text": "rain"})
    assert edited.json() == {"receipts": [receipt | {"seq": 2}]}
    with Client(served.url, api_key="ingest") as client:
        assert (client.post("ann", RISKY), client.info().rights) == ([], ("ingest",))
    both = serve(api_key=Keys(ingest="both", read="both")).http
    assert "decisions" in both.post("/v1/posts", json=POST, headers=bearer("both")).json()


def bearer(key):
    return {"Authorization": f"Bearer {key}"}
