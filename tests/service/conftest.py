import itertools
import signal
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx
import pytest

from earlyrisk.service.cli.main import main
from earlyrisk.service.client import Client
from earlyrisk.service.stores.redis import RedisStore
from earlyrisk.service.stores.sqlite import SqliteStore
from tests import servers

_numbers = itertools.count()


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with servers.Redis(tmp_path_factory.mktemp("redis"), "--databases", "2000") as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    """An empty database."""
    return f"{redis_server.url}/{next(_numbers)}"


@pytest.fixture(params=["sqlite", "redis"])
def open_store(request, tmp_path):
    """Opens one store, as often as it is called. Each test runs with both kinds."""
    if request.param == "sqlite":
        kind, place = SqliteStore, tmp_path / "data"
    else:
        kind, place = RedisStore, request.getfixturevalue("redis_url")
    opened = []
    yield lambda: opened.append(kind(place)) or opened[-1]
    for store in opened:
        store.close()


@pytest.fixture(scope="session")
def named(detector):
    """A detector on the tiny model, or on another, that alerts at a score of 0.5."""
    from earlyrisk.model.detector import Detector
    from earlyrisk.model.spec import Spec

    def make(name, selection="recent", model=detector.model):
        return Detector.from_spec(Spec(name, "tiny", selection, threshold=0.5), model)

    return make


@pytest.fixture(scope="session")
def other_encoder(make_model, cpu):
    from earlyrisk.model.detector import load_detectors

    return load_detectors([str(make_model("other", encoder_seed=1))], device=cpu)[0].model


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in the test's folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def command(*arguments, status=0):
        monkeypatch.setattr("sys.argv", ["earlyrisk", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed

    return command


@dataclass
class Served:
    """An engine behind uvicorn, with a typed client and a plain one for the same cohort."""

    engine: object
    url: str
    client: Client
    http: httpx.Client

    def metric(self, name, **labels):
        return self.engine.metrics.registry.get_sample_value(f"earlyrisk_{name}", labels)


@contextmanager
def _serving(detectors, store, limits=None, api_key=None, classifier=None):
    from earlyrisk.service.engine.engine import Engine
    from earlyrisk.service.http.app import create_app
    from earlyrisk.service.http.server import in_background

    with (
        Engine(detectors, store, limits, classifier) as engine,
        in_background(create_app(engine, api_key)) as url,
    ):
        yield engine, url


@contextmanager
def _visiting(engine, url, cohort, api_key=None):
    options = {"timeout": servers.DEADLINE, "trust_env": False, "verify": False}
    with (
        Client(url, cohort=cohort, api_key=api_key, patience=0) as client,
        httpx.Client(base_url=url, params={"cohort": cohort}, **options) as http,
    ):
        yield Served(engine, url, client, http)


@pytest.fixture
def serve(named, tmp_path):
    """Starts a server of the test's own: by default, detector `tiny` on SQLite."""
    with ExitStack() as stack:

        def start(detectors=None, store=None, *, limits=None, api_key=None, classifier=None):
            store = store or SqliteStore(tmp_path / "data")
            serving = _serving(detectors or [named("tiny")], store, limits, api_key, classifier)
            key = api_key if isinstance(api_key, str) else None
            return stack.enter_context(_visiting(*stack.enter_context(serving), "default", key))

        start.stop = stack.close
        yield start


@pytest.fixture(scope="session", params=["sqlite", "redis"])
def _shared_server(request, named, tmp_path_factory):
    if request.param == "sqlite":
        store = SqliteStore(tmp_path_factory.mktemp("data"))
    else:
        store = RedisStore(f"{request.getfixturevalue('redis_server').url}/{next(_numbers)}")
    detectors = [named("tiny"), named("tiny:ig", "ig"), named("tiny:single", "single")]
    with _serving(detectors, store) as running:
        yield running


@pytest.fixture
def served(_shared_server):
    """A fresh cohort under `tiny`, `tiny:ig` and `tiny:single`. Each test runs on both stores."""
    with _visiting(*_shared_server, f"cohort-{next(_numbers)}") as visit:
        yield visit
