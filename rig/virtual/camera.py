"""The virtual bench's camera: when its frames arrive or are lost, and what they cost the host."""

import math
import random
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rig.errors import BenchFault
from rig.screen.screen import COLUMNS, ROWS
from rig.spectrum.display import PIXEL_BYTES
from rig.virtual.connectors import RASTER_LINES, MachineDevice, Raster
from rig.virtual.video import CHAINS, Chain
from rig.wires.boundary import Camera, ChoreClock, Clock, Frame, Image, PastFrames

_NO_SIGNAL = Raster(bytes(PIXEL_BYTES + ROWS * COLUMNS), False, bytes(RASTER_LINES))
_FIELD_S = 0.02
_DEADLINE_S = 5.0
_TIE_S = 1e-9
"""Times as close as this are the same but for rounding."""
_HISTORY_S = 0.5
"""How far back to look for a picture to repeat in place of a lost frame."""


class _Batch(NamedTuple):
    """Some frames that have not been drawn."""

    arrivals_s: list[float]
    draw: Callable[[], list[Raster | None]]
    """Gives the earlier and the later raster of each."""


class _PastFrames:
    """PastFrames of which nothing is drawn, even by the ULA, until they are asked for."""

    def __init__(self, make_chain: Callable[[], Chain]) -> None:
        self.batches: deque[_Batch] = deque()
        self._make_chain = make_chain

    def forget(self, before_s: float) -> None:
        while len(self.batches) > 1 and self.batches[1].arrivals_s[0] <= before_s:
            self.batches.popleft()

    def since(self, time_s: float) -> Iterator[Frame]:
        self.forget(time_s)
        chain, last = self._make_chain(), None
        for arrivals_s, draw in self.batches:
            rasters = [raster or _NO_SIGNAL for raster in draw()]
            for number in range(max(bisect_right(arrivals_s, time_s) - 1, 0), len(arrivals_s)):
                if (fields := rasters[2 * number : 2 * number + 2]) != last:
                    yield Frame(chain.picture(*fields), arrivals_s[number])
                last = fields


