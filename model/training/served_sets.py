"""The default way to train: on the sets that the `screened` selection would hold."""

import math
import zlib
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.network import SetTransformer
from earlyrisk.model.passages import Passages
from earlyrisk.model.screen import Glance
from earlyrisk.model.training.examples import DOUBT, Example, buried
from earlyrisk.model.training.loop import Epoch
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.screening import Screening
from earlyrisk.model.training.subjects import texts_of
from earlyrisk.model.vectors import Vectors, post_vector

# A small corpus is gone through several times an epoch, or it would get too few steps.
_FEWEST_SETS = 1_024
# The screen's part in the gate's logit. It errs on other posts than the encoder does.
_SCREEN_SHARE = 1 / 3
_DULL_POSTS = 5_000


class ServedSets:
    """An epoch's sets are of three kinds, all chosen by the gate, which is fitted here first.

    A subject's history up to a random post; a labelled post alone; and a labelled post among a
    control's. The controls' sets are thus the gate's hardest negatives.
    """

    def __init__(
        self,
        network: SetTransformer,
        recipe: Recipe,
        corpus: Corpus,
        screening: Screening,
        embed: Callable[[Sequence[str]], list[Vectors]],
    ) -> None:
        wanted = _worth_encoding(screening)
        histories = [[own[0], *filter(wanted.__contains__, own[1:])] for own in texts_of(corpus)]
        # A control's post that was left out of the screen's training has no glance yet.
        glances = _glances(screening, [*chain(*histories)]) | screening.glances
        examples = [each for text, each in screening.examples.items() if text in wanted]
        hidden = _hidden(screening, recipe.seed)
        glances |= _glances(screening, [each.text for each in hidden])
        self._k, self._examples = recipe.k, [*examples, *hidden]
        read = [glances[text] for text in chain(*histories, (e.text for e in self._examples))]
        windows = embed([glance.excerpt for glance in read])
        self._posts = np.array(list(map(post_vector, windows, read)))
        self._subject_starts = np.cumsum([0, *map(len, histories)])
        self._labels = np.array([corpus.labels[user] for user in corpus.posts])
        self._risks = _fit_gate(network, self._posts, self._subject_starts[-1], self._examples)

    def __call__(self, random: np.random.Generator) -> Epoch:
        risks = self._risks
        controls = np.flatnonzero(self._labels == 0)

        def history(subject: int, *, cut: bool) -> np.ndarray:
            posts = np.arange(*self._subject_starts[subject : subject + 2])
            if not cut:
                return posts
            # A positive's history is cut no earlier than its strongest evidence.
            shortest = risks[posts].argmax() + 1 if self._labels[subject] else 1
            return posts[: round(np.exp(random.uniform(np.log(shortest), np.log(len(posts)))))]

        drawn: list[tuple[np.ndarray, int, float]] = []
        for _ in range(math.ceil(_FEWEST_SETS / (2 * len(self._labels) + len(self._examples)))):
            for subject, label in enumerate(self._labels):
                drawn += [(history(subject, cut=cut), label, DOUBT[label]) for cut in (False, True)]
            for post, example in enumerate(self._examples, self._subject_starts[-1]):
                posts = np.array([post])
                if random.random() < 0.5:
                    posts = np.append(posts, history(random.choice(controls), cut=True))
                drawn.append((posts, example.label, example.doubt))
        candidates, labels, doubts = zip(*drawn, strict=True)
        kept = [posts[np.argsort(-risks[posts])[: self._k]] for posts in candidates]
        sets = [list(self._posts[posts]) for posts in kept]
        return Epoch(sets, np.array(labels), np.array(doubts))


def _worth_encoding(screening: Screening) -> set[str]:
    """What passes the screen, and enough of the rest for the selections that read every post."""
    step = 1 + len(screening.glances) // _DULL_POSTS
    return {
        text
        for text, glance in screening.glances.items()
        if glance.logit >= screening.level or zlib.adler32(text.encode()) % step == 0
    }


def _glances(screening: Screening, texts: Sequence[str]) -> dict[str, Glance]:
    unseen = [text for text in texts if text not in screening.glances]
    return dict(zip(unseen, screening.screen(Passages(unseen)), strict=True)) if unseen else {}


def _hidden(screening: Screening, seed: int) -> list[Example]:
    """Some of the sure examples, each buried in everyday talk."""
    random, examples = np.random.default_rng(seed), screening.examples.values()
    filler = [each.text for each in examples if not each.label and each.doubt]
    filler = sorted(filler, key=lambda text: screening.glances[text].logit)[: 1 + len(filler) // 2]
    return [
        Example(buried(each.text, filler, int(random.integers(10, 110)), random), each.label)
        for each in [each for each in examples if not each.doubt][::6]
    ]


def _fit_gate(
    network: SetTransformer, posts: Vectors, first: int, examples: Sequence[Example]
) -> np.ndarray:
    """Logistic regression on the posts from `first` on. Returns the risk of every post.

    A deeper gate learns to favour the model-written posts' style.
    """
    assert network.gate is not None
    rows = posts.astype(np.float32)
    centre, spread = rows.mean(axis=0), rows.std(axis=0).clip(min=1e-3)
    scale = float(np.linalg.norm(spread[:-1]))
    # The weights add up to a fixed total, so that a small corpus is not regularised to nothing.
    fitted = LogisticRegression(C=40_000 / len(examples), max_iter=1_000).fit(
        (rows - centre)[first:, :-1] / scale, [each.label for each in examples]
    )
    weights = np.r_[(1 - _SCREEN_SHARE) * fitted.coef_[0] / scale, _SCREEN_SHARE]
    bias = (1 - _SCREEN_SHARE) * fitted.intercept_ + _SCREEN_SHARE * centre[-1]
    parts = (network.centre, network.spread, network.gate.weight, network.gate.bias)
    for part, value in zip(parts, (centre, spread, weights, bias), strict=True):
        part.copy_(torch.from_numpy(value))
    risks: np.ndarray = (rows - centre) @ weights + bias
    return risks
