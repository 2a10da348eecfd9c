"""An adapter by itself: the host's driver at one end, and a logic analyser at the other."""

import math
from itertools import pairwise

from rig.drivers.adapter.driver import Adapter
from rig.drivers.keyboard import Stroke
from rig.drivers.settings import KeyboardSettings
from rig.spectrum.keys import Joystick, Key, chord_name, parse_chords
from rig.spectrum.models import ZX48
from rig.spectrum.presses import NO_PRESSES
from rig.virtual.adapter.wiring import make_adapter
from rig.virtual.connectors import Signal
from rig.virtual.port import USB_LATENCY_S, VirtualPort
from rig.virtual.world import World
from rig.wires.adapter import BAUD, Interface
from tests.support.frames import seen_by


def strokes(text, hold_ms=20, gap_ms=10):
    return [Stroke(chord, hold_ms, gap_ms) for chord in parse_chords(text)]


class Analyser:
    """Stands where the Spectrum would, and records."""

    def __init__(self):
        self.changes = []

    def run_until(self, time_s, changes):
        self.changes += changes

    def trace(self, signal):
        return [(time_s, value) for time_s, name, value in self.changes if name is signal]

    def widths_s(self, signal):
        return [end - start for (start, _), (end, _) in pairwise(self.trace(signal))]

    @property
    def matrix(self):
        trace = self.trace(Signal.MATRIX)
        return trace[-1][1] if trace else 0

    def typed(self):
        """Each chord at its fullest, as in `J SYMBOL+P`."""
        chords, down, growing = [], [], False
        for _, matrix in self.trace(Signal.MATRIX):
            now = [key for key in Key if matrix >> key.value & 1]
            if growing and len(now) < len(down):
                chords.append(chord_name(tuple(down)))
            growing = len(now) > len(down)
            down = [key for key in down if key in now] + [key for key in now if key not in down]
        return " ".join(chords)

    def nibble_bytes(self, half_row=3):
        """What a Z80 would read, sampling at each edge of the clock."""
        nibbles, clock = [], 0
        for _, matrix in self.trace(Signal.MATRIX):
            row = matrix >> 5 * half_row & 31
            assert matrix == row << 5 * half_row
            if row >> 4 != clock:
                clock = row >> 4
                nibbles.append(~row & 15)
        return bytes(a << 4 | b for a, b in zip(nibbles[::2], nibbles[1::2], strict=True))


class AdapterBench:
    def __init__(
        self, interface=Interface.MT8808, *, noise=0.0, latency_s=USB_LATENCY_S, far=None, **options
    ):
        """`options` are for make_adapter, unless `far` takes its place."""
        self.settings = KeyboardSettings(
            interface=interface,
            relay=options.get("relay", False),
            joystick=options.pop("joystick", None),
            frame_wire="frame_s" in options,
        )
        self.analyser = Analyser()
        self.far = far or make_adapter(interface, **options)
        self.clock = World(self.far, self.analyser)
        seed = options.get("seed", 0)
        self.port = VirtualPort(
            self.far, self.clock, baud=BAUD, seed=seed, corruption=noise, latency_s=latency_s
        )

    def connect(self, port=None):
        return Adapter(port or self.port, self.clock, self.settings)


def connected(new_board, interface=Interface.MT8808, **options):
    bench = AdapterBench(interface, board=new_board(interface), **options)
    return bench, bench.connect()


class Replaying:
    """An adapter that has begun to play some presses. `skew` is the error of its board's clock."""

    def __init__(self, new_board, presses=NO_PRESSES, model=ZX48, skew=0.0, **options):
        self.frame_s = model.frame_s * (1 + skew)
        self.bench, self.adapter = connected(
            new_board, Interface.MT8816, joystick=Joystick.KEMPSTON, frame_s=self.frame_s, **options
        )
        self.frames = self.adapter.frames
        self.adapter.start_in_step(presses, model)
        # The receiver goes by the loader's own key, which is down in the frame before frame 0.
        go_s, _ = self.bench.analyser.trace(Signal.MATRIX)[0]
        self._first = math.ceil(go_s / self.frame_s) + 1

    def interrupt_s(self, frame):
        return (self._first + frame) * self.frame_s

    def seen(self):
        """The Presses so far, as a program would have seen them at each interrupt."""
        frames = math.floor(self.bench.clock.now_s() / self.frame_s) - self._first
        return seen_by(self.bench.analyser, map(self.interrupt_s, range(frames + 1)))

    def leads_us(self):
        """How long before an interrupt each switch has moved."""
        times_s = (change.time_s for change in self.bench.analyser.changes)
        return [-time_s % self.frame_s * 1e6 for time_s in times_s]
