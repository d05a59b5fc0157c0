"""Reading corpora and labels."""

from earlyrisk.model.corpus.reading import read_corpus, read_labels
from earlyrisk.model.corpus.types import Corpus, Post

__all__ = ["Corpus", "Post", "read_corpus", "read_labels"]
