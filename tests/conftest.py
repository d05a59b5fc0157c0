import os
import tempfile

# Set before anything reads them: tests never touch the user's own caches, data or settings.
_HOME = tempfile.TemporaryDirectory(prefix="earlyrisk-tests-")
for name in [name for name in os.environ if name.startswith("EARLYRISK_")]:
    del os.environ[name]
os.environ |= {
    "XDG_DATA_HOME": f"{_HOME.name}/data",
    "EARLYRISK_CACHE_DIR": f"{_HOME.name}/cache",
    "EARLYRISK_DEVICE": "cpu",
    "EARLYRISK_PRECISION": "fp32",
    "OMP_NUM_THREADS": "1",
}

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_unconfigure():
    _HOME.cleanup()


@pytest.fixture(scope="session")
def cpu():
    from earlyrisk.model.device import Device

    return Device.choose("cpu", "fp32")


@pytest.fixture(scope="session")
def make_model(tmp_path_factory, cpu):
    """Train a tiny model on `tiny.corpus`, and give its folder. It alerts on `tiny.RISKY`."""
    from earlyrisk.model.training.recipe import Recipe
    from earlyrisk.model.training.train import train
    from tests import tiny

    def make(name, *, seed=0, encoder_seed=0, k=4):
        root = tmp_path_factory.mktemp("model")
        encoder = str(tiny.save_encoder(root / "encoder", encoder_seed))
        recipe = Recipe.named("paper", encoder=encoder, k=k, epochs=6, batch_size=16, seed=seed)
        train(tiny.corpus(), recipe, out=root / name, device=cpu, cache=None)
        return root / name

    return make


@pytest.fixture(scope="session")
def model_folder(make_model):
    """A model named `tiny`, with K = 4."""
    return make_model("tiny")


@pytest.fixture(scope="session")
def detector(model_folder, cpu):
    from earlyrisk.model.detector import load_detectors

    return load_detectors([str(model_folder)], device=cpu)[0]


@pytest.fixture(scope="session")
def post_recipe(tmp_path_factory):
    from earlyrisk.model.posts.recipe import PostRecipe
    from tests import tiny

    start = tiny.save_transformer(tmp_path_factory.mktemp("bert"))
    return PostRecipe(model=str(start), epochs=8, batch_size=8, rate=1e-2, tune_embeddings=True)


@pytest.fixture(scope="session")
def classifier_folder(tmp_path_factory, post_recipe, cpu):
    """A post classifier that gives label 1 to `tiny.RISKY`."""
    from earlyrisk.model.posts.train import train_classifier
    from tests import tiny

    out = tmp_path_factory.mktemp("classifier") / "posts"
    train_classifier(tiny.single_posts(), post_recipe, out=out, device=cpu)
    return out


@pytest.fixture
def mock_translator(tmp_path, monkeypatch):
    """A tiny NLLB's folder, and what it was asked. Each pivot adds a word of its own to a text."""
    from earlyrisk.model.training.translator import Translator
    from tests import pretrained

    asked = []

    def there_and_back(self, texts, pivot):
        asked.extend((text, pivot) for text in texts)
        return ["" if pivot == "Igbo" else f"{text} {pivot}" for text in texts]

    monkeypatch.setattr(Translator, "there_and_back", there_and_back)
    return str(pretrained.save_translator(tmp_path / "nllb", "nllb")), asked
