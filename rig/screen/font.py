"""Fonts: the ROM's, and others from .ch8 and .fzx files."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from rig.errors import UsageError
from rig.screen.fzx import FIRST_CODE, Glyph, read_fzx
from rig.spectrum.cells import CELL, COLUMNS, HEIGHT, ROWS, WIDTH, Flags
from rig.spectrum.display import display_file
from rig.spectrum.models import ZX48, roms_of
from rig.userfiles import read_bytes

CHARACTERS = "".join(map(chr, range(32, 128))).translate(str.maketrans("^`\x7f", "↑£©"))
"""Codes 32 to 127. The Spectrum departs from ASCII in three places."""
UNKNOWN_SHAPE = "\ufffd"
FONT_BYTES = CELL * len(CHARACTERS)
FULL_SET_BYTES = CELL * 256
FIRST_UDG, UDG_BYTES = 144, CELL * 21
"""The user-defined graphics, A to U."""
ROM_FONT_ADDRESS = 0x3D00
WIDTHS = (4, 5, 6, 7, 8)
PROPORTIONAL = 0
"""The width of an FZX font."""

Names: TypeAlias = tuple[tuple[int, str], ...]
"""Codes, each with the character that its shape stands for."""

_MOST_BYTES = 64 << 10
_FEW_WIDER = 0.25
_OPTION = re.compile(r"(.+?)(?::(\d{1,9}))?(?::(\d{1,9}=.+))?", re.DOTALL)


@dataclass(frozen=True)
class Font:
    data: bytes
    """As in its file."""
    width: int = CELL
    """From one character to the next, in pixels; or PROPORTIONAL."""
    names: Names = ()

    @cached_property
    def by_code(self) -> dict[int, Glyph]:
        """Every shape in the file."""
        if self.width == PROPORTIONAL:
            return read_fzx(self.data)[0]
        # A proportional font in a .ch8 file has a few letters that are wider than the rest.
        is_wider = self._bytes.sum(axis=(1, 2)) > self._cropped.sum(axis=(1, 2))
        keeps_all = is_wider[self._standard].mean() < _FEW_WIDER
        shapes, left = (self._bytes, -self._left) if keeps_all else (self._cropped, 0)
        return {code: Glyph(s, left, self.width) for code, s in enumerate(shapes, self._first_code)}

    @cached_property
    def characters(self) -> dict[int, str]:
        """What each code stands for. A font leaves blank the characters that it lacks."""
        named = dict(enumerate(CHARACTERS, FIRST_CODE)) | dict(self.names)
        return {
            code: named[code]
            for code, glyph in self.by_code.items()
            if code in named and glyph.ink.any()
        }

    @property
    def suffix(self) -> str:
        return ".fzx" if self.width == PROPORTIONAL else ".ch8"

    @property
    def glyphs(self) -> Flags:
        """Of a font with a width, its shapes in order: each is 8 x width, and True is ink."""
        return self._cropped.copy()

    def glyph_of(self, code: int) -> Flags:
        shape: Flags = self._cropped[code - self._first_code]
        return shape

    @cached_property
    def _first_code(self) -> int:
        if len(self.data) <= UDG_BYTES:
            return FIRST_UDG
        is_half_set = len(self.data) == FULL_SET_BYTES // 2 and not self._bytes[FIRST_CODE].any()
        return 0 if is_half_set or len(self.data) == FULL_SET_BYTES else FIRST_CODE

    @property
    def _standard(self) -> slice:
        """Which of the shapes have codes from 32 to 127; or all, if they are graphics."""
        first = max(FIRST_CODE - self._first_code, 0)
        return slice(first, first + len(CHARACTERS))

    @cached_property
    def _bytes(self) -> Flags:
        bits = np.unpackbits(np.frombuffer(self.data, np.uint8))
        return bits.reshape(-1, CELL, CELL).astype(np.bool_)

    @cached_property
    def _left(self) -> int:
        """A narrow font may keep to the left of its bytes or to the right, or be there twice."""
        columns = self._bytes[self._standard].sum(axis=(0, 1))
        return int(sliding_window_view(columns, self.width).sum(axis=1).argmax())

    @property
    def _cropped(self) -> Flags:
        return self._bytes[:, :, self._left : self._left + self.width]


@cache
def rom_font() -> Font:
    return Font(roms_of(ZX48)[0][ROM_FONT_ADDRESS:][:FONT_BYTES])


@cache
def glyphs() -> Flags:
    """The ROM's shapes: 96 x 8 x 8, in the order of CHARACTERS."""
    shapes = rom_font().glyphs
    shapes.flags.writeable = False
    return shapes


