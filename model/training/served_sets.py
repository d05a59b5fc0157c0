"""The default way to train: on the sets that the `riskiest` selection would hold."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.network import SetTransformer
from earlyrisk.model.training.evidence import Evidence
from earlyrisk.model.training.examples import DOUBT, Example, buried
from earlyrisk.model.training.loop import Epoch
from earlyrisk.model.training.subjects import Subjects

# A small corpus is gone through several times an epoch, or it would get too few steps.
_FEWEST_SETS = 1_024
_MOST_CONTROL_POSTS = 100_000
# What real evidence weighs in the gate's fit, against the controls' posts.
_EVIDENCE_SHARE = 0.15


class ServedSets:
    """An epoch's sets are of three kinds, all chosen by the gate, which is fitted here first.

    A subject's history up to a random post; a labelled post alone; and a labelled post among a
    control's. The controls' sets are thus the gate's hardest negatives.
    """

    def __init__(
        self,
        network: SetTransformer,
        k: int,
        subjects: Subjects,
        examples: Sequence[Example],
        vectors: Sequence[np.ndarray],
    ) -> None:
        self._k = k
        self._labels, self._examples = subjects.labels, examples
        posts = [*(post for own in subjects.posts for post in own), *vectors]
        self._windows = np.concatenate(posts)
        self._post_starts = np.cumsum([0, *map(len, posts)])
        self._subject_starts = np.cumsum([0, *map(len, subjects.posts)])
        self._rows = self._post_starts[:-1]
        for _ in range(2):  # The second fit knows which window of a long post is the telling one.
            self._fit_gate(network)
            self._rows, self._risks = self._riskiest_windows(network)

    def __call__(self, random: np.random.Generator) -> Epoch:
        rows, risks = self._rows, self._risks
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
        return Epoch(
            [list(self._windows[rows[posts]]) for posts in kept], np.array(labels), np.array(doubts)
        )

    def _fit_gate(self, network: SetTransformer) -> None:
        """Logistic regression. A deeper gate learns to favour the model-written posts' style."""
        assert network.gate is not None
        first_example = self._subject_starts[-1]
        controls = np.flatnonzero(np.repeat(self._labels, np.diff(self._subject_starts)) == 0)
        controls = controls[:: 1 + len(controls) // _MOST_CONTROL_POSTS]
        posts = np.r_[controls, first_example + np.arange(len(self._examples))]
        labels = np.r_[0 * controls, [each.label for each in self._examples]]
        real = np.r_[0 * controls, [each.label and each.doubt for each in self._examples]] > 0
        weights = np.where(real, max(1, _EVIDENCE_SHARE * len(controls) / max(1, real.sum())), 1)
        scale = float(network.spread.norm())
        inputs = (self._windows[self._rows[posts]] - network.centre.cpu().numpy()) / scale
        # Weights add up to a fixed total, so that a small corpus is not regularised to nothing.
        fitted = LogisticRegression(max_iter=1_000).fit(
            inputs, labels, weights * 60_000 / weights.sum()
        )
        network.gate.weight.copy_(torch.from_numpy(fitted.coef_ / scale))
        network.gate.bias.copy_(torch.from_numpy(fitted.intercept_))

    @torch.inference_mode()
    def _riskiest_windows(self, network: SetTransformer) -> tuple[np.ndarray, np.ndarray]:
        """For each post, the row of the window that stands for it, and that window's risk."""
        chunks = torch.split(torch.from_numpy(self._windows), 16_384)
        risks = (
            torch.cat([network.risks(chunk.to(network.centre)) for chunk in chunks]).cpu().numpy()
        )
        owners = np.repeat(np.arange(len(self._post_starts) - 1), np.diff(self._post_starts))
        rows = np.lexsort((-risks, owners))[self._post_starts[:-1]]
        return rows, risks[rows]


def labelled_posts(
    corpus: Corpus, written: Sequence[Example], extra: Sequence[Example], seed: int
) -> list[Example]:
    """Those that were given, the corpus's likeliest evidence, and its hardest control posts."""
    random = np.random.default_rng(seed)
    guess = Evidence(corpus, [*written, *extra])
    hardest = [Example(text, 0, DOUBT[0]) for text in guess.controls[: 2 * len(guess.positives)]]
    filler = guess.controls[len(guess.controls) // 2 :]
    hidden = [
        Example(
            buried(each.text, filler, int(random.integers(20, 160)), random), each.label, each.doubt
        )
        for each in written[::4]
    ]
    return [*written, *hidden, *extra, *guess.positives, *hardest]
