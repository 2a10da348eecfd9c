"""The ways in which a program may draw a font: plain, bold or enlarged, and how it is spaced."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rig.screen.font import PROPORTIONAL, UNKNOWN_SHAPE, Font, rom_font
from rig.screen.fzx import FIRST_CODE, Glyph
from rig.spectrum.cells import CELL, HEIGHT, Flags

LARGEST_MARK = 6
"""In pixels: a dot or a comma, which a star could be taken for."""
WIDEST_GAP = 5
"""In spaces. Words that are further apart are not read together."""

_SCALES = (1, 1), (1, 2), (2, 2), (2, 1), (3, 3), (4, 4), (1, 3), (2, 3), (2, 4)
"""Across and down, the commonest first."""
_MOST_BOLD_SCALE = 2
_NARROWEST_BOLD = 4
"""Letters with less ink across than this become blots when they are made bold."""
_MOST_JUSTIFIED = 16
"""FZX drivers widen a space by up to so many pixels, to fill a line."""
_LEAST_SOLID_INK = 5
_OVERHANG = 24
"""No ink is further than this from the pen."""


class Style(NamedTuple):
    across: int = 1
    down: int = 1
    smear: int = 0
    """Bold letters are drawn twice: the second time a pixel to the right (1), or the left (-1)."""


PLAIN = Style()


@dataclass(frozen=True, eq=False)
class Letter:
    """A character as a face draws it. Its place is the top of its line, at its leftmost ink."""

    character: str
    ink: Flags
    """Trimmed on every side."""
    top: int
    """From the top of the line to `ink`."""
    bearing: int
    """From the pen to `ink`."""
    advance: int

    @property
    def width(self) -> int:
        return int(self.ink.shape[1])

    @property
    def bottom(self) -> int:
        return self.top + len(self.ink)

    @cached_property
    def pixels(self) -> int:
        return int(self.ink.sum())

    @cached_property
    def shape(self) -> tuple[int, int, bytes]:
        """A value that is equal for letters that look alike."""
        return self.top, self.width, self.ink.tobytes()

    @cached_property
    def is_solid(self) -> bool:
        """Whether it is a letter or digit that is more than a bar, and so can anchor a line."""
        return self.character.isalnum() and self.pixels >= _LEAST_SOLID_INK and not self.ink.all()


class Spacing(Protocol):
    """How far apart a program puts letters."""

    def steps(self, before: Letter, after: Letter, spaces: int) -> Sequence[int]:
        """The distances from one's place to the other's, with so many spaces between."""

    @property
    def space(self) -> int:
        """The usual width of a space."""


class Fixed(NamedTuple):
    """Each character takes the same width.

    A word may be out of step with the one before. The gap is then no number of spaces, and counts
    as one.
    """

    space: int

    def steps(self, before: Letter, after: Letter, spaces: int) -> Sequence[int]:
        step = self.space - before.bearing + after.bearing
        if not spaces:
            return [step]
        if spaces > 1:
            return range(step + spaces * self.space, step + (spaces + 1) * self.space)
        gaps = range(-(-self.space // 2), WIDEST_GAP * self.space)
        return [step + gap for gap in gaps if gap % self.space or gap == self.space]


class OwnWidths(NamedTuple):
    """Each character takes the width that its font gives it, or up to `slack` more if bold."""

    space: int
    slack: int

    def steps(self, before: Letter, after: Letter, spaces: int) -> range:
        step = before.advance - before.bearing + after.bearing + spaces * self.space
        if not spaces:
            return range(step, step + self.slack + 1)
        return range(step - self.space // 4, step + spaces * _MOST_JUSTIFIED + 1)


class Packed(NamedTuple):
    """A font of fixed width is made proportional, with a pixel or two between the letters' ink."""

    pixel: int

    @property
    def space(self) -> int:
        return 4 * self.pixel

    def steps(self, before: Letter, after: Letter, spaces: int) -> range:
        least, most = (3 * spaces, CELL * spaces + 2) if spaces else (1, 2)
        return range(before.width + least * self.pixel, before.width + most * self.pixel + 1)


class Rivals(NamedTuple):
    """The letters that a shape could be taken for."""

    letters: tuple[Letter, ...]
    inks: NDArray[np.float32]
    """Letters x lines x columns, from the top of the line and each letter's leftmost ink."""


