import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.passages import Passages
from earlyrisk.model.screen import EXCERPT_CHARS
from earlyrisk.model.training.screening import Screening
from tests import tiny

pieces = st.sampled_from([*tiny.CALM_WORDS, *tiny.RISK_WORDS, ".", "\n", "", "雨" * 90, "x" * 300])
posts = st.lists(pieces, max_size=200).map(" ".join)


@pytest.fixture(scope="module")
def screening():
    return Screening(tiny.corpus(subjects=90), [])


@given(posts)
def test_passages_are_short_and_lose_no_character(post):
    texts = Passages([post]).texts
    assert "".join("".join(texts).split()) == "".join(post.split())
    assert max(map(len, texts)) <= 222


@given(st.lists(posts, min_size=2, max_size=4))
def test_a_glance_does_not_depend_on_its_batch(screening, texts):
    alone = [screening.screen(Passages([text]))[0] for text in texts]
    assert screening.screen(Passages(texts)) == alone


@pytest.mark.parametrize("place", [0, 150, 300])
def test_a_long_posts_excerpt_holds_its_evidence_wherever_it_stands(screening, place):
    sentences = [f"{tiny.CALM} bread music."] * 300
    sentences.insert(place, f"{tiny.RISKY} " * 6)
    [glance] = screening.screen(Passages([" ".join(sentences)]))
    assert tiny.RISKY in glance.excerpt
    assert len(glance.excerpt) <= EXCERPT_CHARS + 10


def test_evidence_is_found_from_subjects_labels_alone(screening):
    found = {text for text, example in screening.examples.items() if example.label}
    assert len(found) > 30
    assert {word for text in found for word in text.split()} == set(tiny.RISK_WORDS)
    calm, risky = screening.screen(Passages([tiny.CALM, tiny.RISKY]))
    assert calm.logit < screening.level < risky.logit


def test_a_script_without_spaces_is_read_by_its_characters():
    random = np.random.default_rng(0)

    def text(letters):
        return "".join(random.choice(list(letters), 12))

    labels = {str(n): n % 2 for n in range(40)}
    histories = {
        user: [Post(text("山川花雨")), Post(text("痛苦绝望" if label else "山川花雨"))]
        for user, label in labels.items()
    }
    screen = Screening(Corpus(histories, labels), []).screen
    [glance] = screen(Passages(["山川花雨" * 600 + "绝望痛苦" * 50]))
    assert glance.logit > 0
    assert "绝望" in glance.excerpt
