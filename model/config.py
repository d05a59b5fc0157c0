"""A model folder's `config.json`."""

import json
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from earlyrisk.model.architecture import Architecture
from earlyrisk.model.errors import ModelError
from earlyrisk.model.files import check_format
from earlyrisk.model.names import SHIPPED_NAMES

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"


class ModelConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    encoder: str
    """A hub name, the shipped encoder's name, or `./encoder` for one that the folder holds."""
    encoder_fingerprint: str
    architecture: Architecture
    k: PositiveInt
    thresholds: dict[str, Annotated[float, Field(ge=0, le=1)]]
    rises: dict[str, NonNegativeFloat] = {}
    """For a selection, how far its threshold rises in a long history; see `Threshold`."""
    screen_level: float | None = None
    """The lowest logit with which a post passes the screen, if the model has one."""
    default_selection: str = "recent"
    training: dict[str, Any] = {}
    """How the model was made. Nothing that serves reads it."""

    @model_validator(mode="after")
    def _default_has_a_threshold(self) -> Self:
        if self.default_selection not in self.thresholds:
            raise ValueError("the default selection has no threshold")
        return self

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / CONFIG_FILE
        if not path.is_file():
            raise ModelError(
                f"{folder} is no model: give {' or '.join(SHIPPED_NAMES)}, "
                f"or a folder written by `earlyrisk train`."
            )
        try:
            fields = json.loads(path.read_text("utf-8-sig"))
            version = fields["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{path} is not the config of an earlyrisk model.") from error
        check_format(folder, version, FORMAT_VERSION, ModelError)
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise ModelError(f"{path}: {field}: {first['msg']}.") from error
