"""A bench made of Fuse under Xvfb: a Spectrum and a picture that owe nothing to rig.virtual."""

import ctypes
import os
import struct
import subprocess
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files

import numpy as np

from rig.bench.video.video import WiredVideo
from rig.bench.wired import WiredBench
from rig.drivers.camera import DrainedCamera
from rig.drivers.devices import WallClock
from rig.drivers.journal import Journal
from rig.drivers.progress import no_progress
from rig.loading.loader import LoadReport
from rig.programs.formats import sna_bytes
from rig.spectrum.keys import Key
from rig.wires.boundary import Frame

TOOLS = ("Xvfb", "fuse-sdl", "xdotool")
WIDTH, HEIGHT = 640, 480
FRAME_S = 0.04
X_NAMES = {Key.CAPS: "Shift_L", Key.SYMBOL: "Control_L", Key.ENTER: "Return", Key.SPACE: "space"}


class FuseLoader:
    """Each load is a new Fuse."""

    def __init__(self, display, folder, clock):
        self._environment = {"DISPLAY": display, "HOME": str(folder), "PATH": os.environ["PATH"]}
        self._path = folder / "loaded.sna"
        self._clock = clock
        self._fuse = None

    def check(self, snapshot):
        assert snapshot.paging is None

    def check_run(self, presses, frames):
        """Its loads turn nothing off."""

    def load(self, snapshot, progress=no_progress, time_video=None, placing=None, presses=None):
        started_s = self._clock.now_s()
        self.close()
        size = self._path.write_bytes(sna_bytes(snapshot))
        options = "--no-sound --no-statusbar --no-confirm-actions --no-autosave-settings"
        options += " --machine 48 --graphics-filter 2x"
        rom = files("skoolkit") / "resources" / "48.rom"
        self._fuse = subprocess.Popen(
            ["fuse-sdl", *options.split(), "--rom-48", rom, "--snapshot", self._path],
            env=self._environment,
            stdout=subprocess.DEVNULL,
        )
        # With no window manager, keys go to the window under the pointer.
        wait = "search --sync --onlyvisible --name Fuse mousemove 5 5"
        subprocess.run(["xdotool", *wait.split()], env=self._environment, check=True, timeout=60)
        return LoadReport(self._clock.now_s() - started_s, size, lost=())

    def reset(self):
        raise AssertionError("Only a picture that has gone dark calls for this.")

    def close(self):
        if self._fuse:
            self._fuse.kill()
            self._fuse.wait()


class XKeyboard:
    """The X server times the strokes, as the adapter would. xdotool brings the library."""

    def __init__(self, display, clock):
        self._x = ctypes.CDLL("libXtst.so.6")
        self._x.XOpenDisplay.restype = ctypes.c_void_p
        self._display = ctypes.c_void_p(self._x.XOpenDisplay(display.encode()))
        assert self._display
        self._clock = clock
        self._gap_ms = 0
        self._up_s = 0.0

    def press(self, strokes, on_edge_of=None):
        for stroke in strokes:
            now_s = self._clock.now_s()
            start_s = max(now_s, self._up_s + self._gap_ms / 1000)
            self._send(stroke.chord, True, round(1000 * (start_s - max(now_s, self._up_s))))
            self._send(stroke.chord[::-1], False, stroke.hold_ms)
            self._up_s, self._gap_ms = start_s + stroke.hold_ms / 1000, stroke.gap_ms
        self._x.XFlush(self._display)
        return self._up_s

    def wired(self, key):
        return key

    def release_all(self):
        """Strokes cannot be taken back, but each ends with its keys up."""
        self._x.XSync(self._display, False)

    def close(self):
        self._x.XCloseDisplay(self._display)

    def _send(self, keys, down, delay_ms):
        for index, key in enumerate(keys):
            symbol = self._x.XStringToKeysym(X_NAMES.get(key, str(key).lower()).encode())
            code = self._x.XKeysymToKeycode(self._display, ctypes.c_ulong(symbol)) & 0xFF
            delay = ctypes.c_ulong(0 if index else delay_ms)
            self._x.XTestFakeKeyEvent(self._display, code, down, delay)


class Framebuffer:
    """A video source. Xvfb keeps its screen in an XWD file: a header, a colour map and pixels."""

    def __init__(self, path, clock):
        fields = struct.unpack_from(">25I", path.read_bytes())
        offset = fields[0] + 12 * fields[19]
        self._pixels = np.memmap(path, np.uint8, "r", offset, (HEIGHT, WIDTH, 4))
        self._clock = clock

    def read(self):
        self._clock.sleep(FRAME_S - self._clock.now_s() % FRAME_S)
        now_s = self._clock.now_s()
        return Frame(np.array(self._pixels[:, :, :3]), now_s)

    def close(self):
        """There is nothing to let go of."""


@contextmanager
def fuse_bench(folder):
    clock = WallClock()
    options = f"-displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp -noreset -r"
    with ExitStack() as opened:
        xvfb = opened.enter_context(
            subprocess.Popen(
                ["Xvfb", *options.split(), "-fbdir", folder], stdout=subprocess.PIPE, text=True
            )
        )
        opened.callback(xvfb.terminate)
        display = f":{int(xvfb.stdout.readline())}"
        loader = opened.enter_context(closing(FuseLoader(display, folder, clock)))
        keyboard = opened.enter_context(closing(XKeyboard(display, clock)))
        camera = DrainedCamera("Xvfb", lambda: Framebuffer(folder / "Xvfb_screen0", clock), clock)
        opened.callback(camera.close)
        journal = Journal(clock)
        video = WiredVideo(camera, clock, loader, keyboard, journal)
        yield WiredBench("fuse", clock, loader, keyboard, video, journal)
