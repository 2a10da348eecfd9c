"""Rows of shapes, each of which may be any of several characters, and the texts that they hold."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeAlias

from rig.screen.font import UNKNOWN_SHAPE

Shape: TypeAlias = str | frozenset[str]
"""One place in a row of text. If it was read, the characters that have its glyph. If not, the set
of those it could be, which is empty for graphics. UNKNOWN_SHAPE in it is any narrow text."""
GRAPHICS: Shape = frozenset()


@cache
def character_of(meaning: str) -> str:
    """What to show for a shape that may be any of these. A font of one case has capitals."""
    if len(meaning) == 1:
        return meaning
    return meaning[0].upper() if len(set(meaning.upper())) == 1 else UNKNOWN_SHAPE


def starts_of(text: str, shapes: Sequence[Shape]) -> Iterator[tuple[int, bool]]:
    """Each place at which the text could start, and whether all of it was read there."""
    for start in range(len(shapes) - len(text) + 1):
        if text[0] in shapes[start]:
            span = shapes[start : start + len(text)]
            if all(letter in shape for letter, shape in zip(text, span, strict=True)):
                yield start, all(isinstance(shape, str) for shape in span)
