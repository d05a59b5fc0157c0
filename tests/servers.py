"""The benchmarks' real servers. A test that needs Redis is skipped where there is none."""

import os
import shutil

import pytest

from benchmarks import servers
from benchmarks.servers import DEADLINE, DURABLE, Relay, free_ports, until, whole

__all__ = ["DEADLINE", "DURABLE", "Relay", "free_ports", "until", "whole"]


def need_redis() -> None:
    if not shutil.which("redis-server") and not os.environ.get("CI"):
        pytest.skip("redis-server is missing; `make programs` installs it")


class Redis(servers.Redis):
    def __init__(self, *arguments, **options) -> None:
        need_redis()
        super().__init__(*arguments, **options)


def redis_cluster(*arguments, **options):
    need_redis()
    return servers.redis_cluster(*arguments, **options)
