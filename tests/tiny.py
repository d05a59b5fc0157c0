"""Tiny real encoders and models, built on the spot. They know only the words below."""

import random
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from earlyrisk.model.corpus import Corpus, Post

CALM_WORDS = ["garden", "football", "coffee", "train", "rain", "music", "bread", "holiday"]
RISK_WORDS = ["hopeless", "empty", "worthless", "crying"]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *CALM_WORDS, *RISK_WORDS]
CALM = "garden coffee rain"
RISKY = "hopeless empty worthless crying"


def tokenizer() -> Tokenizer:
    built = Tokenizer(models.WordLevel({word: n for n, word in enumerate(VOCABULARY)}, "[UNK]"))
    built.normalizer = normalizers.Lowercase()
    built.pre_tokenizer = pre_tokenizers.Whitespace()
    return built


def save_encoder(folder: Path, seed: int = 0) -> Path:
    """A mean of word vectors, so a post's vector does not vary with its batch."""
    weights = torch.randn(len(VOCABULARY), 16, generator=torch.Generator().manual_seed(seed))
    SentenceTransformer(modules=[StaticEmbedding(tokenizer(), weights)], device="cpu").save(
        str(folder), create_model_card=False
    )
    return folder


def corpus(subjects: int = 40, posts: int = 8, *, seed: int = 0, prefix: str = "u") -> Corpus:
    """Every third subject is positive, and writes risk words from their third post on."""
    chance = random.Random(seed)
    labels = {f"{prefix}{n}": int(n % 3 == 0) for n in range(subjects)}

    def text(label: int, seq: int) -> str:
        return " ".join(chance.choices(RISK_WORDS if label and seq >= 3 else CALM_WORDS, k=4))

    histories = {
        user: [Post(text(label, seq)) for seq in range(1, posts + 1)]
        for user, label in labels.items()
    }
    return Corpus(histories, labels)
