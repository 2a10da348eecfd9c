"""Video that the rig's own models had no part in: FFmpeg's scalers, filters and codecs.

The settings are guesses at what cheap grabbers do, and not measurements of any.
"""

import re
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

from tests.vision.reel import RATE, SIZE

NEXT = "scale=720:576:flags=neighbor"
"""The Next's 576p50 HDMI picture."""
NEXT_25 = f"fps=25,{NEXT}"
WOVEN = "tinterlace=merge,setfield=tff"
"""Two of the Spectrum's frames as the fields of one, as a composite grabber gives them."""
SOFT = "scale=704:ih:flags=bicubic,pad=720:ih:8:0"
YUYV = "-c:v rawvideo -pix_fmt yuyv422 -f rawvideo"


def mjpeg(q, sampling=422):
    return f"-c:v mjpeg -pix_fmt yuvj{sampling}p -q:v {q} -qmin {q} -qmax {q} -f mjpeg"


def h264(rate):
    limits = f"-b:v {rate} -maxrate {rate} -bufsize {rate}"
    tuning = "-preset veryfast -tune zerolatency -g 25"
    return f"-c:v libx264 {tuning} {limits} -pix_fmt yuv420p -f matroska"


def scanlines(level):
    return f"format=rgba,drawgrid=w=iw+2:h=2:x=-1:y=1:t=1:c=black@{1 - level},format=rgb24"


def gain(factor):
    """From the end of the test card on."""
    return f"lutrgb=r=val*{factor}:g=val*{factor}:b=val*{factor}:enable=gt(n\\,15)"


FFMPEG_CHAINS = {
    "576-yuyv": (NEXT_25, YUYV),
    "576-420": (f"{NEXT_25},format=yuv420p", YUYV),
    "576-mjpeg-q3": (NEXT_25, mjpeg(3)),
    "576-mjpeg-q8": (NEXT_25, mjpeg(8)),
    "576-mjpeg-q8-420": (NEXT_25, mjpeg(8, 420)),
    "480-bilinear-yuyv": (f"{NEXT_25},scale=640:480:flags=bilinear", YUYV),
    "480-bicubic-mjpeg-q5": (f"{NEXT_25},scale=640:480:flags=bicubic", mjpeg(5)),
    "480-neighbor-yuyv": (f"{NEXT_25},scale=640:480:flags=neighbor", YUYV),
    "720-lanczos-mjpeg-q5": (f"{NEXT_25},scale=1280:720:flags=lanczos", mjpeg(5)),
    "720-bilinear-420-q5": (f"{NEXT_25},scale=1280:720:flags=bilinear", mjpeg(5, 420)),
    "1080-bicubic-mjpeg-q5": (f"{NEXT_25},scale=1920:1080:flags=bicubic", mjpeg(5)),
    "h264-4M": (NEXT_25, h264("4M")),
    "h264-1M": (NEXT_25, h264("1M")),
    "range-washed": (f"{NEXT_25},lutrgb=r=16+val*219/255:g=16+val*219/255:b=16+val*219/255", YUYV),
    "range-crushed": (f"{NEXT_25},scale=out_range=full,format=yuv422p,setrange=limited", YUYV),
    "709-as-601": (f"{NEXT_25},scale=out_color_matrix=bt709,format=yuv422p", YUYV),
    "blend-60": (f"{NEXT},format=yuv422p,framerate=60:scene=100", YUYV),
    "blend-30": (f"{NEXT},format=yuv422p,framerate=30:scene=100", YUYV),
    "woven": (f"{SOFT},format=yuv422p,{WOVEN}", YUYV),
    "yadif": (f"{SOFT},format=yuv422p,{WOVEN},yadif=0", YUYV),
    "yadif-bob": (f"{SOFT},format=yuv422p,{WOVEN},yadif=1", YUYV),
    "bob-shifted": (
        f"{SOFT},scale=720:576:flags=bilinear,format=yuv444p,pad=720:578:0:1,crop=720:576:0:mod(n\\,2)",
        YUYV,
    ),
    "unsharp-0.5": (f"{NEXT_25},format=yuv422p,unsharp=5:5:0.5", YUYV),
    "unsharp-1": (f"{NEXT_25},format=yuv422p,unsharp=5:5:1.0", YUYV),
    "unsharp-720-q5": (f"{NEXT_25},scale=1280:720,format=yuv422p,unsharp=5:5:1.5", mjpeg(5)),
    "noise": (f"{NEXT_25},format=yuv422p,noise=alls=6:allf=t", YUYV),
    "noise-hqdn3d": (f"{NEXT_25},format=yuv422p,noise=alls=6:allf=t,hqdn3d", YUYV),
    "auto-levels": (f"{NEXT_25},normalize=independence=0:smoothing=3", YUYV),
    "auto-levels-30pc": (f"{NEXT_25},normalize=independence=0:smoothing=3:strength=0.3", YUYV),
    **{f"gain-{g}": (f"{NEXT_25},{gain(g)}", YUYV) for g in (0.85, 0.93, 1.07, 1.15)},
    "scanlines-50": (f"{NEXT_25},{scanlines(0.5)}", YUYV),
    "scanlines-50-480": (f"{NEXT_25},{scanlines(0.5)},scale=640:480:flags=bilinear", YUYV),
    "scanlines-50-720-q5": (f"{NEXT_25},{scanlines(0.5)},scale=1280:720:flags=bicubic", mjpeg(5)),
    "scanlines-75-480": (f"{NEXT_25},{scanlines(0.75)},scale=640:480:flags=bilinear", YUYV),
    "jitter-1-of-576": (
        f"{NEXT_25},pad=720:578:0:1,crop=720:576:0:gt(n\\,16)*eq(mod(n\\,3)\\,0)",
        YUYV,
    ),
    "jitter-2-of-576": (
        f"{NEXT_25},pad=720:580:0:2,crop=720:576:0:2*gt(n\\,16)*eq(mod(n\\,3)\\,0)",
        YUYV,
    ),
    "slip-1-of-576": (f"{NEXT_25},pad=720:578:0:1,crop=720:576:0:gt(n\\,15)", YUYV),
    "slip-1-across": (f"{NEXT_25},pad=722:576:1:0,crop=720:576:gt(n\\,15):0", YUYV),
}


