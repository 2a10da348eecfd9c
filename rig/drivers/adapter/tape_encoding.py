"""Any tape as the adapter's steps."""

from collections.abc import Iterator, Sequence

from rig.drivers.adapter import encoding
from rig.drivers.adapter.encoding import TimedSteps
from rig.errors import UsageError
from rig.spectrum.tape import (
    SETTLING_T,
    T_STATES_PER_MS,
    T_STATES_PER_S,
    Bits,
    Block,
    PulseRun,
    PureTone,
)
from rig.wires.adapter import steps
from rig.wires.adapter.steps import LARGEST_FIELD, RUN_FIELDS, RunKind, Step, encoded

_LEAD_MS = 200
"""Time for the queue to fill before the first pulse."""
_MOST_BYTES = LARGEST_FIELD // 8


def encode_tape(blocks: Sequence[Block]) -> TimedSteps:
    """Encode any tape, pulse for pulse. Raises UsageError if the adapter cannot play it."""
    pieces = [piece for block in blocks for piece in _block(block)]
    return encoding.joined([encoding.wait(_LEAD_MS), *pieces])


def _block(block: Block) -> Iterator[TimedSteps]:
    level = block.level
    yield _start(level)
    for run in block.runs:
        if isinstance(run, PureTone) and _ticks(run.width_t) > steps.LONGEST_PULSE_TICKS:
            for _ in range(run.pulses):
                level ^= 1
                yield from (_END, *_wait(run.width_t), _start(level))
        else:
            yield TimedSteps(b"".join(_run(run)), run.length_t / T_STATES_PER_S)
            level ^= run.pulses & 1
    yield _END
    if block.pause_t:
        yield from (*_wait(SETTLING_T), _start(0), _END, *_wait(block.pause_t - SETTLING_T))


_END = TimedSteps(bytes([RunKind.END]), 0.0)


def _start(level: int) -> TimedSteps:
    return TimedSteps(encoded(Step.PULSES, level), 0.0)


def _run(run: PulseRun) -> Iterator[bytes]:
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


def _wait(length_t: int) -> Iterator[TimedSteps]:
    for left_ms in range(round(length_t / T_STATES_PER_MS), 0, -LARGEST_FIELD):
        yield encoding.wait(min(left_ms, LARGEST_FIELD))


def _ticks(width_t: int) -> int:
    return round(width_t * steps.TICKS_PER_S / T_STATES_PER_S)


def _width(width_t: int) -> int:
    if not steps.SHORTEST_PULSE_TICKS <= _ticks(width_t) <= steps.LONGEST_PULSE_TICKS:
        raise UsageError(
            f"The tape has a pulse of {width_t} T-states, which the adapter cannot play: its "
            "shortest is 175, and a bit's longest 52,500. Load it without the real tape."
        )
    return _ticks(width_t)
