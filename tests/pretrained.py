"""Tiny stand-ins, built from configs, for the pretrained models of the post classifier."""

from pathlib import Path
from string import ascii_lowercase

import torch
import transformers
from tokenizers import processors

from tests import tiny

NLLB_CODES = [
    "eng_Latn",
    "bul_Cyrl",
    "nld_Latn",
    "guj_Gujr",
    "hin_Deva",
    "ibo_Latn",
    "jpn_Jpan",
    "mlt_Latn",
    "pbt_Arab",
    "pes_Arab",
    "spa_Latn",
    "deu_Latn",
    "fra_Latn",
    "ron_Latn",
]


def save_xlnet(folder: Path) -> Path:
    """Like the real one, it ends a text with its class token and has no safetensors weights."""
    words = tiny.tokenizer()
    words.post_processor = processors.TemplateProcessing(
        "$A [SEP] [CLS]:2", special_tokens=[("[SEP]", 3), ("[CLS]", 2)]
    )
    _save_tokenizer(words, folder)
    torch.manual_seed(0)
    config = transformers.XLNetConfig(
        vocab_size=len(tiny.VOCABULARY), d_model=16, n_layer=1, n_head=2, d_inner=32, pad_token_id=0
    )
    config.save_pretrained(folder)
    state = transformers.XLNetLMHeadModel(config).state_dict()
    name = "transformer.layer.0.ff.layer_1.weight"
    state[name] = state[name].T.contiguous().T  # As a conversion from TensorFlow leaves it.
    torch.save(state, folder / "pytorch_model.bin")
    return folder


def save_gpt2(folder: Path) -> Path:
    """It has no padding token."""
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tiny.tokenizer(), eos_token="[SEP]", unk_token="[UNK]"
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 32}
    config = transformers.GPT2Config(vocab_size=len(tiny.VOCABULARY), **sizes)
    transformers.GPT2Model(config).save_pretrained(folder)
    return folder


def save_bertweet(folder: Path) -> Path:
    """Its tokenizer is written in Python, and gives no offsets."""
    folder.mkdir()
    pieces = [f"{letter}{more}" for letter in ascii_lowercase for more in ("", "@@")]
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces))
    (folder / "bpe.codes").write_text("q q 1\n")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertweetTokenizer"}')
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "max_position_embeddings": 64}
    config = transformers.RobertaConfig(
        vocab_size=len(pieces) + 5, num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    transformers.RobertaModel(config).save_pretrained(folder)
    return folder


def save_translator(folder: Path, family: str) -> Path:
    words = tiny.tokenizer()
    words.add_special_tokens(NLLB_CODES)
    _save_tokenizer(words, folder)
    torch.manual_seed(0)
    shared = {"vocab_size": words.get_vocab_size(), "d_model": 16, "pad_token_id": 0}
    shared |= {"eos_token_id": 3, "decoder_start_token_id": 3}
    if family == "t5":
        config = transformers.T5Config(d_kv=8, d_ff=16, num_layers=1, num_heads=2, **shared)
    else:
        sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
        halves = {
            f"{half}_{name}": sizes[name] for half in ("encoder", "decoder") for name in sizes
        }
        config = transformers.M2M100Config(**halves, **shared)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    return folder


def _save_tokenizer(words, folder: Path) -> None:
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="[PAD]", unk_token="[UNK]", eos_token="[SEP]"
    ).save_pretrained(folder)
