"""An emulator bench's picture, in which every pixel is known."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rig.bench.bench import Sighting
from rig.bench.emulator.engine import ExactFrame
from rig.bench.emulator.timeline import Timeline
from rig.drivers.progress import Progress, no_progress
from rig.screen.layers import screen_of_picture
from rig.spectrum.cells import HEIGHT, WIDTH, Region
from rig.spectrum.display import BORDER_PX, Shades
from rig.vision.drawing import draw_shades
from rig.vision.geometry import Floats
from rig.vision.golden.discrepancies import Detail
from rig.vision.golden.exact import ExactComparer, exact_golden
from rig.vision.golden.files import Golden
from rig.wires.boundary import Frame

_RECENT_FRAMES = 4


@dataclass(frozen=True)
class _Black:
    """The ExactFrame until a program is loaded."""

    def shades(self) -> Shades:
        return np.zeros((HEIGHT + 2 * BORDER_PX, WIDTH + 2 * BORDER_PX), np.uint8)

    def flashed(self) -> None:
        return None


class ExactVideo:
    """The Video of an emulator. It draws and reads only the frames that are looked at."""

    noisy = False
    can_freeze_unseen = False
    calibration = None

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._recent: deque[tuple[ExactFrame, Sighting]] = deque(maxlen=_RECENT_FRAMES)
        self._seen_s = -1.0

    @property
    def corners(self) -> Floats:
        corners = np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)], np.float32)
        return corners + np.float32(BORDER_PX)

    def prepare(self, progress: Progress = no_progress) -> None:
        """There is nothing to calibrate."""

    def look(self, after_s: float | None = None) -> Sighting:
        timeline = self._timeline
        frame = max(timeline.current - 1, self._first_after(max(after_s or 0, self._seen_s)))
        timeline.wait_for(frame + 1)
        picture = timeline.engine.picture() if timeline.has_program else _Black()
        return self._sight(picture, timeline.seconds_at(self._top_t(frame)))

    def every_frame(self, seconds: float) -> Iterator[Sighting]:
        sighting = self.look(began_s := self._timeline.now_s())
        while sighting.shown_s <= began_s + seconds:
            yield sighting
            sighting = self.look(sighting.shown_s)

    def comparer(self, golden: Golden, ignore: Sequence[Region], detail: Detail) -> ExactComparer:
        return ExactComparer(golden, ignore)

    def golden_of(self, sightings: Sequence[Sighting], border: bool = False) -> Golden:
        golden = exact_golden([(each.screen.bitmap, each.shown_s) for each in sightings])
        return golden if border else replace(golden, border=None)

    def _top_t(self, frame: int) -> int:
        """When the beam begins a frame's picture."""
        model = self._timeline.model
        return frame * model.frame_t + (model.first_paper_line - BORDER_PX) * model.line_t

    def _first_after(self, time_s: float) -> int:
        """The first of the program's frames that is drawn later than a time."""
        since_t = self._timeline.t_at(time_s) - self._top_t(0)
        return max(since_t // self._timeline.model.frame_t + 1, 0)

    def _sight(self, picture: ExactFrame, shown_s: float) -> Sighting:
        self._seen_s, now_s = shown_s, self._timeline.now_s()
        for known, sighting in reversed(self._recent):
            if known == picture:
                return replace(sighting, frame=Frame(sighting.frame.image, now_s), shown_s=shown_s)
        self._recent.append((picture, sighting := sighting_of(picture, now_s, shown_s)))
        return sighting


def sighting_of(picture: ExactFrame, arrived_s: float, shown_s: float) -> Sighting:
    shades = picture.shades()
    screen = screen_of_picture(shades, picture.flashed())
    return Sighting(Frame(draw_shades(shades), arrived_s), screen, shown_s)
