import json
import shutil

import pytest

from earlyrisk.model.api import Model, Threshold, load_detectors
from earlyrisk.model.errors import ModelError, SettingError
from earlyrisk.model.spec import Spec
from tests import tiny


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("depression", Spec("depression", "depression")),
        ("gambling:IG", Spec("gambling:ig", "gambling", "ig")),
        ("runs/my model/", Spec("my-model", "runs/my model/")),
        ("runs/k=8", Spec("k-8", "runs/k=8")),
        ("a=m:single, threshold=0.9,consecutive=3", Spec("a", "m", "single", 0.9, 3)),
        ("m,threshold=0", Spec("m", "m", None, 0.0)),
    ],
)
def test_a_detector_is_read_as_written(text, expected):
    assert Spec.parse(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "=m",
        "a b=m",
        "m,threshold=1.5",
        "m,threshold=nan",
        "m,threshold=0,9",
        "m,consecutive=0",
        "m,k=2",
        "m,threshold=1,threshold=0",
    ],
)
def test_nonsense_is_refused(text):
    with pytest.raises(SettingError):
        Spec.parse(text)


def test_duplicate_names_are_refused():
    with pytest.raises(SettingError, match="2 detectors are named 'm'"):
        load_detectors(["a/m", "b/m"])


def test_a_folder_with_a_shipped_name_is_ambiguous(model_folder, tmp_path, monkeypatch):
    shutil.copytree(model_folder, tmp_path / "gambling")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SettingError, match=r"\./gambling"):
        load_detectors(["gambling"])
    assert load_detectors(["./gambling"])[0].model.config.k == 4


def test_detectors_share_an_encoder_and_take_their_selections_thresholds(
    model_folder, tmp_path, cpu
):
    copy = shutil.copytree(model_folder, tmp_path / "copy")
    one, two = load_detectors([f"{model_folder}:ig", f"{copy},threshold=0.25"], device=cpu)
    assert one.model.encoder is two.model.encoder
    assert one.model.fingerprint == two.model.fingerprint
    assert (one.policy, two.policy) == (
        Threshold(one.model.config.thresholds["ig"]),
        Threshold(0.25),
    )


def test_a_model_with_no_gate_has_no_riskiest_selection(model_folder):
    with pytest.raises(SettingError, match="use recent, ig, single"):
        load_detectors([f"{model_folder}:riskiest"])


def _newer(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 2}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (_newer, "format version 2"),
        (lambda folder: (folder / "config.json").unlink(), "is no model"),
        (lambda folder: (folder / "config.json").write_text("[]"), "not the config"),
        (lambda folder: (folder / "model.safetensors").write_text("x"), "damaged"),
        (lambda folder: tiny.save_encoder(folder / "encoder", seed=9), "was trained on"),
    ],
)
def test_a_folder_that_is_not_whole_is_refused_with_the_cause(
    model_folder, tmp_path, damage, message
):
    damage(shutil.copytree(model_folder, tmp_path / "m"))
    with pytest.raises(ModelError, match=message):
        Model.load(tmp_path / "m")
