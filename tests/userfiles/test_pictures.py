"""Picture files as other programs save them."""

import struct
import zlib

import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.userfiles.pictures import read_picture, read_png, write_picture
from tests.support.benches import CAPTURES

IMAGE = cv2.imread(str(CAPTURES / "inkwar-hdmi.png"))
SAVED = {
    "16 bits.png": (IMAGE.astype(np.uint16) * 257, []),
    "alpha.png": (cv2.cvtColor(IMAGE, cv2.COLOR_BGR2BGRA), []),
    "écran.BMP": (IMAGE, []),
    "progressive.jpeg": (IMAGE, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1]),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_form_gives_the_same_picture(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(cv2.imencode(path.suffix, *SAVED[name])[1].tobytes())
    assert cv2.absdiff(read_picture(path), IMAGE).mean() < (1 if "jpeg" in name else 1e-9)


def test_a_phones_note_that_it_was_held_upside_down_is_obeyed(tmp_path):
    jpeg = cv2.imencode(".jpg", IMAGE[::-1, ::-1])[1].tobytes()
    exif = b"Exif\0\0MM" + bytes.fromhex("002a 00000008 0001 0112 0003 00000001 0003 0000 00000000")
    note = b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif
    (tmp_path / "phone.jpg").write_bytes(jpeg[:2] + note + jpeg[2:])
    assert cv2.absdiff(read_picture(tmp_path / "phone.jpg"), IMAGE).mean() < 1


def test_a_vast_jpeg_is_refused_with_its_size(tmp_path):
    cv2.imwrite(str(tmp_path / "vast.jpg"), np.zeros((8008, 8000), np.uint8))
    with pytest.raises(UsageError, match="8000x8008, over 64 megapixels"):
        read_picture(tmp_path / "vast.jpg")


@pytest.mark.parametrize("name", ["shot", "shot.txt", "shot.pgm"])
def test_a_name_that_gives_no_colour_format_is_refused(tmp_path, name):
    with pytest.raises(UsageError, match=r"End it in \.png"):
        write_picture(tmp_path / name, IMAGE)


def png_of_one_line(depth, levels, transparent):
    """A PNG of greys, or of colours if the levels are triples, in which one is transparent."""

    def chunk(name, data):
        return len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4)

    bits = "".join(f"{level:0{depth}b}" for level in np.ravel(levels))
    line = np.packbits([int(bit) for bit in bits]).tobytes()
    header = struct.pack(">IIBB3x", len(levels), 1, depth, 2 if np.ndim(levels) == 2 else 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join([
        chunk(b"IHDR", header),
        chunk(b"tRNS", np.array(transparent, ">u2").tobytes()),
        chunk(b"IDAT", zlib.compress(b"\0" + line)),
        chunk(b"IEND", b""),
    ])  # fmt: skip


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_a_transparent_grey_is_transparent_at_every_depth(tmp_path, depth):
    white = 2**depth - 1
    (tmp_path / "a.png").write_bytes(png_of_one_line(depth, [0, white], white))
    assert read_png(tmp_path / "a.png").tolist() == [[[0, 0, 0, 255], [255, 255, 255, 0]]]


@pytest.mark.parametrize(("depth", "level"), [(8, 0xC0), (16, 0xC0C0), (16, 0xC000)])
def test_a_transparent_colour_is_transparent_at_every_depth(tmp_path, depth, level):
    red = (level, 0, 0)
    (tmp_path / "a.png").write_bytes(png_of_one_line(depth, [(0, 0, 0), red], red))
    assert read_png(tmp_path / "a.png").tolist() == [[[0, 0, 0, 255], [0, 0, 0xC0, 0]]]


def test_a_png_that_is_too_wide_for_a_screen_is_refused(tmp_path):
    (tmp_path / "a.png").write_bytes(png_of_one_line(1, [0] * 5000, 0))
    with pytest.raises(UsageError, match="5000x1, over the limit of 4096"):
        read_png(tmp_path / "a.png")