PAL_CHAINS = {"pal-notch": 1, "pal-2d": 2, "pal-3d": 3}
"""In how many dimensions each decoder separates colour from brightness."""
_SOURCE = f"-f rawvideo -pix_fmt rgb24 -s {SIZE[0]}x{SIZE[1]} -r {RATE}"


def capture(name, pictures):
    """Put RGB pictures through a chain, and decode them. Gives the frames and their rate."""
    filters, codec = FFMPEG_CHAINS[name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "capture"
        log = _ffmpeg(_SOURCE, f"-vf {filters} {codec}", _joined(pictures), path)
        found = re.search(rb"Output #0.*?, (\d+)x(\d+).*?([\d.]+) fps", log.stderr, re.S)
        width, height, rate = int(found[1]), int(found[2]), float(found[3])
        if codec == YUYV:
            raw = np.fromfile(path, np.uint8).reshape(-1, height, width, 2)
            return [cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_YUYV) for frame in raw], rate
        if "mjpeg" in codec:
            jpegs = [b"\xff\xd8" + part for part in path.read_bytes().split(b"\xff\xd8")[1:]]
            return [cv2.imdecode(np.frombuffer(j, np.uint8), cv2.IMREAD_COLOR) for j in jpegs], rate
        return recording(path)[0], rate


def capture_pal(name, pictures, python):
    """As `capture`, through another's PAL encoder and decoder. `python` must have that package."""
    woven = _ffmpeg(_SOURCE, f"-vf {SOFT},format=yuv444p,{WOVEN} -f rawvideo", _joined(pictures))
    script = [python, Path(__file__).with_name("pal_codec.py"), str(PAL_CHAINS[name])]
    decoded = subprocess.run(
        script, input=woven.stdout, stdout=subprocess.PIPE, check=True, timeout=300
    )
    source = "-f rawvideo -pix_fmt yuv444p16le -s 720x576"
    bgr = _ffmpeg(source, "-pix_fmt bgr24 -f rawvideo", decoded.stdout).stdout
    return list(np.frombuffer(bgr, np.uint8).reshape(-1, 576, 720, 3)), RATE / 2


def _joined(pictures):
    return b"".join(picture.tobytes() for picture in pictures)


def _ffmpeg(source, options, data, output="-"):
    command = f"ffmpeg -filter_threads 1 {source} -i - -threads 1 {options}".split()
    done = subprocess.run([*command, output], input=data, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr[-600:]
    return done


def recording(path):
    """The frames of a video file, and their rate."""
    video, frames = cv2.VideoCapture(str(path)), []
    while (frame := video.read()[1]) is not None:
        frames.append(frame)
    return frames, video.get(cv2.CAP_PROP_FPS)
