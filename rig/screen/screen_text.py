"""The strings that a test is given, which know what each of their characters could be."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, Self, SupportsIndex

from rig.screen.font import UNKNOWN_SHAPE
from rig.screen.shapes import starts_of


class ReadCharacter(NamedTuple):
    """What stands behind one character of a string."""

    meaning: str
    """All the characters that have its shape. Empty for a shape that was not read."""
    cells: Sequence[int] = ()


class TextSource(Protocol):
    """The screen that a text came from. Each method raises Unreadable if it cannot tell."""

    def holds(self, text: str, cells: Iterable[int]) -> bool:
        """Whether the text stands within these cells."""

    def require_readable(self, cells: Iterable[int], question: str) -> None:
        """Check that the video is clear enough to show that these cells hold no characters."""

    def note_given(self, text: str, cells: Sequence[int]) -> None:
        """Note a text with unread shapes in these cells, which `re` would take as they stand."""

    def note_used(self, text: str) -> None:
        """Note that it was then compared, searched or cut up by its own methods."""


class ScreenText(str):
    """A string whose comparisons and searches heed the shapes behind it.

    A shape that several characters share, as O and 0 may, matches each of them. If the answer
    turns on a shape that was not read, the screen is asked, and raises Unreadable if it cannot
    tell. A text that holds U+FFFD is asking about the string itself, and is compared as it stands.
    Slices, words and lines are ScreenTexts too.
    """

    _symbols: Sequence[ReadCharacter] = ()
    _source: TextSource | None = None

    @classmethod
    def of(
        cls, shown: str, symbols: Sequence[ReadCharacter], source: TextSource | None = None
    ) -> Self:
        text = cls(shown)
        text._symbols, text._source = symbols, source
        return text

    def __eq__(self, other: object) -> bool:
        __tracebackhide__ = True
        self._note_used()
        if isinstance(other, ScreenText):
            return self._equals_text(other)
        if not isinstance(other, str) or UNKNOWN_SHAPE in other:
            return super().__eq__(other)
        if len(other) == len(self) and self._has_at(0, other):
            return True
        if not (self._source and self._could_spell(other)):
            return False
        if "\n" in other:
            self._require_readable(f"whether the text is {other!r}")
            return False
        # An unread shape at either end may be a blank, which `strip` would have taken off.
        padded = (
            (" " * left + other).ljust(len(self)) for left in range(len(self) - len(other) + 1)
        )
        if any(self._has_at(0, each) for each in padded if self._has_unread_ends(each)):
            return True
        # Letters that were not read need not have left one unknown shape each.
        is_longer = sum(map(str.isalnum, other)) > sum(s.meaning.isalnum() for s in self._symbols)
        return is_longer and self._source_holds(other, self._symbols)

    def __ne__(self, other: object) -> bool:
        __tracebackhide__ = True
        return not self == other if isinstance(other, str) else NotImplemented

    __hash__ = str.__hash__

    def __contains__(self, text: object) -> bool:
        __tracebackhide__ = True
        self._note_used()
        if not isinstance(text, str) or UNKNOWN_SHAPE in text:
            return super().__contains__(text)  # type: ignore[operator]
        if not text or any(starts_of(text, [each.meaning for each in self._symbols])):
            return True
        if "\n" in text:
            return any(self._has_at(start, text) for start in range(len(self) - len(text) + 1))
        return bool(self._unread_cells) and self._source_holds(text, self._symbols)

    def startswith(self, prefix: str | tuple[str, ...], *span: Any) -> bool:
        __tracebackhide__ = True
        part = self[_slice(*span)]
        return any(part[: len(each)] == each for each in _each(prefix))

    def endswith(self, suffix: str | tuple[str, ...], *span: Any) -> bool:
        __tracebackhide__ = True
        part = self[_slice(*span)]
        return any(part[max(len(part) - len(each), 0) :] == each for each in _each(suffix))

    def find(self, text: str, *span: Any) -> int:
        __tracebackhide__ = True
        return next(self._starts(text, *span), -1)

    def index(self, text: str, *span: Any) -> int:
        __tracebackhide__ = True
        start = self.find(text, *span)
        return start if start >= 0 else super().index(text, *span)

    def count(self, text: str, *span: Any) -> int:
        __tracebackhide__ = True
        return sum(1 for _ in self._starts(text, *span))

    def __int__(self) -> int:
        __tracebackhide__ = True
        self._require_readable("what number it is")
        digits = (next(filter(str.isdigit, each.meaning), None) for each in self._symbols)
        return int("".join(digit or shown for digit, shown in zip(digits, str(self), strict=True)))

    def __getitem__(self, key: SupportsIndex | slice) -> str:
        self._note_used()
        symbols = self._symbols[key] if isinstance(key, slice) else [self._symbols[int(key)]]
        return give_text(super().__getitem__(key), symbols, self._source)

    def __iter__(self) -> Iterator[str]:
        return (self[number] for number in range(len(self)))

    def strip(self, characters: str | None = None, /) -> str:
        return self.lstrip(characters).rstrip(characters)

    def lstrip(self, characters: str | None = None, /) -> str:
        return self[len(self) - len(super().lstrip(characters)) :]

    def rstrip(self, characters: str | None = None, /) -> str:
        return self[: len(super().rstrip(characters))]

    def split(self, sep: str | None = None, maxsplit: SupportsIndex = -1) -> list[str]:
        return self._parts(super().split(sep, maxsplit), len(sep or ""))

    def splitlines(self, keepends: bool = False) -> list[str]:
        return self._parts(super().splitlines(keepends))

    def upper(self) -> str:
        return self._recased(str.upper)

    def lower(self) -> str:
        return self._recased(str.lower)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """A copy is a plain string, with no hold on the screen."""
        return str, (str(self),)

    @property
    def _unread_cells(self) -> list[int]:
        return [cell for each in self._symbols if not each.meaning for cell in each.cells]

    def _starts(self, text: str, *span: Any) -> Iterator[int]:
        """Each place at which the text stands, and does not overlap the one before."""
        start, stop, _ = _slice(*span).indices(len(self))
        while start + len(text) <= stop:
            if is_there := self[start : start + len(text)] == text:
                yield start
            start += max(len(text), 1) if is_there else 1

    def _has_at(self, start: int, text: str) -> bool:
        symbols = self._symbols[start : start + len(text)]
        if any(s.meaning and c not in s.meaning for c, s in zip(text, symbols, strict=True)):
            return False
        for line in re.finditer(".+", text):
            part = symbols[line.start() : line.end()]
            if not (all(each.meaning for each in part) or self._source_holds(line[0], part)):
                return False
        return all(each.meaning for c, each in zip(text, symbols, strict=True) if c == "\n")

    def _has_unread_ends(self, padded: str) -> bool:
        """Whether only unread shapes stand where the padding begins and ends."""
        return not any(padded[end] == " " and self._symbols[end].meaning for end in (0, -1))

    def _could_spell(self, text: str) -> bool:
        """Whether it is this text but for spaces, if each unread shape is any character or none.

        Punctuation just before such a shape may be a part of it.
        """
        ends, letters = {0}, "".join(text.split())
        for (meaning, _), (following, _) in pairwise([*self._symbols, ReadCharacter(" ")]):
            if not meaning or not (following or meaning.isalnum() or meaning.isspace()):
                ends |= {end + 1 for end in ends}
            elif not meaning.isspace():
                ends = {end + 1 for end in ends if end < len(letters) and letters[end] in meaning}
        return len(letters) in ends

    def _equals_text(self, other: "ScreenText") -> bool:
        pairs = [
            (a.meaning, b.meaning) for a, b in zip(self._symbols, other._symbols, strict=False)
        ]
        if any(one and another and set(one).isdisjoint(another) for one, another in pairs):
            return False
        for each in (self, other):
            each._require_readable("whether two texts are the same")
        return len(self) == len(other) and all(bool(a) == bool(b) for a, b in pairs)

    def _source_holds(self, text: str, symbols: Iterable[ReadCharacter]) -> bool:
        cells = (cell for each in symbols for cell in each.cells)
        return self._source is not None and self._source.holds(text, cells)

    def _note_used(self) -> None:
        if self._source:
            self._source.note_used(self)

    def _require_readable(self, question: str) -> None:
        self._note_used()
        if self._source and (cells := self._unread_cells):
            self._source.require_readable(cells, question)

    def _parts(self, parts: Iterable[str], gap: int = 0) -> list[str]:
        texts, end = [], 0
        for part in parts:
            start = super().index(part, end)
            texts.append(self[start : start + len(part)])
            end = start + len(part) + gap
        return texts

    def _recased(self, change: Callable[[str], str]) -> str:
        self._note_used()
        if len(shown := change(str(self))) != len(self):
            return shown
        symbols = [each._replace(meaning=change(each.meaning)) for each in self._symbols]
        return give_text(shown, symbols, self._source and _InAnyCase(self._source))


class _InAnyCase(NamedTuple):
    """The source of a text whose case was changed, so that the screen may have it in another."""

    source: TextSource

    def holds(self, text: str, cells: Iterable[int]) -> bool:
        cells, spellings = list(cells), (text.upper(), text.lower(), text.capitalize())
        return any(self.source.holds(each, cells) for each in dict.fromkeys(spellings))

    def require_readable(self, cells: Iterable[int], question: str) -> None:
        self.source.require_readable(cells, question)

    def note_given(self, text: str, cells: Sequence[int]) -> None:
        self.source.note_given(text, cells)

    def note_used(self, text: str) -> None:
        self.source.note_used(text)


def make_text(shown: str, symbols: Sequence[ReadCharacter], source: TextSource | None) -> str:
    """A ScreenText; or the plain string, if each of its characters can only be itself."""
    is_plain = all(len(each.meaning) == 1 for each in symbols)
    return shown if is_plain else ScreenText.of(shown, symbols, source)


def give_text(shown: str, symbols: Sequence[ReadCharacter], source: TextSource | None) -> str:
    """As `make_text`, for a text that a test is given at once."""
    note_given(text := make_text(shown, symbols, source))
    return text


def note_given(text: str) -> None:
    """Tell a text's source that a test now has it."""
    if isinstance(text, ScreenText) and text._source and (cells := text._unread_cells):
        text._source.note_given(text, cells)


def joined_lines(lines: Iterable[str], source: TextSource) -> str:
    """`"\\n".join(lines)`, which keeps what each ScreenText knows."""
    lines, symbols = list(lines), list[ReadCharacter]()
    for line in lines:
        source.note_used(line)
        symbols += line._symbols if isinstance(line, ScreenText) else map(ReadCharacter, line)
        symbols.append(ReadCharacter("\n"))
    return give_text("\n".join(lines), symbols[:-1], source)


def _each(texts: str | tuple[str, ...]) -> tuple[str, ...]:
    return texts if isinstance(texts, tuple) else (texts,)


def _slice(start: int | None = None, end: int | None = None) -> slice:
    return slice(start, end)
