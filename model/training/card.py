"""A model's card: what it is for, what it was trained on, and how it did."""

from pathlib import Path

import jinja2

from earlyrisk.model.config import ModelConfig
from earlyrisk.model.files import replacing
from earlyrisk.model.policy import RISE_AFTER

CARD_FILE = "README.md"
_TEMPLATE = Path(__file__).with_name("card.md.jinja")


def write_card(config: ModelConfig, folder: Path, **sections: str) -> None:
    """`sections` may fill in `sources`, `figures` and `limits`, which training cannot know."""
    text = render(_TEMPLATE, config=config, rise_after=RISE_AFTER, **config.training, **sections)
    with replacing(folder / CARD_FILE) as file:
        file.write(text.encode())


def render(template: Path, **values: object) -> str:
    made = jinja2.Template(
        template.read_text("utf-8"), trim_blocks=True, keep_trailing_newline=True
    )
    text: str = made.render(**values)
    return text
