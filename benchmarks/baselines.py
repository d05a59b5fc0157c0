"""The three baselines. Each gives every subject's score after each of their posts."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from torch import nn

from benchmarks.data import MINILM
from earlyrisk.model.cache import DEFAULT_CACHE
from earlyrisk.model.config import CONFIG_FILE
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.model import Model
from earlyrisk.model.network import pad, soft_maximum
from earlyrisk.model.training.loop import balanced
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.subjects import Subjects, texts_of
from earlyrisk.model.training.thresholds import replayed
from earlyrisk.model.training.train import train

Scorer = Callable[[Corpus], list[list[float]]]
MODELS = DEFAULT_CACHE.parent / "benchmarks"


def tfidf(corpus: Corpus) -> Scorer:
    """Logistic regression on all that a subject has written so far."""
    words, weighting = CountVectorizer(min_df=2), TfidfTransformer(sublinear_tf=True)
    documents = weighting.fit_transform(words.fit_transform(map(" ".join, texts_of(corpus))))
    labels = [corpus.labels[user] for user in corpus.posts]
    model = LogisticRegression(C=10, class_weight="balanced").fit(documents, labels)

    def scores(texts: list[str]) -> list[float]:
        so_far = sparse.csr_array(np.tri(len(texts))) @ words.transform(texts)
        return list(model.predict_proba(weighting.transform(so_far))[:, 1])

    return lambda corpus: [scores(texts) for texts in texts_of(corpus)]


def paper(corpus: Corpus, valid: Corpus, condition: str, folder: Path) -> Scorer:
    """The paper's Run 0 on MiniLM, for 30 epochs. The model is kept in `folder`."""
    recipe = Recipe.named("paper", condition=condition, encoder=MINILM, epochs=30)
    kept = (folder / CONFIG_FILE).exists()
    model = Model.load(folder) if kept else train(corpus, recipe, valid=valid, out=folder)
    return lambda corpus: replayed(model, "recent", corpus, DEFAULT_CACHE)


def soft_maximum_network(corpus: Corpus) -> Scorer:
    """A small network scores each post, and a subject's logit is the soft maximum so far."""
    encoder = Encoder(MINILM)

    def vectors(corpus: Corpus) -> tuple[torch.Tensor, torch.Tensor]:
        subjects = Subjects.embedded(corpus, encoder, DEFAULT_CACHE)
        posts, mask = pad(subjects.posts, torch.device("cpu"))
        return posts * encoder.dimension**0.5, mask

    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Dropout(0.2), nn.Linear(encoder.dimension, 64), nn.ReLU(), nn.Linear(64, 1)
    )
    optimiser = torch.optim.AdamW(network.parameters(), 1e-3, weight_decay=0.1)
    posts, mask = vectors(corpus)
    labels = np.array([corpus.labels[user] for user in corpus.posts])
    truth, weights = posts.new_tensor(labels), posts.new_tensor(balanced(labels))
    for _ in range(8):
        for batch in torch.split(torch.randperm(len(posts)), 32):
            logits = soft_maximum(network(posts[batch])[..., 0], mask[batch]) - 3
            loss = nn.functional.binary_cross_entropy_with_logits(
                logits, truth[batch], weights[batch]
            )
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
    network.eval().requires_grad_(False)

    def scores(corpus: Corpus) -> list[list[float]]:
        posts, mask = vectors(corpus)
        so_far = (network(posts)[..., 0].double().logcumsumexp(1) - 3).sigmoid()
        return [own[present].tolist() for own, present in zip(so_far, mask, strict=True)]

    return scores
