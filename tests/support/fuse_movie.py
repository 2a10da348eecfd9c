"""The frames that Fuse draws for a snapshot, every one and exactly, read from its movie format."""

import os
import struct
import subprocess
import threading
from importlib.resources import files
from itertools import islice

import numpy as np

from tests.support.snapshot_files import szx_bytes, szx_chunks

IN_RASTER = (slice(24, -24), slice(16, -16))
"""The part of a Raster's shades that Fuse shows."""
_LINES, _COLUMNS = 240, 40
_HEADER_BYTES = 16
_DEADLINE_S = 30


def fuse_frames(snapshot, count, folder, start_t=0):
    """The shades of the first frames, with FLASH never swapped. A 48K snapshot gets a 48K."""
    (_, registers), *others = szx_chunks(snapshot)
    timed = (b"Z80R", registers[:-8] + struct.pack("<I4x", start_t))
    (folder / "film.szx").write_bytes(szx_bytes(snapshot, chunks=[timed, *others]))
    roms = files("skoolkit") / "resources"
    options = "--no-sound --no-statusbar --no-confirm-actions --no-autosave-settings --speed 5000"
    options += " --snapshot film.szx --movie-compr None --machine "
    options += "48" if snapshot.paging is None else "128"
    reading, writing = os.pipe()
    command = ["fuse-sdl", *options.split(), "--movie-start", f"/dev/fd/{writing}"]
    for name in ("48", "128-0", "128-1"):
        command += [f"--rom-{name}", roms / f"{name}.rom"]
    environment = {"HOME": str(folder), "PATH": os.environ["PATH"], "SDL_VIDEODRIVER": "dummy"}
    fuse = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, pass_fds=[writing]
    )
    os.close(writing)
    deadline = threading.Timer(_DEADLINE_S, fuse.kill)
    deadline.start()
    with fuse, os.fdopen(reading, "rb") as movie:
        try:
            return list(islice(_frames_in(movie), count))
        finally:
            deadline.cancel()
            fuse.kill()


def _frames_in(movie):
    """A frame is `N`, and then a `$` for each rectangle that changed. Sound comes in `S`."""
    pixels, attributes = np.zeros((2, _LINES, _COLUMNS), np.uint8)
    movie.read(_HEADER_BYTES)
    frames = 0
    while True:
        kind = movie.read(1)
        if kind == b"N":
            if frames:
                yield _shades(pixels, attributes)
            frames += 1
            movie.read(3)
        elif kind == b"S":
            _, _, channels, last = struct.unpack("<cHcH", movie.read(6))
            movie.read((last + 1) * (4 if channels == b"S" else 2))
        else:
            assert kind == b"$", "Fuse's movie has ended."
            x, y, width, height = struct.unpack("<BHBH", movie.read(6))
            for plane in (pixels, attributes):
                data = _unpacked(movie, width * height)
                plane[y : y + height, x : x + width] = np.reshape(data, (height, width))


def _unpacked(movie, count):
    """Two equal bytes are followed by how many more there are."""
    data, previous = bytearray(), None
    while len(data) < count:
        [byte] = movie.read(1)
        data.append(byte)
        if byte == previous:
            data += bytes([byte]) * movie.read(1)[0]
        previous = None if byte == previous else byte
    return data


def _shades(pixels, attributes):
    attributes = attributes.repeat(8, axis=1)
    ink = attributes & 7 | attributes >> 3 & 8
    return np.where(np.unpackbits(pixels, axis=1), ink, attributes >> 3 & 15)
