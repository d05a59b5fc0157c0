"""Write the samples of the present formats: `python -m tests.formats.make tests/formats/VERSION`.

Run it once for each new version. The samples of a released version are never made again.
"""

import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

from benchmarks.servers import Redis
from earlyrisk.model.api import Device, PostRecipe, Recipe, load_detectors, train, train_classifier
from earlyrisk.service.client import Client
from earlyrisk.service.engine import transfer
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.http.app import create_app
from earlyrisk.service.http.server import in_background
from earlyrisk.service.stores.redis import RedisStore
from earlyrisk.service.stores.sqlite import SqliteStore
from tests import story, tiny


def told(store, model, cpu):
    detectors = load_detectors([f"tiny={model},threshold=0.5"], device=cpu)
    with (
        Engine(detectors, store) as engine,
        in_background(create_app(engine)) as url,
        Client(url) as client,
    ):
        story.tell(client)
        return {"read": story.everything(client), "cursor": client.alerts(limit=1).next}


def main(out, scratch):
    cpu = Device.choose("cpu", "fp32")
    encoder = str(tiny.save_encoder(scratch / "encoder"))
    recipe = Recipe.named(
        "paper",
        encoder=encoder,
        k=4,
        width=16,
        layers=1,
        epochs=40,
        batch_size=8,
        highest_rate=1e-2,
    )
    train(tiny.corpus(), recipe, out=out / "model", device=cpu, cache=None)
    start = str(tiny.save_transformer(scratch / "bert"))
    recipe = PostRecipe(model=start, epochs=8, batch_size=8, rate=1e-2, tune_embeddings=True)
    classifier = train_classifier(tiny.single_posts(), recipe, out=out / "classifier", device=cpu)
    expected = {"classified": classifier.predict([tiny.CALM, tiny.RISKY])}
    expected["sqlite"] = told(SqliteStore(out / "sqlite"), out / "model", cpu)
    with closing(SqliteStore(out / "sqlite")) as store:
        transfer.export(store, out / "export", ["default", "other"])
    with Redis(scratch / "redis") as node:
        expected["redis"] = told(RedisStore(node.url), out / "model", cpu)
        node.client.save()
        shutil.copy(scratch / "redis" / "dump.rdb", out)
    (out / "expected.json").write_bytes(msgspec.json.encode(expected) + b"\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
