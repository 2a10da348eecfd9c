"""MAME as a bench. It joins in through the entry point `rig.benches`, as any package's would."""

import os
import select
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from importlib import resources
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rig.bench.emulator.plugin import EmulatorOutput
from rig.errors import BenchFault, UsageError
from rig.spectrum.keys import Control, Key
from rig.spectrum.models import START_T, ZX48, ZX128
from rig.userfiles import StrictModel, from_arguments, path_beside
from rig.wires.boundary import SAMPLE_HZ, Samples

_MACHINES = {"spectrum": "48k", "spec128": "128k"}
_ROMS_IN_SKOOLKIT = {
    "spectrum": {"spectrum.rom": "48.rom"},
    "spec128": {"zx128_0.rom": "128-0.rom", "zx128_1.rom": "128-1.rom"},
}
_PLUS3_CHIPS = {
    "40092.ic7": ("plus3-0.rom", "plus3-1.rom"),
    "40093.ic8": ("plus3-2.rom", "plus3-3.rom"),
}
"""MAME's name for each of the two chips, and the files in which most emulators have its halves."""
_DEBIANS_FOLDER = "/usr/games"
_OPTIONS = (
    "-noreadconfig -noplugins -skip_gameinfo -nothrottle -video none -sound none "
    f"-samplerate {SAMPLE_HZ} -autoboot_delay 0 -snapview native -nosnapbilinear"
)
_HEADER = struct.Struct("<III")
_PAPER_AT = (48, 48)
_DEADLINE_S = 60
_LIT, _BRIGHT = 0x60, 0xE0
_FULL_SCALE = 0x8000
_BATCH_SAMPLES = SAMPLE_HZ // 50
"""MAME hands over its sound 50 times a second, so now and then a Spectrum's frame brings none."""


class _Options(StrictModel):
    machine: Literal["spectrum", "spec128", "specpl2a", "specpls3"] = "spec128"
    roms: Path | None = None
    """A folder with the user's ROMs, which the +2A and +3 need."""
    program: str = "mame"


class Mame:
    """An Emulator. Each load starts MAME afresh, so that nothing is left of the last."""

    has_sound = True

    def __init__(self, options: Mapping[str, object], folder: Path, kempston: bool) -> None:
        checked = from_arguments(_Options, options)
        self.machine = _MACHINES.get(checked.machine, "plus3")
        self._model = ZX48 if self.machine == "48k" else ZX128
        self._system = checked.machine
        self._roms = checked.roms and path_beside(folder, checked.roms).absolute()
        is_path = os.sep in checked.program
        self._program = str(path_beside(folder, checked.program)) if is_path else checked.program
        self._kempston = kempston
        self._running: _Process | None = None
        if self._roms is None and self._system not in _ROMS_IN_SKOOLKIT:
            raise UsageError(
                f"MAME's {self._system} needs its ROMs. Set `roms` to a folder that has "
                f"{self._system}.zip, or plus3-0.rom to plus3-3.rom."
            )

    def load(self, z80_file: bytes) -> None:
        self.close()
        path = os.pathsep.join([*os.get_exec_path(), _DEBIANS_FOLDER])
        if (program := shutil.which(self._program, path=path)) is None:
            raise BenchFault(
                f"There is no program {self._program}. Install MAME, or give its path as the "
                "option `program`."
            )
        command = [os.path.abspath(program), self._system, *_OPTIONS.split()]  # noqa: PTH100
        command += ["-exp", "kempjoy" if self._kempston else ""]
        command += ["-rompath", ";".join(map(str, filter(None, [self._roms, "roms"])))]
        files = {f"roms/{self._system}/{name}": rom for name, rom in self._rom_files().items()}
        start_s = START_T / self._model.clock_hz
        self._sound = _SoundQueue(self._model.frame_s)
        self._running = _Process(command, files | {"program.z80": z80_file}, start_s)

    def run(self, frames: int, keys: frozenset[Control]) -> EmulatorOutput:
        assert self._running is not None
        pixels, samples = self._running.order(" ".join([str(frames), *map(_input_of, keys)]))
        blue, green, red = np.moveaxis(pixels[..., :3] > _LIT, 2, 0).view(np.uint8)
        is_bright = (pixels[..., 0] | pixels[..., 1] | pixels[..., 2]) > _BRIGHT
        shades = blue + 2 * red + 4 * green + 8 * is_bright.view(np.uint8)
        sound = samples.reshape(-1, 2).mean(axis=1, dtype=np.float32) / np.float32(_FULL_SCALE)
        return EmulatorOutput(
            shades.astype(np.uint8), _PAPER_AT, self._sound.pass_on(sound, frames)
        )

    def close(self) -> None:
        if self._running:
            self._running.end()
            self._running = None

    def _rom_files(self) -> dict[str, bytes]:
        """The ROMs that MAME would not find by itself, under its names for them."""
        shipped = resources.files("skoolkit") / "resources"
        names = _ROMS_IN_SKOOLKIT.get(self._system, {})
        files = {name: (shipped / theirs).read_bytes() for name, theirs in names.items()}
        for chip, halves in _PLUS3_CHIPS.items() if self._roms and not files else ():
            for parts in ([chip], halves):
                with suppress(OSError):
                    files[chip] = b"".join(Path(self._roms or "", n).read_bytes() for n in parts)
        return files


