"""Posts cut into passages, and the words and word pairs that each holds."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import HashingVectorizer

# The cutting and the hashing are part of the model format: a screen's weights depend on both.
FEATURES = 2**19
_LONGEST = 220
_PASSAGE = re.compile(
    rf"""\S (?: .{{0,{_LONGEST}}} \Z              # all that is left,
             | .{{60,{_LONGEST}}} (?: [.!?](?=\s) | [。！？\n] )  # or whole sentences,
             | .{{60,{_LONGEST}}} (?=\s)           # or whole words
             | .{{{_LONGEST}}} )""",  # noqa: RUF001
    re.DOTALL | re.VERBOSE,
)
# In the scripts that are written without spaces, each character stands for a word.
_WORD = r"[^\W\u0e00-\u0eff\u2e80-\u9fff]+|\w"
_HASHING = HashingVectorizer(
    token_pattern=_WORD,
    ngram_range=(1, 2),
    n_features=FEATURES,
    binary=True,
    norm=None,
    alternate_sign=False,
    dtype=np.float32,
)


class Passages:
    """Of one or more posts. Each passage is a sentence or a few, of about thirty words."""

    def __init__(self, posts: Sequence[str]) -> None:
        split = [_PASSAGE.findall(post) or [""] for post in posts]
        self.posts = posts
        self.texts: list[str] = [passage for own in split for passage in own]
        self.starts = np.cumsum([0, *map(len, split)])
        """Where each post's passages start, and where the last post's end."""
        self.features = csr_array(_HASHING.transform(self.texts))  # (passages, FEATURES)

    @cached_property
    def post_features(self) -> csr_array:
        """(posts, FEATURES): whatever any of a post's passages holds."""
        own = self.features
        parts = (own.data.copy(), own.indices.copy(), own.indptr[self.starts])
        merged = csr_array(parts, shape=(len(self.posts), FEATURES))
        merged.sum_duplicates()
        merged.data[:] = 1
        return merged

    def of(self, post: int) -> slice:
        return slice(self.starts[post], self.starts[post + 1])
