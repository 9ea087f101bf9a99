"""The base of every block of settings in params.yaml."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

from transferlab.errors import unknown


class Settings(BaseModel):
    """Strict about types and keys: a typing slip must not silently select a default."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:
            return {}
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                context = {"key": key, "problem": unknown("key", key, cls.model_fields)}
                raise PydanticCustomError("unknown_key", "{problem}", context)
        return given
