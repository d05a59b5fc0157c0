"""What any released version stored opens whole."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from earlyrisk.model.api import Classifier, load_detectors
from earlyrisk.service.client import Client
from earlyrisk.service.engine import transfer
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.http.app import create_app
from earlyrisk.service.http.server import in_background
from earlyrisk.service.stores.redis import RedisStore
from earlyrisk.service.stores.sqlite import SqliteStore
from tests import servers, story, tiny


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)
def sample(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "sample"))


@pytest.fixture
def expected(sample):
    return json.loads((sample / "expected.json").read_bytes())


@pytest.fixture(params=["sqlite", "redis", "export"])
def opened(request, sample, expected, tmp_path):
    """The store, and what was read from it when it was made."""
    if request.param == "redis":
        with servers.Redis(sample) as node:
            yield RedisStore(node.url), expected["redis"]
    elif request.param == "sqlite":
        yield SqliteStore(sample / "sqlite"), expected["sqlite"]
    else:
        transfer.import_into(store := SqliteStore(tmp_path / "new"), sample / "export")
        yield store, expected["sqlite"] | {"cursor": None}


def holds(found, expected):
    """Later releases may add fields."""
    if isinstance(expected, dict):
        return all(holds(found[name], value) for name, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == pytest.approx(expected, abs=1e-3)


def test_a_store_reads_as_it_did_and_goes_on(sample, opened, cpu):
    store, then = opened
    detectors = load_detectors([f"tiny={sample / 'model'},threshold=0.5"], device=cpu)
    with (
        Engine(detectors, store) as engine,
        in_background(create_app(engine)) as url,
        Client(url) as client,
    ):
        assert holds(json.loads(msgspec.json.encode(story.everything(client))), then["read"])
        alerts = client.alerts().alerts
        assert [alert.user for alert in alerts] == ["reviewed", "open", "reviewed"]
        assert client.alerts(then["cursor"]).alerts == alerts[bool(then["cursor"]) :]
        assert client.post("edited", tiny.RISKY, id="b")[0].seq == 2
        assert client.post("名前/old", tiny.CALM)[0].decision == 0
        assert client.post("new", tiny.RISKY)[0].score == pytest.approx(alerts[0].score, abs=1e-3)


def test_a_classifier_scores_as_it_did(sample, expected, cpu):
    found = Classifier.load(sample / "classifier", cpu).predict([tiny.CALM, tiny.RISKY])
    assert [each.label for each in found] == [0, 1]
    assert holds(msgspec.to_builtins(found), expected["classified"])
