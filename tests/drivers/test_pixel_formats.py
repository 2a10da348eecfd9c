import av
import numpy as np
import pytest

from rig.drivers.pixel_formats import PixelFormat

FFMPEGS_NAMES = {
    "BGR3": "bgr24",
    "RGB3": "rgb24",
    "YUYV": "yuyv422",
    "UYVY": "uyvy422",
    "NV12": "nv12",
    "NV21": "nv21",
    "YU12": "yuv420p",
    "YV12": "yuv420p",
}


@pytest.mark.parametrize("fourcc", FFMPEGS_NAMES)
def test_what_ffmpeg_lays_out_is_decoded_unless_some_is_missing(fourcc):
    colours = np.array([[(200, 0, 0), (0, 0, 200)], [(0, 200, 0), (0, 0, 0)]], np.uint8)
    image = colours.repeat(32, axis=0).repeat(64, axis=1)
    frame = av.VideoFrame.from_ndarray(image, "bgr24").reformat(format=FFMPEGS_NAMES[fourcc])
    planes = [bytes(plane) for plane in frame.planes]
    if fourcc == "YV12":
        planes[1:] = planes[:0:-1]
    data = np.frombuffer(b"".join(planes), np.uint8)
    pixel_format = PixelFormat(fourcc, 128, 64, frame.planes[0].line_size, woven=True)
    assert pixel_format.decode(data)[16::32, 32::64] == pytest.approx(colours.astype(int), abs=4)
    assert pixel_format.decode(data[:-1]) is None
