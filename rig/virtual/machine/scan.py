"""Finds the bytes that the ULA read in a frame, by running that frame again on a spare Z80."""

from collections.abc import Iterator

import numpy as np

from rig.spectrum.cells import COLUMNS, HEIGHT
from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.snapshot import BANK_BYTES, is_contended, shown_bank
from rig.virtual.machine.history import History, Z80Run
from rig.virtual.machine.simulator import HALT, PC, REGISTER_I, REGISTER_R, SP, Simulator, T
from rig.virtual.machine.timing import (
    ACCESS_T,
    ATTRIBUTES_OF_LINE,
    COLUMN_T,
    CYCLE_T,
    FETCHING_T,
    LONGEST_INSTRUCTION_T,
    PIXELS_OF_LINE,
    Timing,
)

_PIXEL_PLACES = np.add.outer(PIXELS_OF_LINE, range(COLUMNS)).ravel()
_ATTRIBUTE_PLACES = np.add.outer(ATTRIBUTES_OF_LINE, range(COLUMNS)).ravel()
_INVERSE = bytes(reversed(range(256)))
_LOOK_EVERY_T = 211
"""Under a line, and prime, so as not to keep step with a loop that races the beam."""

_INDEX_PREFIXES, _EXTENDED = (0xDD, 0xFD), 0xED
_EX_SP, _STORE_HL = 0xE3, 0x22
_STORES_PAIR = (0x43, 0x53, 0x63, 0x73)
_BLOCK_LOADS = (0xA0, 0xA8, 0xB0, 0xB8)
_REPEAT_T = (1,) * 5
_PUSHES = frozenset({0xCD, *range(0xC5, 0x100, 16), *range(0xC4, 0x100, 8), *range(0xC7, 0x100, 8)})
"""CALL, PUSH, conditional CALL and RST."""

_FETCH_T = 4
_MOST_FETCHES = 2
_ROW_BITS = 0x7F
"""The bits of an address that a refresh takes from R."""


def leaves_display_alone(run: Z80Run, history: History, snows: bool) -> bool:
    """Whether a run within the paper is known to have shown one display, untouched.

    Its two ends prove nothing, as a program may change a byte and put it back. So it is run again
    with every bit of the display inverted, which any store would spoil, and must end as it did.
    """
    start, end = run.start, run.end
    if snows and is_contended(start.registers[REGISTER_I] << 8, start.paging):
        return False
    if start.registers[HALT]:
        return True
    if end is None or end.display != start.display:
        return False
    z80, bank = history.replay(run), shown_bank(start.paging)
    inverted = start.display.translate(_INVERSE)
    z80.banks[bank][:DISPLAY_BYTES] = inverted
    state, trace, is_at, at = z80.registers, z80.trace, z80.memory.startswith, z80.starts[bank]
    i = state[REGISTER_I]
    # Two XORs would put even an inverted byte back, so the display is also checked on the way.
    for time_t in (*range(start.now_t + _LOOK_EVERY_T, end.now_t, _LOOK_EVERY_T), end.now_t):
        if state[T] < time_t:
            trace(None, None, 0, time_t, False, None, None, None, None, None)
        if not is_at(inverted, at) or state[REGISTER_I] != i:
            return False
    return state == end.registers


