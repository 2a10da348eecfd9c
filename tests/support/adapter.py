"""An adapter by itself: the host's driver at one end, and a logic analyser at the other."""

from itertools import pairwise

from rig.drivers.adapter.driver import Adapter
from rig.drivers.keyboard import Stroke
from rig.drivers.settings import KeyboardSettings
from rig.spectrum.keys import Key, chord_name, parse_chords
from rig.virtual.adapter.wiring import make_adapter
from rig.virtual.connectors import Signal
from rig.virtual.port import USB_LATENCY_S, VirtualPort
from rig.virtual.world import World
from rig.wires.adapter import BAUD, Interface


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
