"""The steps that the adapter queues and times. firmware/protocol.h holds the same numbers."""

import struct
from enum import IntEnum

TICKS_PER_S = 2_000_000
"""Tape pulses are counted in ticks of the adapter's timer."""
SHORTEST_PULSE_TICKS = 100
LONGEST_PULSE_TICKS = 30_000
TAPE_TAIL_MS = 1
"""From the edge that ends a block until EAR is at rest."""
KEY_SLOT_MS = 5
"""Between the keys of a chord, going down and coming up. The longest PS/2 code fits in it."""
MOST_CHORD_KEYS = 40
HALF_ROWS = 8
CLOCK_BIT = 4
"""The column that clocks the nibble stream. The four below it carry the data."""
JOYSTICK_SWITCHES = 5
JOYSTICK_X, JOYSTICK_Y = 8, 5
"""The joystick's switch for bit n joins the MT8816's X(8+n) to Y5."""
GOES_DOWN = 0x80
"""Added to the key of a change."""
LARGEST_FIELD = 0xFFFF


class Step(IntEnum):
    """A step's first byte."""

    WAIT = 1
    PRESS = 2
    RESET = 3
    POWER_OFF = 4
    TAPE = 5
    NIBBLES = 6
    PULSES = 7
    CHANGES = 8


class RunKind(IntEnum):
    """The first byte of each run in a PULSES step."""

    END = 0
    TONE = 1
    BITS = 2


FIELDS = {
    Step.WAIT: struct.Struct("<H"),  # ms
    Step.PRESS: struct.Struct("<HHB"),  # hold ms, gap ms, count; then the keys
    Step.RESET: struct.Struct("<H"),  # ms
    Step.POWER_OFF: struct.Struct("<H"),  # ms
    Step.TAPE: struct.Struct("<7H"),  # leader pulses, five widths, count; then the bytes
    Step.NIBBLES: struct.Struct("<BBBH"),  # half-row, settle us, hold us, count; then the bytes
    Step.PULSES: struct.Struct("<B"),  # the first pulse's level; then the runs
    Step.CHANGES: struct.Struct("<B"),  # count; then the changes
}
CHANGE = struct.Struct("<HB")
"""The ms since the change before, and the key."""
RUN_FIELDS = {
    RunKind.END: struct.Struct(""),
    RunKind.TONE: struct.Struct("<HH"),  # width, pulses
    RunKind.BITS: struct.Struct("<HHH"),  # widths of zero and one, bits; then the bytes
}


def encoded(step: Step, *fields: int) -> bytes:
    """A step, without the keys or bytes that follow it."""
    return bytes([step]) + FIELDS[step].pack(*fields)
