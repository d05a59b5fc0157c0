"""A classifier's folder: a Hugging Face model whose config has one more key, `earlyrisk`."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, PositiveInt
from transformers import AutoModelForSequenceClassification

from earlyrisk.model import hub
from earlyrisk.model.config import CONFIG_FILE
from earlyrisk.model.errors import ModelError
from earlyrisk.model.files import check_format, private_folder
from earlyrisk.model.posts.cleaning import clean
from earlyrisk.model.training.card import CARD_FILE, render

FORMAT_VERSION = 1
_CARD = Path(__file__).with_name("card.md.jinja")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    clean: bool
    max_chars: PositiveInt | None
    start: str
    """A fingerprint of the weights that fine-tuning began from."""
    training: dict[str, Any] = {}
    """How the model was made. Nothing that serves reads it."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            fields = json.loads((folder / CONFIG_FILE).read_text("utf-8-sig"))["earlyrisk"]
            check_format(folder, fields["format_version"], FORMAT_VERSION, ModelError)
            return cls.model_validate(fields)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(
                f"{folder} is no post classifier: give a folder from `earlyrisk posts train`."
            ) from error

    def prepared(self, text: str) -> str:
        """What the network reads of a post, in training and in serving alike."""
        return (clean(text) if self.clean else text.strip())[: self.max_chars]


def load(folder: Path, **options: Any) -> tuple[Any, Any]:
    """A sequence classifier in fp32, and its tokenizer."""
    network, tokenizer = hub.load(folder, AutoModelForSequenceClassification, **options)
    if (
        network.config.model_type == "xlnet"
    ):  # It classifies from the last token, a segment of its own.
        tokenizer.padding_side = "left"
        tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    if tokenizer.pad_token is None:  # As in GPT-2, which finds its last token by the padding.
        tokenizer.pad_token = tokenizer.eos_token
    network.config.pad_token_id = tokenizer.pad_token_id
    return network, tokenizer


def save(network: Any, tokenizer: Any, settings: Settings, folder: Path) -> None:
    """The config is put in place last, so a folder that has one is whole."""
    network.config.earlyrisk = settings.model_dump(mode="json")
    with TemporaryDirectory(dir=private_folder(folder), prefix=".draft-") as name:
        draft = Path(name)
        network.save_pretrained(draft)
        tokenizer.init_kwargs["model_input_names"] = tokenizer.model_input_names
        tokenizer.save_pretrained(draft)
        card = render(_CARD, settings=settings, **settings.training)
        (draft / CARD_FILE).write_text(card, "utf-8")
        (folder / CONFIG_FILE).unlink(missing_ok=True)
        for path in sorted(draft.iterdir(), key=lambda path: path.name == CONFIG_FILE):
            path.chmod(0o600)
            path.replace(folder / path.name)
