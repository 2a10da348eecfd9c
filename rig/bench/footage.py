"""A wired bench's footage: frames that its camera keeps, and that are read only for a film."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeAlias

from rig.bench.bench import Frames
from rig.bench.key_schedule import KeySchedule, changes_of
from rig.bench.video.video import WiredVideo
from rig.drivers.keyboard import KeyChange, Stroke
from rig.spectrum.display import PAPER_AREA, Shades
from rig.spectrum.keys import Control
from rig.spectrum.models import ZX48, Model
from rig.spectrum.presses import NO_PRESSES, Keys, Presses
from rig.vision.calibrate.calibration import Calibration
from rig.vision.drawing import likeliest_shades
from rig.vision.read.border import likeliest_border
from rig.vision.read.drift import Follower
from rig.vision.read.reader import NOTHING
from rig.wires.boundary import Clock, Image

_Wiring: TypeAlias = Callable[[Control], Control]


class KeyLog:
    """The keys that the latest program has been sent, as the adapter is to time them."""

    def __init__(self) -> None:
        self.begin(ZX48, 0.0, NO_PRESSES)

    def begin(self, model: Model, frame_0_s: float, presses: Presses) -> None:
        self.model, self.frame_0_s = model, frame_0_s
        self.schedule = KeySchedule(model, presses)

    def add(
        self,
        changes: Sequence[KeyChange],
        gap_ms: int,
        wired: _Wiring,
        sent_s: float,
        on_edge: bool,
    ) -> None:
        changes = [change._replace(key=wired(change.key)) for change in changes]
        self.schedule.play(changes, gap_ms, self.t_at(sent_s), on_edge=on_edge)

    def add_strokes(
        self, strokes: Sequence[Stroke], wired: _Wiring, sent_s: float, on_edge: bool
    ) -> None:
        held = self.schedule.left_down
        changes = [change for change in changes_of(strokes) if wired(change.key) not in held]
        self.add(changes, strokes[-1].gap_ms if strokes else 0, wired, sent_s, on_edge)

    def release(self, time_s: float) -> None:
        self.schedule.release(self.t_at(time_s))

    def t_at(self, time_s: float) -> int:
        return round((time_s - self.frame_0_s) * self.model.clock_hz)


@dataclass(frozen=True)
class LoggedFrames:
    """A count of frames that also puts the keys which it holds into a KeyLog."""

    frames: Frames
    log: KeyLog
    wired: _Wiring

    @property
    def current(self) -> int:
        return self.frames.current

    def start_s(self, frame: int) -> float:
        return self.frames.start_s(frame)

    def wait_for(self, frame: int) -> None:
        self.frames.wait_for(frame)

    def hold(self, keys: Keys) -> int:
        frame = self.frames.hold(keys)
        self.log.schedule.hold_from(frame, frozenset(map(self.wired, keys)))
        return frame

    def check(self) -> None:
        self.frames.check()


class VideoFootage:
    """Footage that has a reader of its own, so that it leaves the test's as it was."""

    is_exact = False

    def __init__(self, video: WiredVideo, clock: Clock, keys: KeyLog, seconds: float) -> None:
        self._video = video
        self._clock = clock
        self._model, self._frame_0_s, self._schedule = keys.model, keys.frame_0_s, keys.schedule
        self._drift = video.drift
        self._keeping = ExitStack()
        self._frames = self._keeping.enter_context(video.camera.keeping(seconds + 1))
        self._end_s: float | None = None
        self._calibration: Calibration | None = None

    @property
    def frame(self) -> int:
        now_s = self._clock.now_s() if self._end_s is None else self._end_s
        return int((now_s - self._frame_0_s) / self._model.frame_s)

    @property
    def presses(self) -> Presses:
        return self._schedule.presses_until((self.frame + 1) * self._model.frame_t)

    def stop(self) -> None:
        self._end_s = self._clock.now_s()
        self._keeping.close()
        self._calibration = self._video.calibration

    def pictures(self, first_frame: int) -> Iterator[tuple[int, Shades]]:
        if (calibration := self._calibration) is None:
            return
        reader, frame_s = calibration.reader(self._drift), self._model.frame_s
        # The latency is the longest. Where two frames are woven, it has one of them to spare.
        arrival_s = self._frame_0_s + calibration.latency_s
        arrival_s -= 0 if calibration.field is None else frame_s
        shades, frame = None, first_frame - 2
        for each in self._frames.since(arrival_s + first_frame * frame_s):
            if each.image.shape[1::-1] == calibration.size:
                shades = _read(reader, each.image, shades)
            else:
                shades = likeliest_shades(NOTHING, None)
            dated = math.ceil((each.arrived_s - arrival_s) / frame_s)
            # Video has a rate of its own, so two successive frames may be dated alike.
            frame = dated + 1 if dated <= frame else dated
            yield min(max(frame, first_frame), self.frame), shades


def _read(reader: Follower, image: Image, before: Shades | None) -> Shades:
    screen = reader.read(image)
    shades = likeliest_shades(screen, before)
    if screen.border is None and screen.bitmap.has_colours.any():
        paper, view = shades[PAPER_AREA].copy(), reader.view
        shades[:] = likeliest_border(view.sharp, view.response.palette)[:, None]
        shades[PAPER_AREA] = paper
    return shades