@dataclass(frozen=True, eq=False)
class Face:
    """One font in one style."""

    font: Font
    style: Style
    fonts: tuple[Font, ...]
    """All that are in use."""

    def letters_for(self, character: str) -> tuple[Letter, ...]:
        if character not in self._letters:
            glyphs = _glyphs_by_character(self.font, self.fonts).get(character, ())
            drawn = (_drawn(character, glyph, self.font.width, self.style) for glyph in glyphs)
            self._letters[character] = tuple({each.shape: each for each in drawn}.values())
        return self._letters[character]

    @cached_property
    def letters(self) -> tuple[Letter, ...]:
        characters = _glyphs_by_character(self.font, self.fonts)
        return tuple(letter for each in characters for letter in self.letters_for(each))

    @cached_property
    def twins(self) -> dict[object, list[Letter]]:
        """By shape, all the letters that have it: a font may draw O and 0 alike."""
        twins: dict[object, list[Letter]] = defaultdict(list)
        for letter in self.letters:
            twins[letter.shape].append(letter)
        return twins

    @cached_property
    def height(self) -> int:
        return _metrics(self.font).height * self.style.down

    @cached_property
    def body(self) -> range:
        """The lines that capitals and digits fill. The rest may be shared with other text."""
        body = _metrics(self.font).body
        return range(body.start * self.style.down, body.stop * self.style.down)

    @cached_property
    def spacings(self) -> tuple[Spacing, ...]:
        """The font's own first."""
        across, metrics = self.style.across, _metrics(self.font)
        if self.font.width == PROPORTIONAL:
            space = max(self.font.by_code[FIRST_CODE].advance, 2)
            return (OwnWidths(space * across, abs(self.style.smear) * across),)
        pitches = [self.font.width]
        # Narrow letters are often kept in a font of 8, and bold ones may be given more room.
        if self.font.width == CELL and metrics.letter_width < CELL - 1:
            pitches.append(metrics.letter_width + 1)
        if self.style.smear and self.font.width < CELL:
            pitches.append(self.font.width + 1)
        return (*(Fixed(pitch * across) for pitch in pitches), Packed(across))

    def room(self, letter: Letter, before: bool = True, after: bool = True) -> Flags:
        """The pixels in which no neighbour can have ink, if one may stand `before` it or `after`.

        They are the face's lines, from a column to the left of the letter to one to its right.
        """
        from_pen = np.arange(-1, letter.width + 1) + letter.bearing
        room = np.ones((self.height, letter.width + 2), np.bool_)
        if self.font.width == PROPORTIONAL:
            across, down, _ = self.style
            for may_be, ink, columns in (
                (before, _metrics(self.font).ink_before, from_pen),
                (after, _metrics(self.font).ink_after, from_pen - letter.advance),
            ):
                if may_be:
                    taken = ink.take(columns // across + _OVERHANG, axis=1, mode="clip")
                    if self.style.smear:
                        taken |= ink.take(columns // across + _OVERHANG - 1, axis=1, mode="clip")
                    room &= ~taken.repeat(down, axis=0)
        else:
            room[:, 0] = letter.bearing > 0 or not before
            room[:, -1] = from_pen[-1] < letter.advance or not after
        return room

    @cached_property
    def rivals(self) -> Rivals:
        """Its own letters, and those of any font that is as high, since one may copy another."""
        alike = (face for face in faces_of(self.fonts) if face.style == self.style)
        others = [face for face in alike if face.height == self.height and face is not self]
        letters = {each.shape: each for face in (*others, self) for each in face._shapes}
        widest = max(letter.width for letter in letters.values())
        inks = np.zeros((len(letters), self.height, widest), np.float32)
        for ink, letter in zip(inks, letters.values(), strict=True):
            ink[letter.top : letter.bottom, : letter.width] = letter.ink
        return Rivals(tuple(letters.values()), inks)

    @cached_property
    def _shapes(self) -> list[Letter]:
        """Its letters, after the shapes in its file that have not been named."""
        font = self.font
        unnamed = [g for code, g in font.by_code.items() if code not in font.characters]
        drawn = [_drawn(UNKNOWN_SHAPE, g, font.width, self.style) for g in unnamed if g.ink.any()]
        return [*(each for each in drawn if each.bottom <= self.height), *self.letters]

    @cached_property
    def _letters(self) -> dict[str, tuple[Letter, ...]]:
        return {}


@lru_cache(maxsize=8)
def faces_of(fonts: tuple[Font, ...]) -> tuple[Face, ...]:
    """Every face of these fonts and the ROM's, in order of style."""
    every = dict.fromkeys((*fonts, rom_font()))
    styles = [Style(*scale, smear) for scale in _SCALES for smear in (0, 1, -1)]
    return tuple(
        Face(font, style, fonts) for style in styles for font in every if _suits(style, font)
    )


class _Metrics(NamedTuple):
    height: int
    body: range
    letter_width: int
    """That of most capitals' ink."""
    ink_before: Flags
    ink_after: Flags
    """Lines x columns on both sides of the pen: the ink of any letter that ends or begins there."""
    touches_left: bool
    touches_right: bool
    """Whether most capitals have ink at that side of their width."""


@lru_cache(maxsize=32)
def _metrics(font: Font) -> _Metrics:
    letters = [
        _drawn(c, font.by_code[code], font.width, PLAIN) for code, c in font.characters.items()
    ]
    capitals = [each for each in letters if each.character.isupper() or each.character.isdigit()]
    sizes = [
        (each.top, each.bottom, each.width, each.bearing, each.advance - each.bearing - each.width)
        for each in capitals or letters
    ]
    top, bottom, width, left, right = (
        Counter(each).most_common(1)[0][0] for each in zip(*sizes, strict=True)
    )
    height = max(letter.bottom for letter in letters) if font.width == PROPORTIONAL else CELL
    before, after = np.zeros((2, height, 2 * _OVERHANG), np.bool_)
    for each in letters:
        lines, columns = np.nonzero(each.ink)
        for ink, pen in ((before, each.advance), (after, 0)):
            at = (columns + each.bearing - pen + _OVERHANG).clip(0, 2 * _OVERHANG - 1)
            ink[lines + each.top, at] = True
    body = range(top, max(bottom, top + 1))
    return _Metrics(height, body, width, before, after, left <= 0, right <= 0)


def _suits(style: Style, font: Font) -> bool:
    metrics = _metrics(font)
    if metrics.height * style.down > HEIGHT // 3:
        return False
    if not style.smear:
        return True
    if metrics.letter_width < _NARROWEST_BOLD or max(style.across, style.down) > _MOST_BOLD_SCALE:
        return False
    # Smeared to either side, letters look the same, unless the edge of their byte cuts them off.
    is_cut = font.width != PROPORTIONAL and (metrics.touches_left or metrics.touches_right)
    return style.smear > 0 or is_cut


@lru_cache(maxsize=32)
def _glyphs_by_character(font: Font, fonts: tuple[Font, ...]) -> dict[str, list[Glyph]]:
    """A font's glyphs, with the user-defined graphics that may be printed among them."""
    glyphs = defaultdict(list)
    for each in dict.fromkeys((font, *fonts)):
        if each is font or (each.width == font.width and FIRST_CODE not in each.by_code):
            for code, character in each.characters.items():
                glyphs[character].append(each.by_code[code])
    return dict(glyphs)


def _drawn(character: str, glyph: Glyph, font_width: int, style: Style) -> Letter:
    ink, left = glyph.ink, glyph.left
    if style.smear:
        blank = np.zeros((len(ink), 1), np.bool_)
        ink = np.hstack([ink, blank]) | np.hstack([blank, ink])
        if font_width != PROPORTIONAL:
            ink = ink[:, :-1] if style.smear > 0 else ink[:, 1:]
    top, bottom = np.flatnonzero(ink.any(axis=1))[[0, -1]].tolist()
    first, last = np.flatnonzero(ink.any(axis=0))[[0, -1]].tolist()
    trimmed = ink[top : bottom + 1, first : last + 1]
    return Letter(
        character,
        trimmed.repeat(style.down, axis=0).repeat(style.across, axis=1),
        top * style.down,
        (left + first) * style.across,
        glyph.advance * style.across,
    )
