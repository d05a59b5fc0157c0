import json
import shutil
from dataclasses import replace
from functools import partial

import pytest
import safetensors.torch
import torch
import transformers

from earlyrisk.model.api import (
    Augmentation,
    Classifier,
    Device,
    PostRecipe,
    merge_classifiers,
    train_classifier,
)
from earlyrisk.model.errors import InputError, ModelError, SettingError
from earlyrisk.model.training.checkpoint import Checkpoint
from tests import pretrained, tiny

UNSEEN = tiny.single_posts(24, seed=5)
TEXTS = [post.text for post in UNSEEN]
STARTS = {
    "bert": tiny.save_transformer,
    "roberta": partial(tiny.save_transformer, kind=transformers.RobertaModel),
    "distilbert": partial(tiny.save_transformer, kind=transformers.DistilBertModel),
    "xlnet": pretrained.save_xlnet,
    "gpt2": pretrained.save_gpt2,
}


@pytest.fixture
def trained(post_recipe, cpu, tmp_path):
    def run(name="out", posts=None, **changes):
        recipe = replace(post_recipe, **changes)
        return train_classifier(
            posts or tiny.single_posts(), recipe, out=tmp_path / name, device=cpu
        )

    return run


def scores(classifier, texts):
    return [each.score for each in classifier.predict(texts)]


def test_the_papers_recipe_is_as_published():
    paper = PostRecipe.named("Paper")
    assert (paper.model, paper.clean, paper.max_chars) == ("xlnet/xlnet-large-cased", True, 256)
    assert (paper.batch_size, paper.rate, paper.epochs) == (4, 3e-6, 4)
    assert paper.augmentation == Augmentation(k=1)


@pytest.mark.parametrize("family", STARTS)
def test_any_family_learns_and_scores_as_the_pipeline_does(family, trained, tmp_path):
    classifier = trained(model=str(STARTS[family](tmp_path / "start")), epochs=12, rate=5e-3)
    assert (classifier._packed is not None) == (family in ("bert", "roberta"))
    assert [each.label for each in classifier.predict(TEXTS)] == [post.label for post in UNSEEN]
    # One at a time, so with no padding at all.
    pipeline = transformers.pipeline("text-classification", str(tmp_path / "out"), top_k=None)
    expected = [{e["label"]: e["score"] for e in pipeline([text])[0]}["1"] for text in TEXTS]
    assert scores(classifier, TEXTS) == pytest.approx(expected, abs=1e-4)
    halved = Classifier.load(tmp_path / "out", Device.choose("cpu", "bf16"))
    assert scores(halved, TEXTS) == pytest.approx(expected, abs=0.03)


def test_a_tokenizer_written_in_python_serves_too(trained, tmp_path):
    classifier = trained(
        model=str(pretrained.save_bertweet(tmp_path / "start")), epochs=16, rate=5e-3
    )
    found = classifier.predict(
        [tiny.CALM, tiny.RISKY, f"{tiny.CALM} " * 30 + f"{tiny.RISKY} " * 20]
    )
    assert [each.label for each in found] == [0, 1, 1]


def test_weights_that_do_not_fit_their_config_are_not_trained_from(trained, tmp_path):
    path = tiny.save_transformer(tmp_path / "start") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"num_hidden_layers": 2}))
    with pytest.raises(ModelError, match="lacks the weights"):
        trained(model=str(path.parent))


def test_validating_on_the_training_posts_is_only_warned_of(
    post_recipe, mock_translator, cpu, tmp_path, caplog
):
    recipe = replace(post_recipe, epochs=1, augmentation=Augmentation(1, mock_translator[0]))
    made = train_classifier(
        UNSEEN, recipe, out=tmp_path / "m", valid=UNSEEN, device=cpu, cache=None
    )
    assert (made.settings.training["posts"], made.settings.training["paraphrases"]) == (24, 6)
    assert "flatter" in caplog.text