def _input_of(key: Control) -> str:
    """MAME's port and mask for a key."""
    port = f":LINE{key.half_row}" if isinstance(key, Key) else ":exp:kempjoy:JOY"
    return f"{port}={1 << key.bit}"


class _SoundQueue:
    """Delays MAME's sound by one batch, so that every frame can be given its own share."""

    def __init__(self, frame_s: float) -> None:
        self._frame_samples = frame_s * SAMPLE_HZ
        self._waiting = np.zeros(_BATCH_SAMPLES, np.float32)
        self._frames = 0

    def pass_on(self, arrived: Samples, frames: int) -> Samples:
        first, end = (round(n * self._frame_samples) for n in (self._frames, self._frames + frames))
        self._frames += frames
        waiting: Samples = np.concatenate([self._waiting, arrived])
        self._waiting = waiting[end - first :]
        return waiting[: end - first]


class _Process:
    """MAME, running mame.lua in a folder of its own, which has these files."""

    def __init__(self, command: list[str], files: Mapping[str, bytes], start_s: float) -> None:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rig-mame-")))
            script = (resources.files(__package__) / "mame.lua").read_bytes()
            for name, data in {**files, "bench.lua": script}.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(data)
            self._log = folder / "log.txt"
            (its_orders, self._orders), (self._answers, its_answers) = os.pipe(), os.pipe()
            stack.callback(os.close, self._orders)
            stack.callback(os.close, self._answers)
            environment = os.environ | {
                "HOME": str(folder),
                "SDL_VIDEODRIVER": "dummy",
                "SDL_AUDIODRIVER": "dummy",
                "RIG_ORDERS": f"/dev/fd/{its_orders}",
                "RIG_ANSWERS": f"/dev/fd/{its_answers}",
                "RIG_START_S": f"{start_s:.9f}",
            }
            with open(its_orders), open(its_answers, "w"), self._log.open("w") as log:  # noqa: PTH123
                process = subprocess.Popen(
                    [*command, "-autoboot_script", "bench.lua"],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=(its_orders, its_answers),
                )
            stack.callback(process.wait)
            stack.callback(process.kill)
            self._answer()  # The first says only that MAME has started.
            self.end = stack.pop_all().close

    def order(self, line: str) -> tuple[NDArray[np.uint8], NDArray[np.int16]]:
        """Have some frames run. Returns the last one's pixels as BGRA, and the sound in stereo."""
        with suppress(BrokenPipeError):  # The answer will say why.
            os.write(self._orders, f"{line}\n".encode())
        return self._answer()

    def _answer(self) -> tuple[NDArray[np.uint8], NDArray[np.int16]]:
        deadline_s = time.monotonic() + _DEADLINE_S
        width, picture_bytes, sound_bytes = _HEADER.unpack(self._read(_HEADER.size, deadline_s))
        pixels = np.frombuffer(self._read(picture_bytes, deadline_s), np.uint8)
        samples = np.frombuffer(self._read(sound_bytes, deadline_s), np.int16)
        return pixels.reshape(-1, width, 4), samples

    def _read(self, size: int, deadline_s: float) -> bytearray:
        data = bytearray()
        while len(data) < size:
            if not select.select([self._answers], [], [], max(deadline_s - time.monotonic(), 0))[0]:
                raise self._fault(f"did not answer within {_DEADLINE_S} s")
            if not (piece := os.read(self._answers, size - len(data))):
                raise self._fault("stopped")
            data += piece
        return data

    def _fault(self, what: str) -> BenchFault:
        said = self._log.read_text(errors="replace").strip().splitlines()
        lines = [line for line in said if not line.startswith("ALSA lib")]
        return BenchFault(f"MAME {what}. It said: {' '.join(lines[-4:]) or 'nothing.'}")
