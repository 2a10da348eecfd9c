"""A 48K with nothing round it, which says what a game shows and plays after each key."""

import math
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median
from types import SimpleNamespace
from typing import NamedTuple

from skoolkit import simutils as z80

from rig.programs.emulating import new_simulator, set_registers
from rig.spectrum.models import ZX48, roms_of

FRAME_T = ZX48.frame_t
DEADLINE_FRAMES = 250
"""The 5 s that a game has for anything."""
_LONGEST_PAUSE_FRAMES = 300
"""A loop on an 8-bit count of 0 waits for 256 frames, and the game then goes on."""

_DISPLAY = slice(0x4000, 0x5B00)
_PAST_SYSTEM_VARIABLES = 0x5CB6
_FIRST_SLICE_T = 2000
_SPIN = b"\x18\xfe"
"""A jump to itself, which serves as a breakpoint."""
_LONGEST_HALF_WAVE_T = 40_000
_SHORTEST_NOTE_T = 45_000
_SAME_PITCH = 0.05


class Frame(NamedTuple):
    display: bytes
    border: int
    silent: bool


class Note(NamedTuple):
    hz: float
    seconds: float


@dataclass
class Answer:
    """All that followed one key, until the game came to rest."""

    frames: list[Frame] = field(default_factory=list)
    edges_t: list[int] = field(default_factory=list)
    picks: list[bytes] = field(default_factory=list)
    came_to_rest: bool = False

    @property
    def notes(self):
        """The runs of half waves of one length. A median takes out those that an interrupt hit."""
        halves = [later - earlier for earlier, later in pairwise(self.edges_t)]
        runs = []
        for is_gap, group in groupby(halves, lambda half: half > _LONGEST_HALF_WAVE_T):
            tones, pitch = [] if is_gap else list(group), math.inf
            for place, half in enumerate(tones):
                usual = median(tones[max(place - 2, 0) : place + 3])
                if abs(usual / pitch - 1) > _SAME_PITCH:
                    pitch = usual
                    runs.append([])
                runs[-1].append(half)
        return [
            Note(ZX48.clock_hz / 2 / median(run), sum(run) / ZX48.clock_hz)
            for run in runs
            if sum(run) >= _SHORTEST_NOTE_T and len(run) > 3
        ]


class BareSpectrum:
    """`pickers` maps each routine that may pick at random to a function that reads its pick."""

    def __init__(self, program, pickers):
        self._z80 = new_simulator(bytearray(roms_of(ZX48)[0] + program.snapshot.ram))
        self._z80.set_tracer(SimpleNamespace(read_port=self._in, write_port=self._out, border=0))
        self.memory, self.state = self._z80.memory, self._z80.registers
        set_registers(self.state, program.snapshot.registers)
        self.state[z80.T] = 0
        self.symbols = program.symbols
        self._pickers = {self.symbols[name]: read for name, read in pickers.items()}
        self._covered = {at: bytes(self.memory[at : at + len(_SPIN)]) for at in self._pickers}
        for address in self._pickers:
            self._write(address, _SPIN)
        self._picking = None
        """The routine that is under way, and where it returns to."""
        self.reseeded = False
        """Whether it has had to be led to a pick."""
        self._keys, self._port = (), program.snapshot.border
        self._answer, self._wanted = Answer(), ()

    def answer(self, keys, hold_frames, most_frames, wanted=()):
        """Press keys, and run until nothing more happens. It picks as `wanted`, if it could."""
        self._answer = answer = Answer()
        self._keys, self._wanted = keys, wanted
        before, still = None, 0
        while len(answer.frames) < most_frames and not answer.came_to_rest:
            if len(answer.frames) == hold_frames:
                self._keys = ()
            frame, now = self._frame(), self._whole_state()
            is_same = answer.frames and frame.silent and frame == answer.frames[-1]
            still = still + 1 if is_same else 0
            answer.frames.append(answer.frames[-1] if is_same else frame)
            is_idle = (is_same and now == before) or still > _LONGEST_PAUSE_FRAMES
            answer.came_to_rest, before = bool(is_idle and not self._keys), now
        return answer

    def _whole_state(self):
        registers = (*self.state[: z80.I], self.state[z80.PC])
        return registers, bytes(self.memory[_PAST_SYSTEM_VARIABLES:])

    def _frame(self):
        state, edges, slice_t = self.state, len(self._answer.edges_t), _FIRST_SLICE_T
        last_t = (state[z80.T] + 32) // FRAME_T * FRAME_T + FRAME_T - 32
        while state[z80.T] < last_t:
            stop = self._picking[1] if self._picking else None
            self._run(min(state[z80.T] + slice_t, last_t), stop)
            slice_t *= 2
            if state[z80.PC] == stop:
                self._end_pick()
            elif state[z80.PC] in self._pickers and not self._picking:
                self._begin_pick()
            elif state[z80.HALT]:
                state[z80.T] = max(state[z80.T], last_t)
        silent = edges == len(self._answer.edges_t)
        return Frame(bytes(self.memory[_DISPLAY]), self._port & 7, silent)

    def _run(self, until_t, stop=None):
        self._z80.trace(None, stop, 0, until_t, True, None, None, None, None, None)

    def _begin_pick(self):
        routine, top = self.state[z80.PC], self.state[z80.SP]
        self._write(routine, self._covered[routine])
        self._picking = routine, int.from_bytes(self.memory[top : top + 2], "little")
        if wanted := self._wanted[len(self._answer.picks) :]:
            self._seed_for(wanted[0])

    def _end_pick(self):
        routine, self._picking = self._picking[0], None
        self._answer.picks.append(self._pickers[routine](self))
        self._write(routine, _SPIN)

    def _seed_for(self, pick):
        """Find a state of the random numbers from which the routine makes this pick, if any."""
        (routine, back), at = self._picking, self.symbols["random_state"]
        memory, state = bytes(self.memory), list(self.state)
        own = memory[at : at + 2]

        def restore(seed):
            self._write(0, memory)
            self._write(at, seed)
            for place, value in enumerate(state):
                self.state[place] = value

        for number in range(0x2000):
            seed = (number * 40503 & 0xFFFF).to_bytes(2, "little") if number else own
            restore(seed)
            self.state[z80.IFF] = 0
            self._run(state[z80.T] + DEADLINE_FRAMES * FRAME_T, back)
            if self._pickers[routine](self) == pick:
                self.reseeded |= seed != own
                return restore(seed)
            if self.memory[at : at + 2] == seed or (len(pick) == 1 and number > 0x200):
                break
        return restore(own)

    def _write(self, address, data):
        self.memory[address : address + len(data)] = data

    def _in(self, _state, port):
        if port & 1:
            return 0xFF
        value = 0xFF if self._port & 0x10 else 0xBF
        for key in self._keys:
            half_row, column = divmod(key, 5)
            if not port >> 8 + half_row & 1:
                value &= ~(1 << column)
        return value

    def _out(self, state, port, value, _offset):
        if not port & 1:
            if (value ^ self._port) & 0x10:
                self._answer.edges_t.append(state[z80.T])
            self._port = value