def test_the_end_of_a_long_post_is_read_and_a_blank_one_scores_0(classifier_folder, cpu):
    calm = f"{tiny.CALM} " * 100
    found = Classifier.load(classifier_folder, cpu).predict(
        [calm, calm + f"{tiny.RISKY} " * 16, " "]
    )
    assert [each.label for each in found] == [0, 1, 0]
    assert found[2].score == 0


def test_cleaning_and_the_length_limit_are_stored_and_applied_again(trained, tmp_path, cpu):
    trained(clean=True, max_chars=18, epochs=1)
    noisy = "#Garden https://x.org/crying (coffee) 😢 rain hopeless"
    clean, same = scores(Classifier.load(tmp_path / "out", cpu), [tiny.CALM, noisy])
    assert clean == same


def test_a_folder_is_private_versioned_and_has_a_card(classifier_folder, tmp_path):
    assert all(path.stat().st_mode & 0o077 == 0 for path in classifier_folder.iterdir())
    assert "not a diagnosis" in (classifier_folder / "README.md").read_text()
    path = shutil.copytree(classifier_folder, tmp_path / "newer") / "config.json"
    config = json.loads(path.read_text())
    config["earlyrisk"]["format_version"] = 2
    path.write_text(json.dumps(config))
    with pytest.raises(ModelError, match="format version 2"):
        Classifier.load(path.parent)


def test_a_classifiers_folder_is_never_unpickled(classifier_folder, tmp_path):
    folder = shutil.copytree(classifier_folder, tmp_path / "pickled")
    weights = folder / "model.safetensors"
    torch.save(safetensors.torch.load_file(weights), folder / "pytorch_model.bin")
    weights.unlink()
    with pytest.raises(ModelError, match="no safetensors"):
        Classifier.load(folder)


def test_one_class_only_is_named(trained):
    with pytest.raises(InputError, match="0 of 18 posts have label 1"):
        trained(posts=[post for post in UNSEEN if not post.label])


def test_a_stopped_merge_resumes_to_the_same_model(trained, monkeypatch, tmp_path):
    save, saved = Checkpoint.save, []

    def save_then_stop(self, network, optimiser, epochs):
        save(self, network, optimiser, epochs)
        saved.append(epochs)
        if len(saved) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        trained(merge=2, epochs=2)
    resumed = trained(merge=2, epochs=2)
    assert saved == [1, 2, 1, 2]
    assert resumed.fingerprint == trained("unbroken", merge=2, epochs=2).fingerprint
    assert not list((tmp_path / "out").glob("checkpoint*"))
    with pytest.raises(SettingError, match="--overwrite"):
        trained(epochs=2)


def test_merging_averages_the_weights_of_any_seeds(trained, classifier_folder, tmp_path, cpu):
    trained("other", seed=1)
    folders = [classifier_folder, tmp_path / "other", tmp_path / "merged"]
    merge_classifiers(folders[:2], folders[2])
    one, other, merged = (safetensors.torch.load_file(f / "model.safetensors") for f in folders)
    assert all(torch.allclose(merged[n], (one[n] + other[n]) / 2, atol=1e-6) for n in merged)
    found = Classifier.load(folders[2], cpu).predict([tiny.CALM, tiny.RISKY])
    assert [each.label for each in found] == [0, 1]


def test_classifiers_that_do_not_match_are_not_merged(trained, classifier_folder, tmp_path):
    trained("cleaning", clean=True, epochs=1)
    trained("pretrained", model=str(pretrained.save_xlnet(tmp_path / "start")), epochs=1)
    for part in ("cleaning", "pretrained"):
        with pytest.raises(ModelError, match=f"differ in their {part}"):
            merge_classifiers([classifier_folder, tmp_path / part], tmp_path / "merged")
    assert not (tmp_path / "merged").exists()
    with pytest.raises(SettingError, match="inside the other"):
        merge_classifiers([classifier_folder] * 2, classifier_folder, overwrite=True)
