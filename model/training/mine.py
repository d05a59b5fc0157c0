"""The paper's automatic data set: from subjects' labels to labelled posts, by attribution."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earlyrisk.model.attribution import attribute
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.model import Model
from earlyrisk.model.progress import progress
from earlyrisk.model.reading import read
from earlyrisk.model.training import subjects

_STEPS = 8


@dataclass(frozen=True)
class MinedPost:
    """Its label is the model's, not a person's."""

    id: str
    user: str
    seq: int
    text: str
    label: int
    attribution: float


def mine(
    corpus: Corpus, model: Model, *, per_user: int = 2, seed: int = 0, cache: Path | None = None
) -> Iterator[MinedPost]:
    """Label 1: a positive subject's most attributed posts. Label 0: anyone's least attributed.

    A history is dealt at random into sets of at most K. A post gets label 1 only if the model
    scores its set above one half and it has a quarter of the subject's largest attribution.
    """
    random, seen = np.random.default_rng(seed), set()
    corpus = subjects.usable(corpus, "mined")
    with progress("Mining", len(corpus.posts)) as advance:
        for user, history in corpus.posts.items():
            posts = {post.content: seq for seq, post in enumerate(history, 1) if post.content}
            texts = list(posts)
            vectors = read(model, texts, cache=cache)
            hands = np.array_split(random.permutation(len(texts)), -(-len(texts) // model.config.k))
            sets = [[vectors[i] for i in hand] for hand in hands]
            shares, telling = np.empty(len(texts)), np.empty(len(texts), bool)
            found = zip(
                hands, attribute(model, sets, steps=_STEPS), model.logits(sets), strict=True
            )
            for hand, attributions, logit in found:
                shares[hand], telling[hand] = attributions, logit > 0
            telling &= shares > max(0, shares.max() / 4)
            order = np.argsort(-shares)
            most = [i for i in order if telling[i]][: per_user * corpus.labels[user]]
            least = [i for i in order[::-1] if not telling[i]][:per_user]
            for label, chosen in ((1, most), (0, least)):
                for i in chosen:
                    if (text := texts[i]) not in seen:
                        seen.add(text)
                        seq = posts[text]
                        yield MinedPost(f"{user}#{seq}", user, seq, text, label, float(shares[i]))
            advance(1)