def composed(text: str) -> str:
    """Join accents to their letters, since some editors keep them apart."""
    return unicodedata.normalize("NFC", text)


def names_of(characters: Mapping[int, str]) -> Names:
    """Several characters in one string name the codes from that one on."""
    return tuple(
        (code, character)
        for first, text in characters.items()
        for code, character in enumerate(composed(text), first)
    )


def read_font(path: Path, width: int = CELL, names: Names = ()) -> Font:
    """Read an .fzx file, or else eight bytes for each shape."""
    if not isinstance(width, int) or width not in WIDTHS:
        raise UsageError(f"A font is 4 to 8 pixels wide, not {width!r:.20}.")
    data = read_bytes(path, _MOST_BYTES)
    if path.suffix.lower() == ".fzx":
        if width != CELL:
            raise UsageError(f"{path} takes no width: an FZX font has one for each character.")
        try:
            font = Font(data[: read_fzx(data)[1]], PROPORTIONAL)
        except ValueError as error:
            raise UsageError(f"{path} is not an FZX font: {error}.") from None
    elif not data or len(data) % CELL or len(data) > FULL_SET_BYTES:
        raise UsageError(
            f"{path} is not a font: it has {len(data):,} bytes, and a .ch8 file has eight for each "
            "of up to 256 characters. An FZX font's name ends in .fzx. `rig font` takes fonts from "
            "a program."
        )
    else:
        font = Font(data, width)
    _check_names(path, font, names)
    font = replace(font, names=names)
    if not font.characters:
        if any(glyph.ink.any() for glyph in font.by_code.values()):
            raise UsageError(
                f"{path} has no characters with codes from 32 to 127. Name its shapes, whose codes "
                f"are {min(font.by_code)} to {max(font.by_code)}, with `characters`."
            )
        raise UsageError(f"{path} is not a font: all its characters are blank.")
    return font


def _check_names(path: Path, font: Font, names: Names) -> None:
    for code, character in names:
        if character.isspace() or not character.isprintable() or character == UNKNOWN_SHAPE:
            raise UsageError(
                f"Code {code} cannot be named {character!r}. Give a visible character."
            )
        if code not in font.by_code:
            raise UsageError(
                f"{path} has no code {code} to name {character!r}. Its codes are "
                f"{min(font.by_code)} to {max(font.by_code)}."
            )
        if not font.by_code[code].ink.any():
            raise UsageError(f"Code {code} is blank in {path}, so it cannot be {character!r}.")


def parse_font_option(option: str) -> tuple[Path, int, dict[int, str]]:
    """The file, the width and the characters in `FILE[:WIDTH][:CODE=CHARACTERS,...]`."""
    if not (found := _OPTION.fullmatch(option)):
        raise UsageError("--font takes the path of a file.")
    name, width, named = found.groups()
    pairs = [pair.split("=", 1) for pair in re.split(r",(?=\d{1,9}=)", named)] if named else []
    return Path(name), int(width or CELL), {int(code): text for code, text in pairs}


def compose(text: Sequence[str], attributes: ArrayLike) -> bytes:
    """A display file of ROM characters. `attributes` is one for all the cells, or 24 x 32."""
    lines = [line.ljust(COLUMNS) for line in (*text, *[""] * (ROWS - len(text)))]
    codes = [[CHARACTERS.index(character) for character in line] for line in lines]
    ink = glyphs()[np.array(codes)].transpose(0, 2, 1, 3).reshape(HEIGHT, WIDTH)
    return display_file(ink, np.broadcast_to(attributes, (ROWS, COLUMNS)))
