"""Unpacks a film as the manual describes it, and apart from the player."""

import base64
import zlib

import numpy as np


def unpack(layout, data, count):
    data = np.frombuffer(zlib.decompress(data), np.uint8)
    bits, pairs, spelt_out = np.split(data, [count * 9600, count * 12000])
    if layout == "columns":
        bits = np.unpackbits(bits.reshape(count, 30, 1, 320), axis=2)
    else:
        bits = bits.reshape(count, -1)
        bits = np.unpackbits(np.bitwise_xor.accumulate(bits) if layout == "changes" else bits)
    cells = bits.reshape(count, 30, 8, 40, 8).swapaxes(2, 3).reshape(count, 1200, 64)
    pairs, spelt_out = pairs.reshape(count, 1200, 2), iter(spelt_out.reshape(-1, 64))
    shades = np.take_along_axis(pairs, cells, axis=2)
    for number, cell in np.argwhere(pairs[..., 0] >= 254):
        is_new = pairs[number, cell, 0] == 255
        shades[number, cell] = next(spelt_out) if is_new else shades[number - 1, cell]
    return shades.reshape(count, 30, 40, 8, 8).swapaxes(2, 3).reshape(count, 240, 320)


def pictures_of(film):
    """The picture at each place in a film."""
    changes = {}
    for chunk in film.chunks:
        pictures = unpack(chunk.layout, base64.b64decode(chunk.data), len(chunk.at))
        changes.update(zip(chunk.at, pictures, strict=True))
    shown = {}
    for at in range(film.start, film.end + 1):
        shown[at] = changes.get(at, shown.get(at - 1))
    return shown


def borders_of(film):
    """Each place at which the border takes a new colour, with that colour."""
    borders = {at: int(picture[120, 0]) for at, picture in pictures_of(film).items()}
    return [(at, colour) for at, colour in borders.items() if colour != borders.get(at - 1)]
