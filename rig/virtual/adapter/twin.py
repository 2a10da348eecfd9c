"""The firmware's twin. One suite of tests holds it and the compiled firmware to the same rules."""

import math
import random
from collections import deque
from collections.abc import Sequence

from rig.virtual.adapter.board import BOOTLOADER_S, Chip, Edge, Output, Task
from rig.virtual.adapter.link import HostLink
from rig.virtual.adapter.sequencer import Sequencer
from rig.virtual.connectors import Burst
from rig.wires.adapter import BAUD, END

_BAUD_TOLERANCE = 0.03


class Twin:
    """A Board that runs the firmware's logic in Python."""

    def __init__(self, key_faults: float = 0.0, seed: int = 0) -> None:
        self._key_faults = key_faults
        self._chance = random.Random(f"keys {seed}")
        self._chip = Chip()
        self._inbox: deque[tuple[float, bytes]] = deque()
        self._wake_s = 0.0
        self._boot()

    def hear(self, burst: Burst) -> None:
        if abs(burst.baud / BAUD - 1) > _BAUD_TOLERANCE:
            return
        start = 0
        while start < len(burst.data):
            end = burst.data.find(END, start + 1) + 1 or len(burst.data)
            self._inbox.append((burst.start_s + end * burst.byte_s, burst.data[start:end]))
            start = end

    def take_sent(self) -> Sequence[tuple[float, int]]:
        sent, finished = self._link.sent, []
        while sent and sent[0][0] <= self._chip.now_s:
            finished.append(sent.popleft())
        return finished

    def run_until(self, time_s: float) -> Sequence[Edge]:
        chip, link, inbox = self._chip, self._link, self._inbox
        while True:
            heard_s = inbox[0][0] if inbox else math.inf
            next_s = min(heard_s, link.silence_due_s, self._wake_s)
            if next_s > time_s:
                break
            chip.now_s = max(next_s, chip.now_s)
            if next_s == heard_s:
                _, data = inbox.popleft()
                if heard_s > self._deaf_until_s:
                    link.hear(data)
            elif next_s == link.silence_due_s:
                link.fall_silent()
            self._resume()
        chip.now_s = time_s
        edges = []
        while chip.edges and chip.edges[0].time_s <= time_s:
            edges.append(chip.edges.popleft())
        return edges

    def pull_ps2(self, clock: bool, data: bool) -> None:
        self._chip.machine_pulls_clock = clock
        self._chip.machine_pulls_data = data
        self._wake_s = self._chip.now_s

    def restart(self) -> None:
        chip = self._chip
        if chip.edges:  # They will now never happen, so the switches are not as `levels` says.
            chip.edges.clear()
            chip.levels[Output.SWITCHES] = -1
        for output in Output:
            chip.set(output, 0)
        self._boot()

    def _boot(self) -> None:
        self._link = HostLink(self._chip)
        self._sequencer = Sequencer(self._chip, self._link, self._key_faults, self._chance)
        self._wake_s = self._deaf_until_s = self._chip.now_s + BOOTLOADER_S
        self._main: Task[None] = self._firmware()

    def _firmware(self) -> Task[None]:
        while self._chip.now_s < self._deaf_until_s:
            yield self._deaf_until_s
        self._link.announce()
        yield from self._sequencer.run()

    def _resume(self) -> None:
        try:
            self._wake_s = next(self._main)
        except StopIteration:
            # Ctrl-C landed in the generator and ended it. The host still has keys to release.
            self._main = self._sequencer.run()
