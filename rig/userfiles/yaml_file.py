"""Fills a model from a YAML file, or says where the first mistake is and how to mend it."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rig.errors import UsageError
from rig.userfiles.files import read_text
from rig.userfiles.model import Misspelt
from rig.userfiles.words import advice, quoted
from rig.userfiles.yaml_tree import YamlTree

LIMIT_BYTES = 256 * 1024

_M = TypeVar("_M", bound=BaseModel)

_MAPPING = "keys and values, as in `key: value`"
_LIST = "a list, as in `[one, two]`"
_WANTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": _MAPPING,
    "finite_number": "a number",
    "float_parsing": "a number",
    "float_type": "a number",
    "frozen_set_type": _LIST,
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "{ge:g} or more",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "less_than": "less than {lt:g}",
    "less_than_equal": "{le:g} or less",
    "is_instance_of": _LIST,
    "list_type": _LIST,
    "sequence_str": _LIST,
    "model_type": _MAPPING,
    "path_type": "a path",
    "string_type": "text (in quotes, if it starts with a bracket or holds a colon)",
    "tuple_type": _LIST,
}


def read_yaml(path: Path, model: type[_M], limit_bytes: int = LIMIT_BYTES) -> _M:
    return parse_yaml(read_text(path, limit_bytes), model, str(path))


def line_of(text: str, keys: Sequence[str | int]) -> int:
    """The line of some YAML that the keys lead to, for a mistake that its model cannot see."""
    return YamlTree(text, "").locate(keys)[0]


def parse_yaml(
    text: str, model: type[_M], source: str, checked_for_cuts: Collection[str] = ()
) -> _M:
    """Fill a model from YAML text, which `source` names in messages.

    A value below any key in `checked_for_cuts` is refused if YAML would drop a part of it.
    """
    tree = YamlTree(text, source)
    tree.refuse_cut_values(checked_for_cuts)
    try:
        return model.model_validate({} if tree.value is None else tree.value)
    except ValidationError as failure:
        raise UsageError(f"{source}:{_explain(failure.errors()[0], tree)}") from None
    except UsageError as error:
        raise UsageError(f"{source}: {error}") from None


def from_arguments(model: type[_M], arguments: Mapping[str, object]) -> _M:
    """Fill a model from a call's arguments, with the same checks and messages as a file."""
    try:
        return model.model_validate(arguments)
    except ValidationError as failure:
        error = failure.errors()[0]
        name = f"{error['loc'][0]}: " if error["loc"] else ""
        raise UsageError(name + _message(error)) from None


def _explain(error: ErrorDetails, tree: YamlTree) -> str:
    path = error["loc"]
    if error["type"] == "mistake_at":
        path = (*path, *error["ctx"]["steps"])
    line, steps = tree.locate(path)
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
    if not key.isprintable():
        key = quoted(key)
    return f"{line}: {key}: {_message(error)}" if key else f"{line}: {_message(error)}"


def _message(error: ErrorDetails) -> str:
    kind, context, given = error["type"], error.get("ctx", {}), error["input"]
    if kind == "missing":
        last = error["loc"][-1]
        return "The list is too short." if isinstance(last, int) else f"Add the key `{last}`."
    if kind in ("literal_error", "enum"):
        if isinstance(given, Misspelt):
            return f"It cannot be {quoted(given)}. {advice(given, given.choices)}"
        return f"It must be {context['expected']}, not {_described(given)}."
    if kind in _WANTED:
        return f"It must be {_WANTED[kind].format(**context)}, not {_described(given)}."
    message = str(context["error"]) if kind == "value_error" else error["msg"]
    return message if message.endswith((".", "?")) else f"{message}."


def _described(value: object) -> str:
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list):
        return "a list"
    return "empty" if value is None else quoted(value)
