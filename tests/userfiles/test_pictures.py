"""Picture files as other programs save them."""

import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.userfiles.pictures import read_picture, write_picture
from tests.vision.make_captures import CAPTURES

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
