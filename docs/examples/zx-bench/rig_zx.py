"""The `zx` package's 48K as a bench."""

import tempfile
from pathlib import Path

import numpy as np
import zx

import rig


class Zx:
    machine = "48k"
    has_sound = False

    def __init__(self, options, folder, kempston):
        if options or kempston:
            raise rig.UsageError("It takes no options, and has no Kempston interface.")

    def load(self, z80_file):
        self._spectrum = zx.Spectrum(headless=True)
        self._spectrum.set_on_input_callback(self._read_port)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "program.z80").write_bytes(z80_file)
            self._spectrum._load_file(f"{folder}/program.z80")

    def run(self, frames, keys):
        self._keys = keys
        for _ in range(frames):
            self._spectrum.run(duration=0.001)  # It runs to the end of a frame.
        pixels = np.frombuffer(self._spectrum.get_frame_pixels(), np.uint8).reshape(-1, 352, 4)
        blue, green, red = (pixels[..., channel] > 0 for channel in range(3))
        bright = pixels[..., :3].max(axis=2) == 255
        return rig.EmulatorOutput(blue + 2 * red + 4 * green + 8 * bright, paper_at=(48, 48))

    def close(self):
        self._spectrum = None

    def _read_port(self, port):
        if port & 1:
            return 0xFF
        pulled = {1 << key.bit for key in self._keys if not port >> 8 + key.half_row & 1}
        return 0xBF - sum(pulled)
