from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch

from earlyrisk.model.api import (
    Corpus,
    Encoder,
    Model,
    Post,
    Recipe,
    evaluate,
    load_detectors,
    replay,
    train,
)
from earlyrisk.model.errors import InputError, SettingError
from earlyrisk.model.training import subjects
from earlyrisk.model.training.checkpoint import Checkpoint
from earlyrisk.model.training.examples import Example, doubting_loss, written
from earlyrisk.model.training.loop import balanced, rate
from tests import tiny


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    return str(tiny.save_encoder(tmp_path_factory.mktemp("words")))


@pytest.fixture
def quick(words):
    return Recipe.named("paper", encoder=words, k=2, epochs=3)


def test_the_papers_recipe_is_as_published():
    recipe = Recipe.named("paper", condition="depression")
    assert (recipe.encoder, recipe.k, recipe.epochs, recipe.batch_size) == (
        "FacebookAI/roberta-base",
        32,
        120,
        128,
    )
    assert Recipe.named("paper", condition="Gambling").k == 16
    assert [rate(recipe, epoch) for epoch in (0, 1.5, 3, 6, 9)] == pytest.approx(
        [1e-5, 5.5e-5, 1e-4, 1e-5, 1e-4]
    )
    assert balanced(np.array([0, 0, 0, 1])) == pytest.approx([2 / 3, 2 / 3, 2 / 3, 2])


def test_the_loss_is_cross_entropy_until_a_label_is_doubted():
    logits, labels = torch.tensor([-20.0, 1.0, 2.0]), torch.tensor([1.0, 0.0, 1.0])
    plain = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    assert torch.allclose(doubting_loss(logits, labels, torch.zeros(3)), plain)
    assert doubting_loss(logits, labels, torch.full((3,), 0.1))[0] == pytest.approx(np.log(10))


def test_a_saved_model_is_half_precision_private_and_has_a_card(model_folder):
    weights = safetensors.torch.load_file(model_folder / "model.safetensors")
    assert {tensor.dtype for tensor in weights.values()} == {torch.float16}
    assert model_folder.stat().st_mode & 0o077 == 0
    assert "not a diagnosis" in (model_folder / "README.md").read_text()
    assert set(Model.load(model_folder).config.thresholds) == {"recent", "ig", "single"}


def test_the_seed_decides_the_model(quick, cpu):
    one, again, other = (
        train(tiny.corpus(), replace(quick, seed=seed), device=cpu, cache=None).fingerprint
        for seed in (0, 0, 1)
    )
    assert one == again != other


@pytest.mark.parametrize("name", ["paper", "default"])
def test_a_stopped_run_resumes_to_the_same_model(name, words, cpu, tmp_path, monkeypatch):
    recipe, save, saved = Recipe.named(name, encoder=words, k=2, epochs=2), Checkpoint.save, []

    def save_then_stop(self, network, optimiser, epochs):
        save(self, network, optimiser, epochs)
        saved.append(epochs)
        if len(saved) == 1:
            raise KeyboardInterrupt

    def run(recipe, out):
        return train(tiny.corpus(), recipe, out=out, device=cpu, cache=None)

    monkeypatch.setattr(Checkpoint, "save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        run(recipe, tmp_path)
    with pytest.raises(SettingError, match="unfinished run"):
        run(replace(recipe, seed=1), tmp_path)
    assert run(recipe, tmp_path).fingerprint == run(recipe, None).fingerprint
    assert saved == [1, 2]
    assert not list(tmp_path.glob("checkpoint*"))


def test_another_model_is_not_overwritten_unasked(quick, cpu, tmp_path):
    def run(recipe, **options):
        return train(tiny.corpus(), recipe, out=tmp_path, device=cpu, cache=None, **options)

    first = run(quick).fingerprint
    with pytest.raises(SettingError, match="--overwrite"):
        run(replace(quick, k=3))
    assert run(quick).fingerprint == first
    run(replace(quick, k=3), overwrite=True)
    assert Model.load(tmp_path).config.k == 3


def test_someones_readme_is_not_overwritten(quick, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(SettingError, match=r"README\.md"):
        train(tiny.corpus(), quick, out=tmp_path, cache=None)


def test_the_split_is_seeded_stratified_and_by_subject():
    corpus = tiny.corpus(subjects=60)
    rest, held = subjects.for_training(corpus, None, seed=3)
    assert (len(held.labels), sum(held.labels.values())) == (12, 4)
    assert rest.posts.keys() == corpus.posts.keys() - held.posts.keys()
    assert held == subjects.for_training(corpus, None, seed=3)[1]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({}, "no labels"),
        ({"u0": 0, "u1": 0}, "0 positive"),
        ({"u0": 1, "u1": 0, "u2": 0}, "at least 2"),
    ],
)
def test_too_few_labels_are_named(quick, labels, message):
    with pytest.raises(InputError, match=message):
        train(Corpus(tiny.corpus().posts, labels), quick, cache=None)


def test_the_default_recipe_learns_that_one_post_is_enough(cpu, tmp_path):
    encoder = str(tiny.save_transformer(tmp_path / "bert"))
    recipe = Recipe.named(encoder=encoder, k=3, epochs=8, adapt=True)
    extra = [Example("worthless", 1), Example("holiday", 0)]
    train(tiny.corpus(), recipe, out=tmp_path / "m", extra=extra, device=cpu, cache=tmp_path / "c")
    [detector] = load_detectors([str(tmp_path / "m")], device=cpu)
    assert detector.selection.name == "screened"
    assert detector.model.encoder.fingerprint != Encoder(encoder, cpu).fingerprint

    calm, ending = " ".join(tiny.CALM_WORDS * 20), " ".join(tiny.RISK_WORDS * 8)
    histories = {
        "calm": [calm, *tiny.CALM_WORDS],
        "late": [*[tiny.CALM] * 20, tiny.RISKY],
        "first": [tiny.RISKY],
        "ending": [f"{calm} {ending}"],
    }
    corpus = Corpus({user: list(map(Post, texts)) for user, texts in histories.items()})
    alerts = {each.user: each.alert_seq for each in replay(corpus, [detector])}
    assert alerts == {"calm": None, "late": 21, "first": 1, "ending": 1}
    unseen = tiny.corpus(seed=7)
    assert evaluate(replay(unseen, [detector]), unseen.labels).f1 == 1


@pytest.mark.parametrize("condition", ["depression", "gambling"])
def test_written_posts_for_training_and_for_testing_are_apart(condition):
    from benchmarks.data import behaviour

    trained = {each.text.lower() for each in written(condition)}
    tested = [
        row["text"].lower() for split in ("valid", "test") for row in behaviour(condition, split)
    ]
    assert len(trained) > 2_000
    assert trained.isdisjoint(tested)
    assert written("insomnia") == []
