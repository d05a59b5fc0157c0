"""Tiny real encoders and models, built on the spot. They know only the words below."""

import json
import random
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertModel, PreTrainedTokenizerFast

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.posts.table import SinglePost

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


def save_transformer(folder: Path, window: int = 32, kind=BertModel) -> Path:
    """A plain one-layer BERT, which reads `window` tokens at a time and is mean-pooled."""
    words = tokenizer()
    words.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="[PAD]", unk_token="[UNK]", model_max_length=window
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "max_position_embeddings": window + 2}
    config = kind.config_class(
        vocab_size=len(VOCABULARY),
        num_hidden_layers=1,
        num_attention_heads=2,
        pad_token_id=0,
        **sizes,
    )
    kind(config).save_pretrained(folder)
    return folder


def write_corpus(corpus: Corpus, path: Path) -> Path:
    rows = [
        json.dumps({"user": user, "text": post.text, "label": corpus.labels[user]})
        for user, posts in corpus.posts.items()
        for post in posts
    ]
    path.write_text("\n".join(rows))
    return path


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


def single_posts(count: int = 60, *, seed: int = 0) -> list[SinglePost]:
    """Every fourth has label 1, and risk words. Ids have 19 digits."""
    chance, posts = random.Random(seed), []
    for n in range(count):
        length = chance.randint(3, 7) + 20 * (n % 3 == 0)
        words = chance.choices(CALM_WORDS if n % 4 else RISK_WORDS, k=length)
        posts.append(SinglePost(str(1234567890123456789 + n), " ".join(words), int(n % 4 == 0)))
    return posts
