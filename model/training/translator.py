"""A local translation model: NLLB, or an instruction-tuned T5. No text leaves the machine."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM

from earlyrisk.model import hub
from earlyrisk.model.device import Device
from earlyrisk.model.errors import ModelError, SettingError
from earlyrisk.model.pacing import passes

DEFAULT_TRANSLATOR = "facebook/nllb-200-distilled-600M"
# By name: the two-letter code, and NLLB's. The first ten are the paper's pivots.
_LANGUAGES = {
    "Bulgarian": ("bg", "bul_Cyrl"),
    "Dutch": ("nl", "nld_Latn"),
    "Gujarati": ("gu", "guj_Gujr"),
    "Hindi": ("hi", "hin_Deva"),
    "Igbo": ("ig", "ibo_Latn"),
    "Japanese": ("ja", "jpn_Jpan"),
    "Maltese": ("mt", "mlt_Latn"),
    "Pashto": ("ps", "pbt_Arab"),
    "Persian": ("fa", "pes_Arab"),
    "Spanish": ("es", "spa_Latn"),
    "German": ("de", "deu_Latn"),
    "French": ("fr", "fra_Latn"),
    "Romanian": ("ro", "ron_Latn"),
}
_T5_PIVOTS = tuple(_LANGUAGES)[10:]
_NLLB_CODES = {"English": "eng_Latn"} | {name: code for name, (_, code) in _LANGUAGES.items()}
# Given several sentences at once, these models tend to drop some.
_SENTENCE = re.compile(r"\S.{0,300}?(?:[.!?](?=\s)|$)|\S.{0,300}(?=\s)|\S.{300}", re.MULTILINE)


class Translator:
    def __init__(self, name: str, device: Device) -> None:
        self._folder, self._device = hub.locate(name, pickled=True), device
        self.fingerprint = hub.fingerprint(self._folder, pickled=True)
        self._family = hub.family(self._folder)
        if self._family not in ("m2m_100", "t5"):
            raise ModelError(f"{name} is no translator known here; give an NLLB or a T5 model.")

    def languages(self, wanted: Sequence[str]) -> list[str]:
        """The names of pivots, given by name or by code."""
        known = _T5_PIVOTS if self._family == "t5" else tuple(_LANGUAGES)
        names = {each.lower(): name for name in known for each in (name, *_LANGUAGES[name])}
        if unknown := [each for each in wanted if each.strip().lower() not in names]:
            raise SettingError(f"Unknown pivot {unknown[0]!r}; use {', '.join(known)}.")
        return list(dict.fromkeys(names[each.strip().lower()] for each in wanted) or known[:10])

    def there_and_back(self, texts: Sequence[str], pivot: str) -> list[str]:
        split = [_SENTENCE.findall(text) for text in texts]
        there = self._translate([each for own in split for each in own], "English", pivot)
        back = iter(self._translate(there, pivot, "English"))
        return [" ".join(islice(back, len(own))).strip() for own in split]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        """Only once the cache lacks something. T5 overflows in fp16."""
        dtype = torch.float32 if self._device.precision == "fp32" else torch.bfloat16
        network, tokenizer = hub.load(
            self._folder, AutoModelForSeq2SeqLM, dtype=dtype, use_safetensors=None
        )
        if self._family != "t5" and not tokenizer.get_vocab().keys() >= {*_NLLB_CODES.values()}:
            raise ModelError(f"{self._folder} lacks NLLB's languages; give an NLLB or a T5 model.")
        return network.to(self._device.place), tokenizer

    @torch.inference_mode()
    def _translate(self, sentences: list[str], source: str, target: str) -> list[str]:
        network, tokenizer = self._loaded
        if self._family == "t5":
            prompt = f"translate {source} to {target}:"
            opening, forced = tokenizer.encode(prompt, add_special_tokens=False), None
        else:
            *opening, forced = tokenizer.convert_tokens_to_ids(
                [_NLLB_CODES[source], _NLLB_CODES[target]]
            )
        rows = [
            [*opening, *tokenizer.encode(each, add_special_tokens=False), tokenizer.eos_token_id]
            for each in sentences
        ]
        made: dict[int, str] = {}
        for group in passes([len(row) for row in rows], 2 * self._device.batch_tokens):
            inputs = tokenizer.pad({"input_ids": [rows[i] for i in group]}, return_tensors="pt")
            ids = network.generate(
                **inputs.to(self._device.place),
                forced_bos_token_id=forced,
                do_sample=False,
                num_beams=1,
                max_new_tokens=2 * (len(rows[group[0]]) - len(opening)) + 8,
            )
            if forced is not None:
                ids = ids[:, 2:]  # The decoder's start, and the language.
            made.update(
                zip(group, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
            )
        return [made[place] for place in range(len(rows))]
