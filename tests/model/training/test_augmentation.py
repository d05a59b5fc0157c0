from collections import Counter

import pytest

from earlyrisk.model.api import Augmentation, Recipe, augment, train
from earlyrisk.model.errors import InputError, SettingError
from earlyrisk.model.posts import holdout
from earlyrisk.model.training import train as training
from earlyrisk.model.training.augmentation import is_sound
from earlyrisk.model.training.translator import Translator
from tests import pretrained, tiny

SOURCE = "I feel very sick today, hope that's not the flu."


@pytest.mark.parametrize(
    ("paraphrase", "sound"),
    [
        ("I feel very bad today, I hope it is not flu.", True),
        ("", False),
        ("i feel very sick today hope that’s not the flu", False),  # noqa: RUF001
        ("I feel sick.", False),
        ("I feel sick, I feel sick, I feel sick, I feel sick.", False),
        ("Ich fühle mich heute sehr krank, hoffentlich keine Grippe.", False),
    ],
)
def test_empty_identical_and_degenerate_paraphrases_are_dropped(paraphrase, sound):
    assert is_sound(paraphrase, SOURCE) == sound


@pytest.mark.parametrize("family", ["nllb", "t5"])
def test_each_sentence_goes_there_and_back(family, tmp_path, cpu, monkeypatch):
    translator = Translator(str(pretrained.save_translator(tmp_path, family)), cpu)
    (network, tokenizer), calls = translator._loaded, []
    generate = network.generate
    monkeypatch.setattr(network, "generate", lambda **kw: calls.append(kw) or generate(**kw))
    assert len(translator.there_and_back(["rain. coffee!", "", "bread"], "German")) == 3
    assert [len(call["input_ids"]) for call in calls] == [3, 3]
    if family == "t5":
        assert translator.languages([]) == ["German", "French", "Romanian"]
    else:
        pivots = translator.languages([])
        assert (len(pivots), pivots[0], pivots[-1]) == (10, "Bulgarian", "Spanish")
        codes = [(call["input_ids"][0, 0], call["forced_bos_token_id"]) for call in calls]
        assert list(map(tokenizer.convert_ids_to_tokens, codes)) == [
            ["eng_Latn", "deu_Latn"],
            ["deu_Latn", "eng_Latn"],
        ]
    assert translator.languages(["DE", "french"]) == ["German", "French"]
    with pytest.raises(SettingError, match="Klingon"):
        translator.languages(["Klingon"])


def test_the_minority_gets_k_paraphrases_from_a_cached_pool(mock_translator, cpu, tmp_path):
    (folder, asked), posts = mock_translator, tiny.single_posts()

    def run(k):
        return augment(posts, Augmentation(k, folder).paraphraser(cpu, tmp_path / "cache", seed=0))

    first = run(2)
    assert first[:60] == posts
    assert Counter(each.paraphrase_of for each in first[60:]) == {p.id: 2 for p in posts if p.label}
    assert {each.label for each in first[60:]} == {1}
    assert len({each.text.split()[-1] for each in first[60:]}) > 5
    assert len(asked) < 40  # Of a pool of 150.
    asked.clear()
    assert run(2) == first
    assert set(run(1)) < set(first)
    assert not asked
    with pytest.raises(SettingError, match="10 pivots"):
        run(11)
    with pytest.raises(InputError, match="already have paraphrases"):
        augment(first, list)


def test_a_paraphrase_stays_in_its_sources_fold_and_never_reaches_validation(mock_translator, cpu):
    posts = augment(
        tiny.single_posts(), Augmentation(2, mock_translator[0]).paraphraser(cpu, None, 0)
    )
    for given in (None, posts[:8] + posts[-4:]):
        kept, valid = holdout.for_training(posts, given, seed=0)
        assert not any(post.paraphrase_of for post in valid)
        assert {post.id for post in valid}.isdisjoint(
            post.paraphrase_of or post.id for post in kept
        )
    moved, _ = holdout.for_training(posts[8:], posts[:8], seed=0)  # Split after augmenting.
    assert {post.paraphrase_of for post in moved}.isdisjoint(post.id for post in posts[:8])
    folds = holdout.folds(posts, 5, seed=0)
    for fold in folds:
        sources = {post.id: 2 for post in fold if post.label and not post.paraphrase_of}
        assert len(sources) == 12
        assert Counter(post.paraphrase_of for post in fold if post.paraphrase_of) == sources
    assert set(Counter(post for fold in folds for post in fold).values()) == {4}


@pytest.mark.parametrize("name", ["paper", "default"])
def test_subjects_are_augmented_and_merged_too(name, mock_translator, cpu, tmp_path, monkeypatch):
    (folder, asked), seen, epochs = mock_translator, [], training.epochs
    monkeypatch.setattr(training, "epochs", lambda part, *a: seen.append(part) or epochs(part, *a))
    settings = {"encoder": str(tiny.save_encoder(tmp_path / "words")), "epochs": 4}
    recipe = Recipe.named(
        name, augmentation=Augmentation(1, folder), merge=2, k=8, batch_size=16, **settings
    )
    corpus, valid = tiny.corpus(), tiny.corpus(seed=3, prefix="v")
    model = train(corpus, recipe, valid=valid, device=cpu, cache=None, every_selection=False)
    assert {word for text, _ in asked for word in text.split()} == set(tiny.RISK_WORDS)
    assert len(seen) == 2
    for part in seen:
        copies = {user.split()[0] for user in part.posts.keys() - corpus.posts.keys()}
        assert copies == {user for user in corpus.posts if part.labels.get(user)}
    assert model.config.training["validation"][model.config.default_selection]["f1"] > 0.9
