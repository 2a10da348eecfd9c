"""Encodes key presses, tapes and nibbles as the adapter's steps, with the time that each takes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

from rig.drivers.keyboard import KeyChange, Stroke
from rig.errors import UsageError
from rig.spectrum.models import KEYS_LEAD_T, Model
from rig.spectrum.tape import (
    SETTLING_T,
    T_STATES_PER_MS,
    T_STATES_PER_S,
    Bits,
    Block,
    PlainBlock,
    PulseRun,
    PureTone,
)
from rig.wires.adapter import (
    CHANGE,
    GOES_DOWN,
    HALF_ROWS,
    KEY_SLOT_MS,
    LARGEST_FIELD,
    LONGEST_PULSE_TICKS,
    MOST_CHORD_KEYS,
    RUN_FIELDS,
    SHORTEST_PULSE_TICKS,
    TAPE_TAIL_MS,
    TICKS_PER_S,
    Interface,
    RunKind,
    StepKind,
    encoded,
)
from rig.wires.ps2 import keymap_of

_TAPE_PIECE_BYTES = 128
_CHANGES_AT_ONCE = 100
"""Few enough that the next step of a long sequence fits in the queue while this one plays."""
_SLOWEST_SWITCHING_US = 50
"""Far more than a nibble's switches and the adapter's other work add to its setup and hold."""

_LEAD_MS = 200
"""Time for the queue to fill before the first pulse."""
_MOST_BYTES = LARGEST_FIELD // 8


class TimedSteps(NamedTuple):
    """A piece of the stream of steps."""

    data: bytes
    seconds: float


_END_OF_PULSES = TimedSteps(bytes([RunKind.END]), 0.0)


@dataclass(frozen=True)
class NibbleRun:
    """Bytes to clock through the keyboard switches without a pause."""

    data: bytes
    pause_ms: int = 0
    """The pause after the run, with every switch open."""


@dataclass(frozen=True)
class NibbleTiming:
    """The least times of the nibble stream. The adapter's other work can only lengthen them."""

    half_row: int = 3
    setup_us: int = 8
    """The time from a nibble's last data switch to its clock edge."""
    hold_us: int = 22
    """The time from a clock edge to the next change."""


def joined(pieces: Iterable[TimedSteps]) -> TimedSteps:
    pieces = list(pieces)
    return TimedSteps(
        b"".join(piece.data for piece in pieces), sum(piece.seconds for piece in pieces)
    )


def wait(ms: int) -> TimedSteps:
    _check("A pause in ms", ms)
    return TimedSteps(encoded(StepKind.WAIT, ms), ms / 1000)


def press(stroke: Stroke, interface: Interface) -> TimedSteps:
    keys = bytes(key.value for key in dict.fromkeys(stroke.chord))
    _check("The number of keys in a chord", len(keys), 1, MOST_CHORD_KEYS)
    _check("A key's hold in ms", stroke.hold_ms, 1)
    _check("The gap after a key in ms", stroke.gap_ms)
    hold_ms, gap_ms = stroke.hold_ms, stroke.gap_ms
    if interface.is_ps2:  # A code takes up to a slot to send.
        hold_ms, gap_ms = max(hold_ms, KEY_SLOT_MS), max(gap_ms, KEY_SLOT_MS)
    data = encoded(StepKind.PRESS, hold_ms, gap_ms, len(keys)) + keys
    return TimedSteps(data, (_stagger_ms(len(keys)) + hold_ms + gap_ms) / 1000)


def changes(sequence: Sequence[KeyChange], interface: Interface) -> Iterator[TimedSteps]:
    """Encode a sequence of changes, in as many steps as it needs."""
    last_ms, slot_ms = 0, KEY_SLOT_MS if interface.is_ps2 else 0
    for start in range(0, len(sequence), _CHANGES_AT_ONCE):
        piece = sequence[start : start + _CHANGES_AT_ONCE]
        data, began_ms, sent_ms = encoded(StepKind.CHANGES, len(piece)), last_ms, last_ms
        for at_ms, key, down in piece:
            _check("The time between two changes of keys in ms", at_ms - last_ms)
            data += CHANGE.pack(at_ms - last_ms, key.value | (GOES_DOWN if down else 0))
            # PS/2 codes go one at a time, so those that are due together queue up.
            last_ms, sent_ms = at_ms, max(sent_ms, at_ms) + slot_ms
        yield TimedSteps(data, (sent_ms - began_ms) / 1000)


def on_edge(model: Model) -> TimedSteps:
    """Encode a wait, before the next keys, for the moment at which a frame's keys change."""
    return TimedSteps(encoded(StepKind.ON_EDGE, _lead_ticks(model)), model.frame_s)


def count_frames(model: Model) -> TimedSteps:
    return TimedSteps(encoded(StepKind.COUNT, _lead_ticks(model)), 0.0)


def _lead_ticks(model: Model) -> int:
    return KEYS_LEAD_T * TICKS_PER_S // model.clock_hz


def reset(hold_ms: int, interface: Interface) -> TimedSteps:
    _check("A reset's hold in ms", hold_ms, 1)
    keys_ms = _stagger_ms(len(keymap_of(interface).reset)) + KEY_SLOT_MS if interface.is_ps2 else 0
    return TimedSteps(encoded(StepKind.RESET, hold_ms), (hold_ms + keys_ms) / 1000)


