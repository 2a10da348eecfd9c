"""The protocol by which a package makes any emulator a bench, and the Engine that drives one."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from rig.errors import BenchFault, MissingAbility, RigError
from rig.programs.formats import snapshot_file
from rig.spectrum.cells import HEIGHT, WIDTH
from rig.spectrum.display import BORDER_PX, Shades
from rig.spectrum.keys import Joy, Key
from rig.spectrum.models import Model
from rig.spectrum.presses import NO_KEYS, Keys
from rig.spectrum.snapshot import BANK_BYTES, Snapshot
from rig.spectrum.tape import Block
from rig.wires.boundary import LONGEST_SOUND_S, SAMPLE_HZ, Samples

_MOST_FRAMES = 50
"""An emulator is asked for so many at once, so that each answer is small and comes soon."""
_SHADES = 16


@dataclass(frozen=True, eq=False)
class EmulatorOutput:
    """What an emulator drew and played in some frames."""

    picture: NDArray[np.uint8]
    """The last of the frames, by line, with some border: colours 0-7, and 8 more for BRIGHT."""
    paper_at: tuple[int, int]
    """The x and y of the paper's top left pixel in the picture."""
    sound: NDArray[np.float32] | None = None
    """One channel from -1 to 1, for all the frames, at any rate from 44,100 samples a second."""


class Emulator(Protocol):
    """An emulator that the rig drives a frame at a time.

    Its entry point in `rig.benches` is called with the bench's `options`, the config's folder, and
    whether to fit a Kempston interface. That call only checks the options, and starts nothing.
    """

    @property
    def machine(self) -> Literal["48k", "128k", "plus3"]:
        """Which Spectrum it is. The last stands for the +2A too."""
        ...

    @property
    def has_sound(self) -> bool: ...

    def load(self, z80_file: bytes) -> None:
        """Start this .z80 snapshot at the beginning of a frame, whatever ran before."""
        ...

    def run(self, frames: int, keys: frozenset[Key | Joy]) -> EmulatorOutput:
        """Run so many frames with just these keys down."""
        ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class _Drawn:
    """A Picture of which only the pixels are known."""

    pixels: bytes

    def shades(self) -> Shades:
        return np.frombuffer(self.pixels, np.uint8).reshape(-1, WIDTH + 2 * BORDER_PX)

    def flashed(self) -> None:
        return None


class PluginEngine:
    """The Engine of an Emulator, which can only run whole frames.

    A frame runs once its end has come, with the keys that were down as it began. A key that went
    down and up again within one frame is down for the next, so that none is lost.
    """

    def __init__(self, name: str, emulator: Emulator, model: Model) -> None:
        self._name = name
        self._emulator = emulator
        self._model = model
        self._begin()

    def _begin(self) -> None:
        self._frames_run = 0
        self._frames_keys: Keys | None = None
        """The keys of the frame that is under way, once time has passed in it."""
        self._keys = self._touched = NO_KEYS
        self._output: EmulatorOutput | None = None
        self._sounds: deque[tuple[int, Samples]] = deque()
        """Each stretch of sound, after the number of its first sample."""

    def start(self, snapshot: Snapshot) -> None:
        self._begin()
        if self._model.has_paging and snapshot.paging is None:
            # Emulators differ in whether they would lock the paging, or change to a 48K.
            banks = dict.fromkeys(range(8), bytes(BANK_BYTES)) | dict(snapshot.banks)
            snapshot = replace(snapshot, banks=banks, paging=snapshot.port_7ffd)
        with self._blaming_it():
            self._emulator.load(snapshot_file(snapshot, ".z80"))

    def run_until(self, end_t: int) -> int:
        if self._frames_keys is None:
            self._frames_keys, self._touched = self._keys, NO_KEYS
        while (due := end_t // self._model.frame_t - self._frames_run) > 0:
            keys, following = self._frames_keys, self._keys | self._touched
            self._run(min(due, _MOST_FRAMES) if keys == following == self._keys else 1, keys)
            self._frames_keys, self._touched = following, NO_KEYS
        return end_t

    def set_keys(self, keys: Keys) -> None:
        self._touched |= keys - self._keys
        self._keys = keys

    def check_tape(self) -> None:
        raise MissingAbility(
            f"The driver {self._name} cannot play a tape in real time. Use the bench `emulator`, "
            "or one with wires."
        )

    def play_tape(self, blocks: Sequence[Block], start_t: int) -> int:
        self.check_tape()
        return start_t

    def picture(self) -> _Drawn:
        assert self._output is not None
        (left, top), picture = self._output.paper_at, np.asarray(self._output.picture)
        # Where the emulator shows less border than the rig does, its edge is drawn out.
        lines, columns = (
            np.arange(first - BORDER_PX, first + size + BORDER_PX).clip(0, most - 1)
            for first, size, most in zip((top, left), (HEIGHT, WIDTH), picture.shape, strict=True)
        )
        return _Drawn(picture[lines][:, columns].astype(np.uint8).tobytes())

    def sound(self, start_s: float, end_s: float) -> Samples:
        first, end = round(start_s * SAMPLE_HZ), round(end_s * SAMPLE_HZ)
        samples = np.zeros(end - first, np.float32)
        for at, piece in self._sounds:
            if (since := max(at, first)) < (until := min(at + len(piece), end)):
                samples[since - first : until - first] = piece[since - at : until - at]
        return samples

    def close(self) -> None:
        with self._blaming_it():
            self._emulator.close()

    def _run(self, frames: int, keys: Keys) -> None:
        with self._blaming_it():
            self._output = output = self._emulator.run(frames, keys)
            _check(output, self._emulator.has_sound)
        first, end = (
            round((self._frames_run + more) * self._model.frame_s * SAMPLE_HZ)
            for more in (0, frames)
        )
        self._frames_run += frames
        if output.sound is not None:
            places = np.arange(end - first) * len(output.sound) / (end - first)
            piece = np.interp(places, np.arange(len(output.sound)), output.sound)
            self._sounds.append((first, piece.astype(np.float32)))
            while self._sounds[0][0] < first - (LONGEST_SOUND_S + 1) * SAMPLE_HZ:
                self._sounds.popleft()

    @contextmanager
    def _blaming_it(self) -> Iterator[None]:
        """Whatever goes wrong in another package's code is a fault of the bench."""
        try:
            yield
        except RigError:
            raise
        except Exception as error:
            raise BenchFault(f"The driver {self._name} failed: {error!r}.") from error


def _check(output: EmulatorOutput, has_sound: bool) -> None:
    picture, (left, top) = np.asarray(output.picture), output.paper_at
    if picture.ndim != 2 or picture.max() >= _SHADES:
        raise ValueError("a picture must have one number from 0 to 15 for each pixel")
    if not (0 < top < picture.shape[0] - HEIGHT and 0 < left < picture.shape[1] - WIDTH):
        raise ValueError("a picture must have the whole paper, and some border on every side")
    if has_sound and (output.sound is None or not len(output.sound)):
        raise ValueError("it has sound, but gave none")
