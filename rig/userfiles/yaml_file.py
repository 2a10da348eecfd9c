"""Fills a model from a YAML file, or says where the first mistake is and what would do.

Every scalar is parsed as a string, for the model to convert. That avoids YAML's own guesses, by
which `no` is false, `010` is eight and `1:30` is ninety.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rig.errors import UsageError
from rig.userfiles.files import read_text
from rig.userfiles.model import Misspelt
from rig.userfiles.words import advice, matching, quoted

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


def parse_yaml(text: str, model: type[_M], source: str) -> _M:
    """Fill a model from YAML text, which `source` names in messages."""
    tree = YamlTree(text, source)
    try:
        return model.model_validate({} if tree.value is None else tree.value)
    except ValidationError as failure:
        raise UsageError(f"{source}:{_explain(failure.errors()[0], tree)}") from None
    except UsageError as error:
        raise UsageError(f"{source}: {error}") from None


def from_arguments(model: type[_M], arguments: Mapping[str, object]) -> _M:
    """Fill a model from a call's arguments, with a file's checks and its words for a mistake."""
    try:
        return model.model_validate(arguments)
    except ValidationError as failure:
        error = failure.errors()[0]
        name = f"{error['loc'][0]}: " if error["loc"] else ""
        raise UsageError(name + _message(error)) from None


def _explain(error: ErrorDetails, tree: "YamlTree") -> str:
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


MOST_VALUES = 50_000
"""Counted with aliases expanded, since a few lines of them can stand for millions of values.

A long file may have one for every four of its characters.
"""
MOST_DEPTH = 32

_NULLS = {"", "~", "null", "Null", "NULL"}
_MERGE = "<<"
_SPACING = re.compile(r"(?:^|(?<=[:,-]))[ \t\xa0]+", re.MULTILINE)
"""Text pasted from a web page is often laid out with no-break spaces."""
_HARMLESS_TABS = re.compile(r"^(?:[ \t]++(?=[#,\]}])| *+(?:-[ \t]++)++)", re.MULTILINE)
"""Tabs before a comment or a list's end, or after a dash. YAML allows them; libyaml does not."""
_NO_VALUE = re.compile(r"([{,]\s*+[\w-]++:)(?=[,}])")
"""A key with no value, as in `{relay:}`, where libyaml needs a space after the colon."""


class YamlTree:
    """A YAML text's `value`, with the line on which each part of it stands."""

    def __init__(self, text: str, source: str) -> None:
        self._source = source
        self._most_values = self._values_left = max(MOST_VALUES, len(text) // 4)
        self._root = self._compose(text)
        self.value = None if self._root is None else self._build(self._root, depth=0)

    def locate(self, path: Sequence[str | int]) -> tuple[int, list[str | int]]:
        """The line that `path` leads to, and those of its steps that are in the file."""
        node, line, steps = self._root, 1, []
        for step in path:
            if found := _child(node, step):
                marked, node = found
                line = marked.start_mark.line + 1
                steps.append(step)
        return line, steps

    def _compose(self, text: str) -> yaml.Node | None:
        text = _SPACING.sub(lambda spaces: spaces[0].replace("\xa0", " "), text)
        text = _HARMLESS_TABS.sub(lambda spaces: spaces[0].replace("\t", " "), text)
        text = _NO_VALUE.sub(r"\1 ", text)
        text = "".join(line.rstrip(" \t") + "\n" for line in text.split("\n"))
        try:
            self._check_events(yaml.parse(text, yaml.CBaseLoader))
            documents = [n for n in yaml.compose_all(text, yaml.CBaseLoader) if n.value != ""]
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text) from None
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position) + 1
            raise UsageError(f"{self._source}:{line}: Remove the control character.") from None
        if len(documents) > 1:
            raise self._mistake(documents[1], "A second document starts here. Remove the `---`.")
        return documents[0] if documents else None

    def _check_events(self, events: Iterable[yaml.Event]) -> None:
        """Refuse a NUL, which no name or path may hold, and nesting that would overflow libyaml."""
        depth = 0
        for event in events:
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MOST_DEPTH + 1:
                raise UsageError(f"{self._source}: It is nested over {MOST_DEPTH} deep.")
            if isinstance(event, yaml.ScalarEvent) and "\0" in event.value and event.start_mark:
                line = event.start_mark.line + 1
                raise UsageError(f"{self._source}:{line}: Remove the NUL character.")

    def _syntax_error(self, error: yaml.MarkedYAMLError, text: str) -> UsageError:
        # An unclosed quote or bracket is noticed far from where it opened.
        unclosed = any(word in (error.context or "") for word in ("quoted", "flow", "simple key"))
        mark = (error.context_mark if unclosed else None) or error.problem_mark
        line = mark.line if mark else 0
        if any(each.lstrip(" ").startswith("\t") for each in text.split("\n")[line : line + 1]):
            message = "This line is indented with a tab. YAML needs spaces."
        elif "depth" in (error.problem or ""):
            message = f"This is nested over {MOST_DEPTH} deep."
        elif re.search("escape|hexdecimal", error.problem or ""):  # libyaml's spelling
            message = "A backslash is special between double quotes. Use single quotes."
        else:
            message = (
                f"This is not YAML ({error.problem}). "
                "Check the indentation, the space after each colon, and quotes and brackets."
            )
        return UsageError(f"{self._source}:{line + 1}: {message}")

    def _build(self, node: yaml.Node, depth: int) -> object:
        self._values_left -= 1
        if self._values_left < 0:
            raise UsageError(f"{self._source}: It expands to over {self._most_values:,} values.")
        if depth > MOST_DEPTH:
            raise self._mistake(node, f"This is nested over {MOST_DEPTH} deep, or holds itself.")
        if isinstance(node, yaml.MappingNode):
            return self._build_mapping(node, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, depth + 1) for item in node.value]
        plain = isinstance(node, yaml.ScalarNode) and not node.style
        return None if plain and node.value in _NULLS else node.value

    def _build_mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, object]:
        own: dict[str, object] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._mistake(key, "A key must be a word. Put quotes round it.")
            if key.value in own:
                raise self._mistake(key, f"{quoted(key.value)} is given twice. Keep one.")
            own[key.value] = self._build(value, depth)
        bases = own.pop(_MERGE, [])
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise self._mistake(node, f"`{_MERGE}` must name a mapping, as in `<<: *base`.")
            own = base | own
        return own

    def _mistake(self, node: yaml.Node, message: str) -> UsageError:
        return UsageError(f"{self._source}:{node.start_mark.line + 1}: {message}")


def _child(node: yaml.Node | None, step: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    """The node that marks a child's place, and the child."""
    if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
        return node.value[step], node.value[step]
    if isinstance(node, yaml.MappingNode):
        pairs = {key.value: (key, value) for key, value in node.value}
        match = matching(str(step), pairs)
        return None if match is None else pairs[match]
    return None