def power_off(ms: int) -> TimedSteps:
    _check("The time without power in ms", ms, 1)
    return TimedSteps(encoded(StepKind.POWER_OFF, ms), ms / 1000)


def tape(block: PlainBlock) -> Iterator[TimedSteps]:
    """Encode a block of tape, in pieces of a second or so between which the host can sleep."""
    _check("The number of pulses in a leader", block.leader_pulses)
    _check("The number of bytes in a block of tape", len(block.data))
    widths = [_ticks(width_t) for width_t in astuple(block.pulses)]
    for width in widths:
        _check(
            "A tape pulse in half microseconds",
            width,
            SHORTEST_PULSE_TICKS,
            LONGEST_PULSE_TICKS,
        )
    head = encoded(StepKind.TAPE, block.leader_pulses, *widths, len(block.data))
    yield TimedSteps(head, block.lead_in_s + TAPE_TAIL_MS / 1000)
    for piece in _pieces(block.data, _TAPE_PIECE_BYTES):
        yield TimedSteps(piece, block.pulses.seconds_of(piece))
    yield wait(block.pause_ms)


def nibbles(run: NibbleRun, timing: NibbleTiming) -> Iterator[TimedSteps]:
    """Encode a run of nibbles. The pieces' times are upper bounds, fit only for a deadline."""
    _check("The nibble stream's half-row", timing.half_row, 0, HALF_ROWS - 1)
    _check("A nibble's setup time in us", timing.setup_us, 1, 255)
    _check("A nibble's hold in us", timing.hold_us, 1, 255)
    byte_s = 2 * (timing.setup_us + timing.hold_us + _SLOWEST_SWITCHING_US) / 1e6
    for piece in _pieces(run.data, LARGEST_FIELD):
        yield TimedSteps(
            encoded(StepKind.NIBBLES, *astuple(timing), len(piece)) + piece, len(piece) * byte_s
        )
    if run.pause_ms:
        yield wait(run.pause_ms)


def encode_tape(blocks: Sequence[Block]) -> TimedSteps:
    """Encode any tape, pulse for pulse. Raises UsageError if the adapter cannot play it."""
    pieces = [piece for block in blocks for piece in _tape_block(block)]
    return joined([wait(_LEAD_MS), *pieces])


def _tape_block(block: Block) -> Iterator[TimedSteps]:
    level = block.level
    yield _start_pulses(level)
    for run in block.runs:
        if isinstance(run, PureTone) and _ticks(run.width_t) > LONGEST_PULSE_TICKS:
            for _ in range(run.pulses):
                level ^= 1
                yield from (_END_OF_PULSES, *_pause(run.width_t), _start_pulses(level))
        else:
            yield TimedSteps(b"".join(_pulse_run(run)), run.length_t / T_STATES_PER_S)
            level ^= run.pulses & 1
    yield _END_OF_PULSES
    if block.pause_t:
        yield from (
            *_pause(SETTLING_T),
            _start_pulses(0),
            _END_OF_PULSES,
            *_pause(block.pause_t - SETTLING_T),
        )


def _start_pulses(level: int) -> TimedSteps:
    return TimedSteps(encoded(StepKind.PULSES, level), 0.0)


def _pulse_run(run: PulseRun) -> Iterator[bytes]:
    if isinstance(run, Bits):
        widths = _width(run.zero_t), _width(run.one_t)
        for start in range(0, len(run.data), _MOST_BYTES):
            count = min(run.count - 8 * start, 8 * _MOST_BYTES)
            yield bytes([RunKind.BITS]) + RUN_FIELDS[RunKind.BITS].pack(*widths, count)
            yield run.data[start:][: (count + 7) // 8]
    else:
        for start in range(0, run.pulses, LARGEST_FIELD):
            fields = _width(run.width_t), min(run.pulses - start, LARGEST_FIELD)
            yield bytes([RunKind.TONE]) + RUN_FIELDS[RunKind.TONE].pack(*fields)


def _pause(length_t: int) -> Iterator[TimedSteps]:
    for left_ms in range(round(length_t / T_STATES_PER_MS), 0, -LARGEST_FIELD):
        yield wait(min(left_ms, LARGEST_FIELD))


def _ticks(width_t: int) -> int:
    return round(width_t * TICKS_PER_S / T_STATES_PER_S)


def _width(width_t: int) -> int:
    if not SHORTEST_PULSE_TICKS <= _ticks(width_t) <= LONGEST_PULSE_TICKS:
        raise UsageError(
            f"The tape has a pulse of {width_t} T-states, which the adapter cannot play: its "
            "shortest is 175, and a bit's longest 52,500. Load it without the real tape."
        )
    return _ticks(width_t)


def _stagger_ms(keys: int) -> int:
    return 2 * (keys - 1) * KEY_SLOT_MS


def _pieces(data: bytes, size: int) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(0, len(data), size))


def _check(what: str, value: int, least: int = 0, most: int = LARGEST_FIELD) -> None:
    if not least <= value <= most:
        raise UsageError(f"{what} must be from {least} to {most}, not {value}.")
