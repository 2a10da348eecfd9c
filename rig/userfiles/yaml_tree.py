"""Parses YAML into strings, lists and dicts, and remembers the line of each.

Every scalar stays a string, for a model to convert. That avoids YAML's own guesses, by which `no`
is false, `010` is eight and `1:30` is ninety.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import yaml

from rig.errors import UsageError
from rig.userfiles.words import folded, matching, quoted

MOST_VALUES = 50_000
"""Counted with aliases expanded, since a few lines of them can stand for millions of values.

A long file may have one for every four of its characters.
"""
MOST_DEPTH = 32

_NULLS = {"", "~", "null", "Null", "NULL"}
_MERGE = "<<"
_HARMLESS_TABS = re.compile(r"^(?:[ \t]++(?=[#,\]}])| *+(?:-[ \t]++)++)", re.MULTILINE)
"""Tabs before a comment or a list's end, or after a dash. YAML allows them; libyaml does not."""
_NO_VALUE = re.compile(r""""[^"\n]*+"|'[^'\n]*+'|([{,]\s*+[\w-]++:)(?=[,}])""")
"""A key with no value, as in `{relay:}`, where libyaml needs a space after the colon.

Quoted text matches too, with no group, so that it is passed over.
"""
_TAG_OR_ANCHOR = re.compile(r"!(?!!(?:str|int|float|bool|null)\s)|&([\w-]+)")
_NUMBER_SIGN = re.compile(r"[ \t]+#(?:[0-9]|[A-F][0-9A-F]+\b)")
"""A `#` that begins a number, as in `PRINT #0` or `PC #C000`. To YAML it begins a comment."""
_HASH_WORD = re.compile(r"[ \t]+#\w")
_ITEM_ON_NEW_LINE = re.compile(r"\n\s*+-\s")
_NUMBER = re.compile(r"[0-9.]+")
_BAD_PLAIN_VALUE = re.compile(
    "mapping values are not allowed|cannot start any token|undefined alias|alphabetic or numeric"
)
"""What libyaml says of values such as `SCORE: 00`, `@HOME` and `*** GAME OVER ***`."""


class YamlTree:
    """A YAML text's `value`, with the line on which each part of it stands."""

    def __init__(self, text: str, source: str) -> None:
        self._source = source
        self._most_values = self._values_left = max(MOST_VALUES, len(text) // 4)
        self._text = _tidied(text)
        self._root = self._compose(self._text)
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

    def refuse_cut_values(self, keys: Collection[str]) -> None:
        """Raise UsageError for a value, anywhere below one of these keys, that lost a part.

        YAML reads `LEVEL #1` as `LEVEL`, `#FF` and `NULL` as nothing, and `!!! WIN` as `WIN`.
        """
        for node in _scalars_under(keys, self._root):
            if self._is_cut(node):
                written = self._text[node.start_mark.index :].partition("\n")[0].strip()
                raise self._mistake(
                    node,
                    f"YAML would drop a part of {quoted(written)}. Put quotes round the value, "
                    "or a space after a `#` that begins a comment.",
                )

    def _is_cut(self, node: yaml.ScalarNode) -> bool:
        if node.style:
            return False
        if prefix := _TAG_OR_ANCHOR.match(self._text, node.start_mark.index):
            is_a_used_anchor = prefix[1] is not None and f"*{prefix[1]}" in self._text
            return not is_a_used_anchor
        if node.value == "NULL":
            return True  # In capitals it is likelier to be a text than a value that is left out.
        if _NUMBER.fullmatch(node.value):
            return False  # In `timeout_s: 5 #10`, the comment is an earlier value.
        lost = _NUMBER_SIGN if node.value else _HASH_WORD
        return bool(lost.match(self._text, node.end_mark.index))

    def _compose(self, text: str) -> yaml.Node | None:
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
        written, problem = "".join(text.split("\n")[line : line + 1]), error.problem or ""
        if written.lstrip(" ").startswith("\t"):
            message = "This line is indented with a tab. YAML needs spaces."
        elif written.startswith("```"):
            message = "This line is Markdown, not YAML. Remove it, and the one that closes it."
        elif "depth" in problem:
            message = f"This is nested over {MOST_DEPTH} deep."
        elif re.search("escape|hexdecimal", problem):  # libyaml's spelling
            message = "A backslash is special between double quotes. Use single quotes."
        elif _BAD_PLAIN_VALUE.search(problem):
            message = (
                f"This is not YAML ({problem}). Check the indentation, and put quotes round a "
                "value that begins with punctuation or holds a colon."
            )
        else:
            message = (
                f"This is not YAML ({problem}). "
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
        if plain and _ITEM_ON_NEW_LINE.search(self._written(node)):
            raise self._mistake(
                node,
                f"YAML would join several lines into the one value {quoted(node.value)}. Indent "
                "each `-` as far as the others of its list, or put quotes round the value.",
            )
        return None if plain and node.value in _NULLS else node.value

    def _written(self, node: yaml.Node) -> str:
        return self._text[node.start_mark.index : node.end_mark.index]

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


def _tidied(text: str) -> str:
    """Mend the spacing that people mean nothing by, but that libyaml would refuse or misread."""
    text = text.replace("\xa0", " ")  # Text pasted from a web page often has no-break spaces.
    text = _HARMLESS_TABS.sub(lambda spaces: spaces[0].replace("\t", " "), text)
    text = _NO_VALUE.sub(lambda found: f"{found[1]} " if found[1] else found[0], text)
    return "".join(line.rstrip(" \t") + "\n" for line in text.split("\n"))


def _scalars_under(
    keys: Collection[str], node: yaml.Node | None, is_under: bool = False
) -> Iterator[yaml.ScalarNode]:
    """The values, at any depth, below any of these keys."""
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from _scalars_under(keys, value, is_under or folded(name.value) in keys)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _scalars_under(keys, item, is_under)
    elif isinstance(node, yaml.ScalarNode) and is_under:
        yield node


def _child(node: yaml.Node | None, step: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    """A child's key (or the child itself, in a list), and the child."""
    if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
        return node.value[step], node.value[step]
    if isinstance(node, yaml.MappingNode):
        pairs = {key.value: (key, value) for key, value in node.value}
        match = matching(str(step), pairs)
        return None if match is None else pairs[match]
    return None
