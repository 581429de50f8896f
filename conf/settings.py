"""What every class of settings is made of."""

from dataclasses import field
from typing import Annotated, TypeVar, dataclass_transform

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

Class = TypeVar("Class", bound=type)
Share = Annotated[float, Field(ge=0, le=1)]

_STRICT = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def settings(cls: Class) -> Class:
    """A frozen dataclass that checks its values against their annotations when it is built."""
    return dataclass(cls, frozen=True, config=_STRICT)  # pyright: ignore[reportReturnType]
