import json


def test_the_console_needs_no_key_and_has_a_strict_policy(serve):
    served = serve(api_key="secret")
    page = served.http.get("/")
    assert page.headers["content-type"].startswith("text/html")
    policy = page.headers["content-security-policy"]
    for rule in ("default-src 'none'", "frame-ancestors 'none'", "trusted-types 'none'"):
        assert rule in policy
    assert "unsafe" not in policy
    script = served.http.get("/console/main.js")
    assert script.headers["content-type"].startswith("text/javascript")
    samples = served.http.get("/console/users.jsonl").text.splitlines()
    assert all(json.loads(line)["id"] for line in samples)


def test_only_the_consoles_own_files_are_served(serve):
    http = serve().http
    for name in ("nothing.js", "index.html", "..%2Fschema.py", "labels-gambling.txt"):
        assert http.get(f"/console/{name}").status_code == 404
    paths = http.get("/openapi.json").json()["paths"]
    assert not [path for path in paths if path == "/" or path.startswith("/console")]
