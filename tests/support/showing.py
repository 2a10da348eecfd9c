"""Programs that only show a screen, and fonts of our own making."""

import struct

import numpy as np

from rig.programs.formats import sna_bytes
from rig.screen.bitmap import Bitmap
from rig.screen.font import CHARACTERS, PROPORTIONAL, Font, compose, glyphs, rom_font
from rig.screen.layers import screen_from, screen_of
from rig.spectrum.display import Colour, display_file
from rig.spectrum.snapshot import Registers, Snapshot

_STAY = bytes([0x18, 0xFE])


def showing(path, display, border=1):
    """Write a snapshot that shows a display file for ever."""
    ram = display.ljust(0x4000, b"\0") + _STAY.ljust(0x8000, b"\0")
    path.write_bytes(sna_bytes(Snapshot.of_48k(Registers(pc=0x8000, sp=0xFF00), ram, border)))
    return path


def bold_font():
    return Font(np.packbits(glyphs() | np.roll(glyphs(), 1, axis=2)).tobytes())


def slanted_font():
    shapes = glyphs().copy()
    shapes[:, :4] = np.roll(shapes[:, :4], 1, axis=2)
    return Font(np.packbits(shapes).tobytes())


def narrow_font(width):
    """The ROM's shapes, squeezed by folding columns together. Some come out alike."""
    folds = {
        4: ((1, 2), (3, 4), (5, 6)),
        5: ((1,), (2, 3), (4, 5), (6,)),
        6: ((1,), (2,), (3, 4), (5,), (6,)),
    }
    columns = [glyphs()[:, :, fold].any(axis=2) for fold in folds[width]]
    return Font(np.packbits(np.stack(columns, axis=2), axis=2).tobytes(), width)


def text_screen(*rows):
    return screen_of(compose(rows, 0x38), Colour.WHITE)


def blurred(screen, *cells):
    """The same screen, with nothing known of the cells at these (row, column)."""
    bitmap = screen.bitmap
    parts = [part.copy() for part in (bitmap.lightness, bitmap.colour_costs, bitmap.bright_costs)]
    for part in parts:
        part[..., [32 * row + column for row, column in cells]] = 0
    return screen_from(Bitmap(*parts), screen.border)


def fzx_font(font=None, tracking=1, kerned="j,T"):
    """A font's shapes with the blank columns cut off, as an FZX font with some kerning."""
    table, lines = [], b""
    for character, shape in zip(CHARACTERS, (font or rom_font()).glyphs, strict=True):
        width, shift, data = 3, 0, b""
        if shape.any():
            rows, columns = np.nonzero(shape)
            cut = shape[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
            width, shift, data = cut.shape[1], rows.min(), np.packbits(cut, axis=1).tobytes()
        offset = 3 * (len(CHARACTERS) - len(table)) + 2 + len(lines)
        kern = character in kerned
        table.append(struct.pack("<HB", offset + 16384 * kern, 16 * shift + width - 1))
        lines += data
    end = struct.pack("<H", 2 + len(lines))
    return Font(bytes([10, tracking, 127]) + b"".join(table) + end + lines, PROPORTIONAL)


def lettered(text, font=None, across=1, down=1, bold=False, gap=None):
    """The ink of one line of text. With `gap`, letters are trimmed and stand so far apart."""
    font = font or rom_font()
    codes = {character: code for code, character in font.characters.items()} | {" ": 32}
    glyphs_ = [font.by_code[codes[character]] for character in text]
    ink, pen = np.zeros((max(len(each.ink) for each in glyphs_), 20 * len(text) + 20), bool), 0
    for shape, left, advance in glyphs_:
        if bold:
            shape = shape | np.pad(shape, ((0, 0), (1, 0)))[:, :-1]
        rows, columns = np.nonzero(shape)
        if gap:
            left, advance = (-columns.min(), np.ptp(columns) + 1 + gap) if len(rows) else (0, 3)
        pen = max(pen, -left - columns.min()) if len(rows) else pen
        ink[rows, pen + left + columns] = True
        pen += advance
    return ink[:, : np.nonzero(ink)[1].max() + 1].repeat(down, axis=0).repeat(across, axis=1)


def drawn(*pieces, attributes=0x47):
    """A display file with each (x, y, ink) on it."""
    ink = np.zeros((192, 256), bool)
    for x, y, piece in pieces:
        piece = np.array(piece, bool, ndmin=2)
        ink[y : y + piece.shape[0], x : x + piece.shape[1]] |= piece
    return display_file(ink, np.broadcast_to(attributes, (24, 32)))