class Scan:
    """The bytes that the ULA reads in one frame, line by line. Later calls overwrite earlier."""

    def __init__(self, timing: Timing, frame_start_t: int, snows: bool) -> None:
        self.pixels = bytearray(HEIGHT * COLUMNS)
        self.attributes = bytearray(HEIGHT * COLUMNS)
        self._timing = timing
        self._paper_t = frame_start_t + timing.paper_t
        self._snows = snows
        self._passed = 0
        """How many bytes of each are final."""

    def skip_to(self, time_t: int) -> None:
        """Keep what the beam had passed by then."""
        line, along_t = divmod(max(0, time_t - self._paper_t), self._timing.line_t)
        self._passed = line * COLUMNS + min(along_t // COLUMN_T, COLUMNS)

    def show(self, display: bytes) -> None:
        """Read the rest from a display that does not change."""
        data, passed = np.frombuffer(display, np.uint8), self._passed
        self.pixels[passed:] = data[_PIXEL_PLACES[passed:]].tobytes()
        self.attributes[passed:] = data[_ATTRIBUTE_PLACES[passed:]].tobytes()

    def follow(self, z80: Simulator, end_t: int, until: bytes | None = None) -> bool:
        """Read on from a Z80's display as it runs, up to that time.

        Or return True early, before the first line at which the whole display is `until`.
        """
        state = z80.registers
        for line in range(self._passed // COLUMNS, HEIGHT):
            line_t = self._paper_t + line * self._timing.line_t
            # An instruction that begins earlier has ended before the ULA starts on the line.
            near_t = line_t - LONGEST_INSTRUCTION_T - 1
            if near_t >= end_t:
                break
            if state[T] < near_t:
                z80.run(near_t)
            if until and z80.memory.startswith(until, z80.starts[shown_bank(z80.paging)]):
                self._passed = max(self._passed, line * COLUMNS)
                return True
            self._follow_line(z80, line, line_t, min(line_t + FETCHING_T, end_t))
        return False

    def _follow_line(self, z80: Simulator, line: int, line_t: int, end_t: int) -> None:
        state, step, memory, is_at = z80.registers, z80.step, z80.memory, z80.memory.startswith
        bank_at = z80.starts[shown_bank(z80.paging)]
        pixels_at = bank_at + PIXELS_OF_LINE[line]
        attributes_at = bank_at + ATTRIBUTES_OF_LINE[line]
        pixels = memory[pixels_at : pixels_at + COLUMNS]
        attributes = memory[attributes_at : attributes_at + COLUMNS]
        first, end = max(self._passed, line * COLUMNS), (line + 1) * COLUMNS
        self.pixels[first:end] = pixels[first - end :]
        self.attributes[first:end] = attributes[first - end :]
        is_snowing = self._snows and is_contended(state[REGISTER_I] << 8, z80.paging)
        while (began_t := state[T]) < end_t:
            pc = state[PC]
            if is_snowing:
                self._step_in_snow(z80, line, line_t, bank_at)
            else:
                step()
            if not is_at(attributes, attributes_at):
                for column in _written(attributes, memory, attributes_at):
                    if self._is_in_time(z80, pc, began_t, line, column, ATTRIBUTES_OF_LINE):
                        self.attributes[line * COLUMNS + column] = attributes[column]
            if not is_at(pixels, pixels_at):
                for column in _written(pixels, memory, pixels_at):
                    if self._is_in_time(z80, pc, began_t, line, column, PIXELS_OF_LINE):
                        self.pixels[line * COLUMNS + column] = pixels[column]

    def _is_in_time(
        self, z80: Simulator, pc: int, began_t: int, line: int, column: int, lines: tuple[int, ...]
    ) -> bool:
        """Whether the instruction that has just run wrote a byte before the beam came to it."""
        too_late_t = self._paper_t + line * self._timing.line_t + (column + 1) * COLUMN_T
        end_t = z80.registers[T]
        if began_t < too_late_t <= end_t:
            later_t = _cycles_after_write(z80, pc, lines[line] + column)
            end_t = self._timing.before(end_t, ACCESS_T, later_t)
        return end_t < too_late_t

    def _step_in_snow(self, z80: Simulator, line: int, line_t: int, bank_at: int) -> None:
        """Run an instruction whose refresh cycles the ULA takes for accesses to its own RAM.

        One that falls on the first cell of a pair puts R into the ULA's address. One that falls on
        the second stops its reading, so that the first is shown twice.
        """
        state = z80.registers
        now_t, r, is_held_up = state[T], state[REGISTER_R], is_contended(state[PC], z80.paging)
        starts = (self.pixels, PIXELS_OF_LINE[line]), (self.attributes, ATTRIBUTES_OF_LINE[line])
        z80.step()
        for fetch in range(min(state[REGISTER_R] - r & _ROW_BITS, _MOST_FETCHES)):
            now_t += _FETCH_T + (self._timing.delay(now_t) if is_held_up else 0)
            pair, phase_t = divmod(now_t - line_t, CYCLE_T)
            if not 0 <= 2 * pair < COLUMNS:
                continue
            first = line * COLUMNS + 2 * pair
            for read, start in starts:
                if phase_t in (2, 3):
                    read[first] = z80.memory[bank_at + (start & ~_ROW_BITS | r + fetch & _ROW_BITS)]
                elif phase_t in (4, 5):
                    read[first + 1] = read[first]


def _written(known: bytearray, memory: bytearray, at: int) -> Iterator[int]:
    """Bring a line's bytes up to date, and give the one or two columns that an instruction set."""
    now = memory[at : at + COLUMNS]
    changed = int.from_bytes(known, "little") ^ int.from_bytes(now, "little")
    known[:] = now
    last = (changed.bit_length() - 1) // 8
    if changed & (1 << 8 * last) - 1:
        yield last - 1
    yield last


def _cycles_after_write(z80: Simulator, pc: int, place: int) -> tuple[int, ...]:
    """The rest of the instruction that has just run at `pc`, after it wrote to that place."""
    state, operand_at = z80.registers, pc + 1
    opcode = z80.peek(pc)
    if opcode in _INDEX_PREFIXES:
        opcode, operand_at = z80.peek(pc + 1 & 0xFFFF), pc + 2
    is_high_on_stack = (state[SP] + 1) % BANK_BYTES == place
    if opcode == _EX_SP:
        return (ACCESS_T, 1, 1) if is_high_on_stack else (1, 1)
    if opcode in _PUSHES:
        return (ACCESS_T,) if is_high_on_stack else ()
    if opcode == _EXTENDED:
        opcode, operand_at = z80.peek(pc + 1 & 0xFFFF), pc + 2
        if opcode not in _STORES_PAIR:
            repeat_t = _REPEAT_T if state[PC] == pc else ()
            return (1, 1, *repeat_t) if opcode in _BLOCK_LOADS else repeat_t
    elif opcode != _STORE_HL:
        return ()
    return (ACCESS_T,) if z80.peek_word(operand_at) % BANK_BYTES == place else ()
