"""The base of every model that is filled from a user's file."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from rig.errors import UsageError
from rig.userfiles.words import matching, nearest, quoted, unknown

_PREFIXED_NUMBER = re.compile(r"0x[0-9a-f]+|0b[01]+", re.IGNORECASE)


class StrictModel(BaseModel):
    """A frozen model that refuses unknown keys, but is easy about how things are spelt.

    Keys and choices match in any case, numbers may be quoted or hexadecimal, and a key with no
    value counts as left out.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        respelt: dict[str, object] = {}
        for written, value in data.items():
            key = matching(str(written), fields)
            if key is None:
                raise mistake_at([str(written)], _unknown_key(str(written), value, fields))
            if key in respelt:
                raise mistake_at([str(written)], f"{quoted(key)} is given twice. Keep one.")
            annotation = fields[key].annotation
            if value is not None or NoneType in _alternatives(annotation):
                respelt[key] = _respelt(value, annotation)
        return respelt

    @field_validator("*", mode="wrap")
    @classmethod
    def _place_usage_errors(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        """Lets validators use the parsers of the command line, and still name the key."""
        try:
            return handler(value)
        except UsageError as error:
            raise ValueError(str(error)) from None


class VersionedModel(StrictModel):
    """A whole file. Its field `format` is a Literal of the formats that this release reads."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_later_format(cls, data: Any) -> Any:
        """Refuse a later format by its number, before its new keys can be called mistakes."""
        if isinstance(data, Mapping) and (key := matching("format", map(str, data))):
            newest = max(get_args(cls.model_fields["format"].annotation))
            written = str(data[key]).strip()
            if re.fullmatch(r"\d+(\.\d+)?", written) and float(written) > newest:
                raise mistake_at(
                    [key], f"This rig reads formats up to {newest} only. Upgrade spectrum-rig."
                )
        return data


def mistake_at(key: str | Sequence[str | int], message: str) -> PydanticCustomError:
    """Make the error for a validator to raise, whose message points at the line of `key`.

    A deeper key is `loader.port`, or its steps if the user's own names are among them.
    """
    steps = key.split(".") if isinstance(key, str) else key
    return PydanticCustomError("mistake_at", "{message}", {"steps": steps, "message": message})


def _unknown_key(written: str, value: object, keys: Collection[str]) -> str:
    """Describe an unknown key. YAML reads `{device: hw:1,0}` as having a key `0`."""
    may_be_cut_off = value is None and nearest(written, keys) is None
    hint = " If it is the end of a value that holds a comma, put quotes round the value."
    return unknown("key", written, keys) + (hint if may_be_cut_off else "")


def _alternatives(annotation: Any) -> list[Any]:
    """The plain types that an annotation allows."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _alternatives(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return [kind for member in get_args(annotation) for kind in _alternatives(member)]
    return [annotation]


class Misspelt(str):
    """A word that matches none of its field's choices, which it carries to the error message."""

    choices: tuple[str, ...]


def _respelt(value: object, annotation: Any) -> object:
    """Respell a value as its annotation does. What does not fit is left for pydantic to refuse."""
    kinds = _alternatives(annotation)
    if isinstance(value, str):
        return _meaning(value, kinds)
    for kind in kinds:
        origin, arguments = get_origin(kind), get_args(kind)
        if isinstance(value, dict) and origin in (dict, Mapping):
            keys, items = arguments
            return {_respelt(key, keys): _respelt(item, items) for key, item in value.items()}
        if isinstance(value, list) and origin in (list, tuple, set, frozenset, Sequence):
            fixed = origin is tuple and len(arguments) == len(value) and ... not in arguments
            return [_respelt(item, arguments[i if fixed else 0]) for i, item in enumerate(value)]
    return value


def _meaning(word: str, kinds: list[Any]) -> object:
    if int in kinds and _PREFIXED_NUMBER.fullmatch(word):
        return int(word, 0)
    choices = {_name(choice): choice for kind in kinds for choice in _choices(kind)}
    if not choices:
        return word
    if (match := matching(word, choices)) is not None:
        return choices[match]
    with suppress(ValueError):
        number = float(word)
        for choice in choices.values():
            if choice == number:
                return choice
    misspelt = Misspelt(word)
    misspelt.choices = tuple(choices)
    return misspelt


def _choices(kind: Any) -> Iterable[object]:
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind
    return get_args(kind) if get_origin(kind) is Literal else ()


def _name(choice: object) -> str:
    if not isinstance(choice, Enum) or "__str__" in vars(type(choice)):
        return str(choice)
    return choice.value if isinstance(choice.value, str) else choice.name.lower()
