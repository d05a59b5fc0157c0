"""Augmenting subjects: copies of the positive ones, with their evidence in other words."""

from collections.abc import Container

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.training.augmentation import Paraphrase


class Copies:
    def __init__(self, corpus: Corpus, evidence: Container[str], paraphrase: Paraphrase) -> None:
        positives = [user for user in corpus.posts if corpus.labels[user]]
        posts = (post.content for user in positives for post in corpus.posts[user])
        texts = [text for text in dict.fromkeys(posts) if text in evidence]
        self._paraphrases = dict(zip(texts, paraphrase(texts), strict=True))
        self.sources = {made: text for text, own in self._paraphrases.items() for made in own}

    def added_to(self, corpus: Corpus) -> Corpus:
        """Only its own subjects are copied, so a copy never leaves its source's fold."""
        copies = {}
        for user in (user for user in corpus.posts if corpus.labels[user]):
            pools = [self._paraphrases.get(post.content, []) for post in corpus.posts[user]]
            for n in range(max(map(len, pools))):
                # No real name is this long.
                copies[f"{user:<256}~{n}"] = [
                    Post(pool[n]) if n < len(pool) else post
                    for post, pool in zip(corpus.posts[user], pools, strict=True)
                ]
        return Corpus(corpus.posts | copies, corpus.labels | dict.fromkeys(copies, 1))
