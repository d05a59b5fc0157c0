"""Redis behind TLS and a password, and set to evict."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

from benchmarks.drills.audit import audit, require
from benchmarks.drills.load import Load, changing
from benchmarks.drills.stage import Counts, Stage, status
from benchmarks.servers import DURABLE, Redis, redis_cluster
from earlyrisk.service.errors import StoreError
from earlyrisk.service.stores.redis import RedisStore

_PASSWORD = "drill-s3cret"


def access(stage: Stage, posts: int, *, cluster: bool) -> Counts:
    folder, tls = stage.new_folder(), _certificates(stage.new_folder())
    with ExitStack() as stack:
        if cluster:
            starting = redis_cluster(folder, replicas=True, password=_PASSWORD, tls=tls)
            nodes = stack.enter_context(starting)
        else:
            nodes = [stack.enter_context(Redis(folder, *DURABLE, password=_PASSWORD, tls=tls))]
        url = nodes[0].url
        wrong = [
            url.replace(_PASSWORD, f"{_PASSWORD}x"),
            url.replace(f":{_PASSWORD}@", ""),
            url.replace(str(tls), str(_certificates(stage.new_folder()))),
            url.partition("?")[0],
            url.partition("?")[0].replace("rediss:", "redis:"),
        ]
        for each in wrong:
            _require_refusal(each, "--redis-url")
        for node in nodes[:3]:
            node.client.config_set("maxmemory-policy", "allkeys-lru")
            _require_refusal(url, "noeviction")
            node.client.config_set("maxmemory-policy", "noeviction")
        server = stack.enter_context(stage.server("--redis-url", url))
        with Load([server], changing, stage.seed) as load:
            load.advance(posts)
        require(status(server, "readyz") == 200, "It is not ready.")
        require(_PASSWORD not in server.log.read_text(), "The log shows the password.")
        counts: Counts = {
            "wrong addresses refused": len(wrong),
            "evicting primaries": len(nodes[:3]),
        }
        return counts | audit(stage, server, load)


def _require_refusal(url: str, remedy: str) -> None:
    said = "It opened."
    try:
        RedisStore(url).close()
    except StoreError as error:
        said = str(error)
    require(remedy in said and _PASSWORD not in said, f"{url} must be refused for {remedy}: {said}")


def _certificates(folder: Path) -> Path:
    """A new authority, and what it signs for 127.0.0.1."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    for rest in (
        "-subj /CN=drill -keyout ca.key -out ca.crt -addext keyUsage=keyCertSign",
        "-subj /CN=redis -keyout redis.key -out redis.crt -CA ca.crt -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {rest}".split(), cwd=folder, check=True, capture_output=True)
    return folder
