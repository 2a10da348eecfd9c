"""A golden motion: the different frames that something shows as it moves, and their file.

The file is a PNG of 256 x 192 pictures, one below another. A cell with any transparent pixel is not
compared. BRIGHT counts only if the file has the rig's text chunk, since palettes differ.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import COLOURS, UNREAD, Bitmap
from rig.spectrum.cells import HEIGHT, WIDTH, Flags, by_cell, by_line
from rig.spectrum.display import PAPER_AREA
from rig.userfiles.pictures import OPAQUE, read_png, read_png_notes, write_png
from rig.vision.drawing import draw_shades
from rig.vision.golden.files import Golden
from rig.vision.golden.palette import FULL_LEVEL, name_colours
from rig.wires.boundary import Image

Pixels: TypeAlias = NDArray[np.int8]
"""The 192 x 256 shades of a screen, with UNREAD for any that is not known."""

MOST_FRAMES = 20
_CHUNK, _FORMAT = "spectrum-rig-motion", "1"


def shades_read(bitmap: Bitmap) -> Pixels:
    """Each pixel's shade. Where BRIGHT is unknown, it is the plain one."""
    is_bright = (bitmap.pixel_bright == 1) & (bitmap.pixels > 0)
    return np.asarray(bitmap.pixels + np.int8(COLOURS) * is_bright)


@dataclass(frozen=True, eq=False)
class Motion:
    """Two or more frames, of which no two are the same."""

    frames: NDArray[np.int8]
    """Frames x 64 x cells. A cell that is left out is UNREAD in all."""
    has_bright: bool = True

    @classmethod
    def of(cls, pictures: Iterable[Pixels], cells: Flags, has_bright: bool = True) -> Self | None:
        """The first pictures that differ in some cells. None if nothing moves there."""
        stack = np.array([_as_compared(each, has_bright) for each in pictures])
        stack[..., ~cells | (stack == UNREAD).any(axis=(0, 1))] = UNREAD
        distinct = list({each.tobytes(): each for each in stack}.values())
        return cls(np.array(distinct[:MOST_FRAMES]), has_bright) if len(distinct) > 1 else None

    @classmethod
    def without_flash(cls, bitmaps: Sequence[Bitmap], cells: Flags) -> Self | None:
        """The same from an emulator's frames, less each cell that has FLASH in any of them.

        On a real machine, FLASH may be in either phase at any of a program's frames.
        """
        for exact in (each.exact for each in bitmaps):
            if exact and exact.flashed is not None:
                cells = cells & ~by_cell((exact.shades != exact.flashed)[PAPER_AREA]).any(axis=0)
        return cls.of(map(shades_read, bitmaps), cells)

    @cached_property
    def moving(self) -> Flags:
        """The cells that differ among the frames. Only these are compared."""
        return np.asarray((self.frames != self.frames[0]).any(axis=(0, 1)))

    def nearest(self, picture: Pixels) -> tuple[int, NDArray[np.int64]]:
        """The frame that is most like a picture, and how many pixels differ in each cell."""
        moving = self.moving
        wrong = np.zeros((len(self.frames), len(moving)), np.int64)
        seen = _as_compared(picture, self.has_bright)[:, moving]
        wrong[:, moving] = (self.frames[..., moving] != seen).sum(axis=1)
        number = int(wrong.sum(axis=1).argmin())
        return number, wrong[number]

    def golden(self, number: int) -> Golden:
        """One frame as a golden screen. It states BRIGHT only in the cells that move."""
        frame = self.frames[number]
        shades = by_line(frame).clip(min=0).astype(np.uint8)
        golden = Golden.of_phases(shades, shades)
        bright = np.where(self.moving & self.has_bright, golden.bright, np.int8(UNREAD))
        return Golden.of_picture(golden.colours, bright, frame != UNREAD)

    def picture(self, number: int) -> Image:
        return draw_shades(by_line(self.frames[number]).clip(min=0).astype(np.uint8))


def _as_compared(picture: Pixels, has_bright: bool) -> NDArray[np.int8]:
    """By cell, and without BRIGHT where that does not count. BRIGHT black is black."""
    shades = by_cell(picture)
    is_dropped = shades == COLOURS if has_bright else shades >= COLOURS
    return np.asarray(shades - np.int8(COLOURS) * is_dropped)


def read_motion(path: Path, cells: Flags) -> Motion:
    """Read what moves in some cells of a file. Raises UsageError."""
    notes, image = read_png_notes(path), read_png(path)
    if (written := notes.text.get(_CHUNK, _FORMAT)) != _FORMAT:
        raise UsageError(
            f"{path} has format {written:.20}; this rig reads {_FORMAT}. Upgrade spectrum-rig."
        )
    height, width, _ = image.shape
    if width != WIDTH or height % HEIGHT or height > MOST_FRAMES * HEIGHT:
        raise UsageError(
            f"{path} is {width}x{height}. It must be up to {MOST_FRAMES} pictures of "
            f"{WIDTH}x{HEIGHT}, one below another."
        )
    shades, is_given = np.full((height, width), UNREAD, np.int8), image[..., 3] == OPAQUE
    if is_given.any():
        pixels = image[is_given][:, :3]
        is_bright = pixels.max(axis=1) >= FULL_LEVEL
        shades[is_given] = name_colours(pixels, path, notes.is_grey) + COLOURS * is_bright
    pictures = shades.reshape(-1, HEIGHT, WIDTH)
    if (motion := Motion.of(pictures, cells, has_bright=_CHUNK in notes.text)) is None:
        raise UsageError(f"Nothing moves in {path}, outside what is ignored or transparent.")
    return motion


def write_motion(path: Path, motion: Motion) -> None:
    pictures = np.vstack([motion.picture(number) for number in range(len(motion.frames))])
    is_given = np.vstack([by_line(frame) != UNREAD for frame in motion.frames])
    write_png(path, np.dstack([pictures, is_given * np.uint8(OPAQUE)]), {_CHUNK: _FORMAT})
