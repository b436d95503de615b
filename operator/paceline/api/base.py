"""The base classes of all models. They give fields camelCase names, and use docstrings as descriptions."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Strict
from pydantic.alias_generators import to_camel

from paceline.api import descriptions

RELEASE = "0.2.0"
GROUP = "paceline.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"

Json = dict[str, Any]


def _whole(value: object) -> object:
    """Accept a whole float such as `1e6` as an integer, as kubectl does."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Integer = Annotated[int, Strict(), BeforeValidator(_whole)]
Number = Annotated[float, Strict()]
Flag = Annotated[bool, Strict()]


class Model(BaseModel):
    """The base of everything that users write. An unknown field is an error, since it is usually a typo."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        allow_inf_nan=False,
        defer_build=True,
        extra="forbid",
        serialize_by_alias=True,
        use_attribute_docstrings=descriptions.wanted,
    )

    def dump(self) -> Json:
        return self.model_dump(mode="json", exclude_none=True)


class Stored(Model):
    """The base of everything that Paceline writes.

    Unknown fields are ignored, so that after a rollback the older release can read what the newer one wrote.
    """

    model_config = ConfigDict(extra="ignore", validate_by_name=True)