class VirtualCamera:
    """A virtual machine's video. It draws only the frames asked for, and few of a still screen."""

    def __init__(
        self,
        machine: MachineDevice,
        clock: ChoreClock,
        kind: str = "hdmi",
        *,
        frame_faults: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.chain = CHAINS[kind](seed)
        self.period_s = self.chain.period_s
        self.latency_s = self.chain.latency_s
        self._kind = kind
        self._machine = machine
        self._clock = clock
        self._frame_faults = frame_faults
        self._seed = seed
        self._rasters = (_NO_SIGNAL, _NO_SIGNAL)
        self._takes: dict[int, Image] = {}
        self._take = 0
        self._phase_s = 0.0
        self._last: tuple[int, Image] | None = None

    def frame(self, after_s: float) -> Frame:
        deadline_s = max(after_s, self._clock.now_s()) + _DEADLINE_S
        slot = self._newest_slot()
        while (
            slot < 0 or self._arrival_s(slot) <= after_s + _TIE_S or self._fate(slot) == "dropped"
        ):
            slot += 1
            if self._arrival_s(slot) > deadline_s:
                self._clock.sleep(deadline_s - self._clock.now_s())
                raise BenchFault(
                    f"No new frame came from the video in {_DEADLINE_S:.0f} s. "
                    "Lower `frames` in --faults."
                )
        arrived_s = self._arrival_s(slot)
        if (wait_s := arrived_s - self._clock.now_s()) > 0:
            self._clock.sleep(wait_s)
        return Frame(self._picture(slot), arrived_s)

    def frames(self, after_s: float, until_s: float) -> Iterator[Frame]:
        for slot in range(self._slot_at(after_s) + 1, self._slot_at(until_s) + 1):
            self._clock.sleep(max(self._arrival_s(slot) - self._clock.now_s(), 0))
            if self._fate(slot) != "dropped":
                yield Frame(self._picture(slot), self._arrival_s(slot))

    @contextmanager
    def keeping(self, seconds: float) -> Iterator[PastFrames]:
        # A chain of its own, so that drawing these leaves the noise of later frames as it was.
        past = _PastFrames(partial(CHAINS[self._kind], self._seed))
        next_slot = self._slot_at(self._clock.now_s())

        def catch_up() -> None:
            nonlocal next_slot
            now_s = self._clock.now_s()
            slots = range(next_slot, self._slot_at(now_s) + 1)
            next_slot = slots.stop
            if whole := [slot for slot in slots if self._fate(slot) == "whole"]:
                times_s = [time_s for slot in whole for time_s in self._fields_s(slot)]
                arrivals_s = [self._arrival_s(slot) for slot in whole]
                past.batches.append(_Batch(arrivals_s, self._machine.rasters_later(times_s)))
            past.forget(now_s - seconds)

        with self._clock.repeating(_HISTORY_S, catch_up):
            yield past
        catch_up()

    def close(self) -> None:
        self._takes.clear()

    def start_afresh(self) -> None:
        """Have a frame arrive now, and the noise from now on be as it was at first."""
        self._phase_s = self._clock.now_s() % self.period_s
        self.chain = CHAINS[self._kind](self._seed)
        self._takes.clear()
        self._take, self._last = 0, None

    def _arrival_s(self, slot: int) -> float:
        return self._phase_s + slot * self.period_s

    def _slot_at(self, time_s: float) -> int:
        return math.floor((time_s - self._phase_s + _TIE_S) / self.period_s)

    def _newest_slot(self) -> int:
        """The last frame that arrived, or failing that an old slot in which none did."""
        slot = self._slot_at(self._clock.now_s())
        oldest = slot - _HISTORY_S / self.period_s
        while slot > oldest and self._fate(slot) == "dropped":
            slot -= 1
        return slot

    def _fate(self, slot: int) -> str:
        """Whether a frame is whole, dropped or repeated: the same however often the host looks."""
        if not self._frame_faults:
            return "whole"
        chance = random.Random(f"frames {self._seed} {slot}").random()
        if chance >= self._frame_faults:
            return "whole"
        return "dropped" if chance < self._frame_faults / 2 else "repeated"

    def _picture(self, slot: int) -> Image:
        oldest = slot - _HISTORY_S / self.period_s
        while self._fate(slot) != "whole":
            slot -= 1
            if self._last and (slot <= self._last[0] or slot < oldest):
                return self._last[1]
            if slot < oldest:
                break
        if self._last is None or self._last[0] != slot:
            self._last = (slot, self._draw(slot))
        return self._last[1]

    def _fields_s(self, slot: int) -> tuple[float, float]:
        """The times of the earlier and the later raster in a frame."""
        time_s = self._arrival_s(slot) - self.latency_s
        return time_s - _FIELD_S if self.chain.woven else time_s, time_s

    def _draw(self, slot: int) -> Image:
        earlier_s, later_s = self._fields_s(slot)
        earlier = self._raster_at(earlier_s)
        rasters = earlier, earlier if later_s == earlier_s else self._raster_at(later_s)
        if rasters != self._rasters:
            self._rasters = rasters
            self._takes.clear()
        self._take = (self._take + 1) % self.chain.takes
        if self._take not in self._takes:
            self._takes[self._take] = self.chain.picture(*rasters)
        return self._takes[self._take]

    def _raster_at(self, time_s: float) -> Raster:
        raster = (self._machine.raster_at(time_s) if time_s >= 0 else None) or _NO_SIGNAL
        # With nothing flashing, FLASH's phase is no reason to draw the picture again.
        if raster.flash_swapped and not raster.flashing.any():
            return replace(raster, flash_swapped=False)
        return raster


class ChargingCamera:
    """A Camera that charges the host `frame_s` of bench time for each new frame that it reads."""

    def __init__(self, camera: Camera, clock: Clock, frame_s: float) -> None:
        self._camera = camera
        self._clock = clock
        self._frame_s = frame_s
        self._charged_s: float | None = None

    def frame(self, after_s: float) -> Frame:
        frame = self._camera.frame(after_s)
        if frame.arrived_s != self._charged_s:
            self._charged_s = frame.arrived_s
            self._clock.sleep(self._frame_s)
        return frame

    def frames(self, after_s: float, until_s: float) -> Iterator[Frame]:
        # Frames queue for a slow host, so it loses none, but finishes late.
        free_s = self._clock.now_s()
        for frame in self._camera.frames(after_s, until_s):
            free_s = max(free_s, frame.arrived_s) + self._frame_s
            yield frame
        self._clock.sleep(max(free_s - self._clock.now_s(), 0))

    def keeping(self, seconds: float) -> AbstractContextManager[PastFrames]:
        return self._camera.keeping(seconds)

    def close(self) -> None:
        self._camera.close()
