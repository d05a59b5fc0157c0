"""The rules and the dashboard in docker/, under promtool and a real Prometheus."""

import json
import math
import os
import re
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
import yaml

from earlyrisk.service.limits import Limits
from earlyrisk.service.metrics import Metrics
from earlyrisk.service.stores.redis import RedisStore
from tests import servers
from tests.tiny import CALM, RISKY

ROOT = Path(__file__).parents[2]
DOCKER = ROOT / "docker"
CASES = sorted((DOCKER / "tests").glob("*.yml"))
RULES = yaml.safe_load((DOCKER / "rules.yml").read_text())["groups"][0]["rules"]
ALERTS = [rule for rule in RULES if "alert" in rule]
PANELS = json.loads((DOCKER / "grafana/dashboard.json").read_text())["panels"]


def program(name):
    if not shutil.which(name) and not os.environ.get("CI"):
        pytest.skip(f"{name} is missing; `make programs` installs it")
    return name


def promtool(*arguments):
    done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_configuration_is_valid():
    promtool("check", "config", DOCKER / "prometheus.yml")


@pytest.mark.parametrize("cases", CASES, ids=lambda path: path.stem)
def test_rules_fire_and_stay_quiet(cases):
    promtool("test", "rules", cases)


def test_every_rule_has_a_remedy_a_case_and_a_line_in_the_manual():
    cases = "".join(path.read_text() for path in CASES)
    manual = (ROOT / "docs/monitoring.md").read_text()
    for rule in ALERTS:
        assert rule["annotations"].keys() == {"summary", "remedy"}
        assert f'alertname="{rule["alert"]}"' in cases
        assert f"`{rule['alert']}`" in manual


def test_every_metric_is_in_the_manual():
    manual = (ROOT / "docs/monitoring.md").read_text()
    for metric in Metrics().registry.collect():
        if metric.name.startswith("earlyrisk_"):
            assert re.search(f"`{metric.name.removeprefix('earlyrisk_')}(_total)?`", manual)


def test_only_small_live_requests_are_timed_as_small(serve):
    served = serve()
    post = {"user": "ann", "text": CALM}
    served.http.post("/v1/posts", json=[post] * 33).raise_for_status()
    served.http.post("/v1/posts", params={"backfill": True}, json=post).raise_for_status()
    served.http.post("/v1/posts", json=post).raise_for_status()
    serve.stop()
    assert served.metric("small_request_seconds_count") == 1


def without_thresholds(rule):
    """Any comparison passes, and `unless` needs both sides, so data alone makes an alert fire.

    Days of history cannot be waited for: each offset becomes a second.
    """
    expr = re.sub(r"offset \w+", "offset 1s", rule["expr"])
    expr = re.sub(r"(?<=\s)([<>]=?|[=!]=) ", r"\1 bool ", expr)
    if "record" in rule:
        return rule | {"expr": expr}
    return rule | {"expr": expr.replace("unless", "and"), "for": "0s"}


@contextmanager
def prometheus(folder, target, rules):
    """With the shipped configuration, but quicker. It gives a function that runs a query."""
    config = yaml.safe_load((DOCKER / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "500ms"}
    config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "a", "rules": rules}]}))
    address = f"127.0.0.1:{servers.free_ports()[0]}"
    command = [
        program("prometheus"),
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={folder / 'tsdb'}",
        f"--web.listen-address={address}",
        "--log.level=warn",
    ]
    with (
        httpx.Client(
            base_url=f"http://{address}", timeout=servers.DEADLINE, trust_env=False
        ) as http,
        subprocess.Popen(command) as process,
    ):

        def ready():
            assert process.poll() is None, "prometheus did not start."
            with suppress(httpx.TransportError):
                return http.get("/-/ready").is_success

        def query(expr):
            answer = http.post("/api/v1/query", data={"query": expr})
            assert answer.is_success, answer.text
            return answer.json()["data"]["result"]

        try:
            servers.until(ready)
            yield query
        finally:
            process.kill()


@pytest.fixture
def own_redis(tmp_path):
    with servers.Redis(tmp_path / "redis") as server:
        yield server


def test_every_query_finds_data_on_a_real_server(own_redis, serve, tmp_path):
    served = serve(store=RedisStore(own_redis.url), limits=Limits(max_queue_bytes=1))
    rules = [without_thresholds(rule) for rule in RULES]
    charted = [target["expr"] for panel in PANELS for target in panel["targets"]]
    written = " ".join([*charted, *(rule["expr"] for rule in RULES)])
    wanted = {
        *(expr.replace("$__rate_interval", "1m") for expr in charted),
        *(rule["record"] for rule in RULES if "record" in rule),
        *(f'ALERTS{{alertname="{rule["alert"]}"}}' for rule in ALERTS),
        # Each selector by itself too, or one side of an `or` could hide a mistake in the other.
        *re.findall(r"\b(?:earlyrisk[_:][\w:]+|up\b)(?:\{.*?\})?", written),
    }

    with prometheus(tmp_path, served.url.removeprefix("http://"), rules) as query:
        end = time.monotonic() + servers.DEADLINE
        while wanted and time.monotonic() < end:
            visit(served, own_redis, user=str(time.monotonic()))
            time.sleep(0.5)
            wanted = {
                expr
                for expr in wanted
                if not any(math.isfinite(float(each["value"][1])) for each in query(expr))
            }
    assert not wanted


def visit(served, own_redis, user):
    """An alert that is read and reviewed, then posts that find the queue and the store full."""
    served.client.post(user, RISKY)
    served.client.alerts()
    served.client.review(served.client.alerts_of(user)[0], "confirmed", reviewer="kim")
    post = {"user": user, "text": CALM}

    release = threading.Event()
    task = served.engine.run(release.wait)
    try:
        assert served.http.post("/v1/posts", json=[post] * 33).status_code == 429
    finally:
        release.set()
    task.result()

    own_redis.client.config_set("maxmemory", 1)
    assert served.http.post("/v1/posts", json=post).status_code == 503
    own_redis.client.config_set("maxmemory", 0)
