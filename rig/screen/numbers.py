"""Tells whether a number at either end of a text is only a part of a longer one on the screen."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from rig.screen.shapes import Shape

_LAST_WHOLE_NUMBER = re.compile(r"(?<!\d\.)(?<!\d)\d+$")


def ends_in_a_number(text: str) -> bool:
    return text[:1].isdecimal() or text[-1:].isdecimal()


def runs_on(text: str, before: Sequence[Shape], after: Sequence[Shape]) -> bool | None:
    """Whether the shapes beside a text give another value to a number at one of its ends.

    It is None if shapes that were not read could. Zeros in front change no number, and further
    places only make a fraction more exact.
    """
    firsts: list[Shape] = []
    if text[0].isdecimal():
        firsts += [each for each in _digits(reversed(before)) if not _is_zero(each)][:1]
    if last := _LAST_WHOLE_NUMBER.search(text):
        firsts += [each for each in _digits(after) if int(last[0]) or not _is_zero(each)][:1]
    return any(isinstance(each, str) for each in firsts) or (None if firsts else False)


def _digits(shapes: Iterable[Shape]) -> Iterable[Shape]:
    """The first few, as far as each is a digit or could be."""
    return takewhile(lambda shape: any(map(str.isdecimal, shape)), shapes)


def _is_zero(shape: Shape) -> bool:
    return isinstance(shape, str) and "0" in shape
