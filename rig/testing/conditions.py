"""The functions that a test waits with: what their results mean, and how messages name them."""

import ast
import linecache
from collections.abc import (
    AsyncIterable,
    Awaitable,
    Callable,
    Coroutine,
    Iterator,
)
from functools import lru_cache
from types import CodeType
from typing import TypeAlias

import numpy as np

from rig.errors import UsageError
from rig.screen.screen import Screen

Condition: TypeAlias = Callable[[Screen], object]

_LONGEST_SOURCE = 200


def truth_of(result: object) -> bool:
    """What a condition's result means. Raises UsageError for one that is no yes or no."""
    if isinstance(result, Coroutine):
        result.close()
    arrays = result if isinstance(result, tuple) else (result,)
    if any(isinstance(each, np.ndarray) and each.size != 1 for each in arrays):
        kind, cure = "an array", "Return its `.any()` or its `.all()`."
    elif isinstance(result, Iterator):
        kind, cure = "an iterator, which is always true", "Put it in `any()` or `all()`."
    elif isinstance(result, Awaitable | AsyncIterable):
        kind, cure = "a coroutine, which is always true", "Define it without `async`."
    elif callable(result):
        kind, cure = "a function, which is always true", "Call it."
    else:
        return bool(result)
    raise UsageError(f"The condition returned {kind}. {cure}")


def name_of(condition: Condition) -> str:
    """Name a function by its name, and a lambda by its source."""
    name = getattr(condition, "__name__", None)
    if name == "<lambda>" and (source := _source_of_lambda(condition.__code__)):
        return f"`{source:.{_LONGEST_SOURCE}}`"
    return "the condition" if name in (None, "<lambda>") else f"the condition {name}"


@lru_cache(maxsize=256)
def _source_of_lambda(code: CodeType) -> str | None:
    """Find the innermost lambda in the file whose body holds all of this code's instructions."""
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return None
    # The instructions that only enter and leave a function have no width.
    starts = [(line, left) for line, _, left, right in code.co_positions() if line and right]
    holding = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Lambda) and starts and all(_is_in(node.body, *at) for at in starts)
    ]
    return ast.unparse(holding[-1]) if holding else None


def _is_in(node: ast.expr, line: int, column: int | None) -> bool:
    end = node.end_lineno or 0, node.end_col_offset or 0
    return (node.lineno, node.col_offset) <= (line, column or 0) < end
