"""Loading a folder never unpickles or runs code. The code here would only make a marker file."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense

from earlyrisk.model.detector import load_detectors
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import ModelError
from earlyrisk.model.posts.classifier import Classifier
from tests import tiny


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def marker(tmp_path):
    yield tmp_path / "marker"
    assert not (tmp_path / "marker").exists()


@pytest.fixture(scope="module")
def encoder_folder(tmp_path_factory):
    """A transformer, pooling and a dense layer."""
    folder = tmp_path_factory.mktemp("encoder")
    model = SentenceTransformer(str(tiny.save_transformer(folder / "bert")), device="cpu")
    model.append(Dense(16, 16))
    model.save(str(folder / "whole"), create_model_card=False)
    return folder / "whole"


@pytest.fixture(params=["encoder", "classifier"])
def kind(request):
    return request.param


@pytest.fixture
def folder(request, kind, tmp_path):
    return shutil.copytree(request.getfixturevalue(f"{kind}_folder"), tmp_path / kind)


@pytest.fixture
def load(kind, folder, cpu):
    return lambda: (Encoder if kind == "encoder" else Classifier.load)(str(folder), cpu)


encoder_only = pytest.mark.parametrize("kind", ["encoder"])


def edit(path, **changes):
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))


def pickle_weights(folder, name="pytorch_model.bin", payload=None):
    """A stray safetensors file stays, so that the folder does not seem to lack weights."""
    weights = load_file(folder / "model.safetensors")
    torch.save(payload or weights, folder / name)
    (folder / "model.safetensors").unlink()
    save_file({"stray": torch.zeros(1)}, folder / "stray.safetensors")
    return weights


def write_code(folder, marker):
    (folder / "custom.py").write_text(f"open({str(marker)!r}, 'w').close()\nclass Custom: ...\n")


@pytest.mark.parametrize("harmless", [True, False])
@pytest.mark.parametrize("named_by", ["custom", "an index", "the config"])
def test_pickled_weights_are_refused(folder, load, marker, named_by, harmless):
    name = "adapter_model.bin" if named_by == "the config" else "pytorch_model.bin"
    weights = pickle_weights(folder, name, None if harmless else Touch(marker))
    if named_by == "an index":
        index = folder / "model.safetensors.index.json"
        edit(index, metadata={}, weight_map=dict.fromkeys(weights, name))
    if named_by == "the config":
        edit(folder / "config.json", transformers_weights=name)
    edit(folder / "sentence_bert_config.json", model_args={"weights_only": False})
    with pytest.raises(ModelError, match="safetensors"):
        load()


@encoder_only
def test_a_later_module_may_not_be_pickled_either(folder, load):
    pickle_weights(folder / "2_Dense")
    with pytest.raises(ModelError, match="safetensors"):
        load()


def test_a_model_whose_own_encoder_is_pickled_is_refused(model_folder, tmp_path, marker, cpu):
    folder = shutil.copytree(model_folder, tmp_path / "tiny")
    pickle_weights(folder / "encoder", payload=Touch(marker))
    with pytest.raises(ModelError, match="only safetensors"):
        load_detectors([str(folder)], device=cpu)


@pytest.mark.parametrize("model_type", ["bert", "custom"])
def test_code_that_a_config_names_is_not_run(folder, load, marker, model_type):
    write_code(folder, marker)
    classes = ("AutoConfig", "AutoModel", "AutoModelForSequenceClassification")
    trust = {"trust_remote_code": True}
    auto_map = dict.fromkeys(classes, "custom.Custom")
    edit(folder / "config.json", model_type=model_type, auto_map=auto_map, **trust)
    auto_map = {"AutoTokenizer": ["custom.Custom"] * 2}
    edit(folder / "tokenizer_config.json", auto_map=auto_map, **trust)
    arguments = dict.fromkeys(("model_args", "tokenizer_args", "config_args"), trust)
    edit(folder / "sentence_bert_config.json", **arguments)
    if model_type == "bert":  # The library's own class is used.
        load()
    else:
        with pytest.raises(ModelError):
            load()


@encoder_only
def test_a_module_of_the_folders_own_is_refused(folder, load, marker, monkeypatch):
    write_code(folder, marker)
    monkeypatch.syspath_prepend(folder)
    modules = json.loads((folder / "modules.json").read_text())
    modules[-1]["type"] = "custom.Custom"
    (folder / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(ModelError, match=r"custom\.Custom"):
        load()


def test_a_kernel_that_a_config_names_is_not_fetched(folder, load, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "transformers.integrations.hub_kernels.get_kernel", lambda name, **_: asked.append(name)
    )
    options = {"attn_implementation": "example/kernel", "allow_all_kernels": True}
    edit(folder / "config.json", **options)
    edit(folder / "sentence_bert_config.json", model_args=options)
    load()
    assert asked == []
