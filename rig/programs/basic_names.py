"""Tells a variable from a keyword that is spelt the same, as in `LET ink=2: INK ink`.

On a Spectrum they are typed with different keys. In a listing only their places tell them apart.
"""

import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

Variables: TypeAlias = Mapping[str, bool | None]
"""For each name in lower case: whether it is written in capitals, or None if keywords are alike."""

NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*+(?!\$)")
_STRING = re.compile(r'"[^"]*"?')
_BREAK = re.compile(r":|(?<![a-z])then(?![a-z])", re.IGNORECASE)
_STATEMENT = re.compile(r"(?i) *(let|read|input|rem)(?![a-z])(.*)")
_PRINT_ITEM = re.compile(r"(?i)(at|tab|ink|paper|flash|bright|inverse|over)[0-9]+")


def variables_in(lines: Iterable[str]) -> Variables:
    """The numeric variables that a listing gives a value with LET, READ or INPUT."""
    variables: dict[str, bool | None] = {}
    for line in lines:
        for statement in _BREAK.split(_STRING.sub('""', line)):
            if not (parts := _STATEMENT.match(statement)):
                continue
            if parts[1].lower() == "rem":
                break
            for name in _set_by(parts[1].lower(), parts[2]):
                stands_out = name.isupper() != parts[1].isupper()
                variables[name.lower()] = name.isupper() if stands_out else None
    return variables


def _set_by(keyword: str, rest: str) -> list[str]:
    items = [rest.partition("=")[0]] if keyword == "let" else re.split(r"[,;']", rest)
    *others, last = map(str.strip, items)
    if keyword == "input":
        others = [item for item in others if not _PRINT_ITEM.fullmatch(item)]
    return [item for item in (*others, last) if NAME.fullmatch(item)]
