"""The twin of firmware/main.c and streams.c: boots, takes steps from the queue, and times them.

One suite of tests holds the twin and the compiled firmware to the same rules.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence

from rig.spectrum.keys import CONTROLS
from rig.virtual.adapter.board import BOOTLOADER_S, Chip, Edge, Output, Task, crosspoint
from rig.virtual.adapter.keyboard import AnyKey, BadContact, KeyDriver, Ps2Keyboard
from rig.virtual.adapter.link import HostLink
from rig.virtual.adapter.replay import Replay
from rig.virtual.connectors import Burst
from rig.wires.adapter import (
    BAUD,
    CHANGE,
    CLOCK_BIT,
    END,
    GOES_DOWN,
    HALF_ROWS,
    KB2_PIN,
    KEY_SLOT_MS,
    LONGEST_PULSE_TICKS,
    MOST_CHORD_KEYS,
    RUN_FIELDS,
    SHORTEST_PULSE_TICKS,
    STEADY_WITHIN_MS,
    STEP_FIELDS,
    TAPE_TAIL_MS,
    TICKS_PER_S,
    AdapterState,
    RunKind,
    StepKind,
)

_BAUD_TOLERANCE = 0.03

# What the compiled firmware takes, which the conformance tests hold the twin to.
_SWITCH_S = 1.5e-6
_NIBBLE_OVERHEAD_S = 5.3e-6
_SHORTEST_HOLD_US = 12


class Twin:
    """A Board that runs the firmware's logic in Python."""

    def __init__(self, key_faults: float = 0.0, seed: int = 0) -> None:
        self._contact = BadContact(key_faults, seed)
        self._chip = Chip()
        self._inbox: deque[tuple[float, bytes]] = deque()
        self._interrupts_s: deque[float] = deque()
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

    def interrupt(self, time_s: float) -> None:
        self._interrupts_s.append(time_s)

    def take_sent(self) -> Sequence[tuple[float, int]]:
        sent, finished = self._link.sent, []
        while sent and sent[0][0] <= self._chip.now_s:
            finished.append(sent.popleft())
        return finished

    def run_until(self, time_s: float) -> Sequence[Edge]:
        chip = self._chip
        while (next_s := self._next_event_s()) <= time_s:
            chip.now_s = max(next_s, chip.now_s)
            self._handle_event(next_s)
            self._resume()
            if self._replay.must_report:
                self._link.report_count()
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
        if chip.edges:  # `levels` counts on these, so force an edge that opens the switches.
            chip.edges.clear()
            chip.levels[Output.SWITCHES] = -1
        for output in Output:
            chip.set(output, 0)
        self._boot()

    def _next_event_s(self) -> float:
        return min(
            self._inbox[0][0] if self._inbox else math.inf,
            self._interrupts_s[0] if self._interrupts_s else math.inf,
            self._link.silence_due_s,
            self._replay.due_s,
            self._wake_s,
        )

    def _handle_event(self, time_s: float) -> None:
        is_deaf = time_s <= self._deaf_until_s
        if self._inbox and time_s == self._inbox[0][0]:
            _, data = self._inbox.popleft()
            if not is_deaf:
                self._link.hear(data)
        elif self._interrupts_s and time_s == self._interrupts_s[0]:
            self._interrupts_s.popleft()
            if not is_deaf:
                self._replay.note_interrupt()
        elif time_s == self._link.silence_due_s:
            self._link.note_silence()
        elif time_s == self._replay.due_s:
            self._replay.work()

    def _boot(self) -> None:
        ps2 = Ps2Keyboard(self._chip)
        keys = KeyDriver(self._chip, ps2)
        self._replay = Replay(self._chip, keys, self._contact)
        self._link = HostLink(self._chip, self._replay)
        self._sequencer = Sequencer(self._chip, self._link, ps2, keys, self._replay, self._contact)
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


class _Dropped(Exception):
    """The current step is abandoned. The firmware does this with longjmp."""


class Sequencer:
    """Carries out the queued steps."""

    def __init__(
        self,
        chip: Chip,
        link: HostLink,
        ps2: Ps2Keyboard,
        keys: KeyDriver,
        replay: Replay,
        contact: BadContact,
    ) -> None:
        self._chip = chip
        self._link = link
        self._ps2 = ps2
        self._keys = keys
        self._replay = replay
        self._contact = contact
        self._edge_lead_ticks = 0
        """If not 0, the next keys go down this many ticks before an interrupt."""
        self._due_s = 0.0
        """When the current wait ends. The next is timed from here, so errors do not add up."""
        self._steps: dict[StepKind, Callable[..., Task[None]]] = {
            StepKind.WAIT: self._wait_ms,
            StepKind.PRESS: self._press,
            StepKind.RESET: self._reset,
            StepKind.POWER_OFF: self._power_off,
            StepKind.TAPE: self._tape,
            StepKind.NIBBLES: self._nibbles,
            StepKind.PULSES: self._pulse_runs,
            StepKind.CHANGES: self._changes,
            StepKind.ON_EDGE: self._on_edge,
            StepKind.COUNT: self._count_frames,
        }

    def run(self) -> Task[None]:
        while True:
            try:
                while not self._link.queue and not self._link.dropped:
                    self._link.rest()
                    yield from self._serve_or_sleep(math.inf)
                yield from self._step()
            except _Dropped:
                yield from self._let_go()

    def _let_go(self) -> Task[None]:
        self._link.dropped = False
        self._edge_lead_ticks = 0
        for output in (Output.EAR, Output.RESET, Output.RELAY):
            self._chip.set(output, 0)
        yield from self._keys.use(self._link.interface)

    def _step(self) -> Task[None]:
        (code,) = yield from self._take(1)
        self._require(code in STEP_FIELDS)
        step = StepKind(code)
        fields = STEP_FIELDS[step].unpack((yield from self._take(STEP_FIELDS[step].size)))
        self._due_s = self._chip.now_s
        yield from self._steps[step](*fields)

    def _power_off(self, ms: int) -> Task[None]:
        self._chip.set(Output.RELAY, 1)
        yield from self._wait_ms(ms)
        self._chip.set(Output.RELAY, 0)

    def _on_edge(self, lead_ticks: int) -> Task[None]:
        self._edge_lead_ticks = lead_ticks
        yield from ()

    def _count_frames(self, lead_ticks: int) -> Task[None]:
        self._require(not self._keys.interface.is_ps2)
        self._replay.stop()
        yield from self._await_frames()
        self._replay.begin(lead_ticks)

    def _start_keys(self) -> Task[None]:
        lead_ticks, self._edge_lead_ticks = self._edge_lead_ticks, 0
        self._due_s = self._chip.now_s
        while lead_ticks:
            yield from self._await_frames()
            if (edge_s := self._replay.edge_s(lead_ticks)) >= self._chip.now_s:
                self._due_s = edge_s
                yield from self._wait_ms(0)
                return
            yield from self._serve_or_sleep(self._chip.now_s + 0.001)

    def _await_frames(self) -> Task[None]:
        give_up_s = self._chip.now_s + STEADY_WITHIN_MS / 1000
        while not self._replay.is_steady:
            if self._chip.now_s >= give_up_s:
                self._link.give_up(AdapterState.NO_FRAMES)
            self._replay.listen()
            yield from self._serve_or_sleep(give_up_s)

    def _press(self, hold_ms: int, gap_ms: int, count: int) -> Task[None]:
        self._require(1 <= count <= MOST_CHORD_KEYS)
        keys = yield from self._take(count)
        self._require(self._keys.has(max(keys)))
        yield from self._start_keys()
        chord = [CONTROLS[key] for key in keys]
        if self._contact.fails():
            yield from self._lose_or_double(chord, hold_ms, gap_ms)
        else:
            yield from self._press_chord(chord, hold_ms)
            yield from self._wait_ms(gap_ms)

    def _lose_or_double(self, chord: Sequence[AnyKey], hold_ms: int, gap_ms: int) -> Task[None]:
        """Make no press, or two, in the time of one."""
        end_s = self._due_s + (2 * (len(chord) - 1) * KEY_SLOT_MS + hold_ms + gap_ms) / 1000
        if self._contact.bounces():
            yield from self._press_chord(chord, hold_ms / 2)
            yield from self._wait_ms(gap_ms / 2)
            yield from self._press_chord(chord, hold_ms / 2)
        self._due_s = end_s
        yield from self._wait_ms(0)

    def _changes(self, count: int) -> Task[None]:
        yield from self._await(count * CHANGE.size)
        yield from self._start_keys()
        for _ in range(count):
            after_ms, change = CHANGE.unpack((yield from self._take(CHANGE.size)))
            yield from self._wait_ms(after_ms)
            number, down = change & ~GOES_DOWN, bool(change & GOES_DOWN)
            self._require(self._keys.has(number))
            if not (down and self._contact.fails()):
                yield from self._keys.set(CONTROLS[number], down)

    def _reset(self, hold_ms: int) -> Task[None]:
        self._chip.set(Output.RESET, 1)
        yield from self._press_chord(self._keys.reset_chord, hold_ms)
        self._chip.set(Output.RESET, 0)

    def _press_chord(self, chord: Sequence[AnyKey], hold_ms: float) -> Task[None]:
        yield from self._stagger(chord, down=True)
        yield from self._wait_ms(hold_ms)
        yield from self._stagger(chord[::-1], down=False)

    def _stagger(self, keys: Sequence[AnyKey], down: bool) -> Task[None]:
        for place, key in enumerate(keys):
            if place:
                yield from self._wait_ms(KEY_SLOT_MS)
            yield from self._keys.set(key, down)

    def _tape(self, leader_pulses: int, *fields: int) -> Task[None]:
        *ticks, count = fields
        leader_s, sync1_s, sync2_s, *bit_s = self._widths_s(ticks)
        self._chip.set(Output.EAR, 1)
        yield from self._pulses([leader_s] * leader_pulses + [sync1_s, sync2_s])
        for _ in range(count):
            (byte,) = yield from self._take(1)
            self._due_s = self._chip.now_s
            yield from self._pulses([bit_s[byte >> half // 2 & 1] for half in range(15, -1, -1)])
        yield from self._wait_ms(TAPE_TAIL_MS)
        self._chip.set(Output.EAR, 0)

    def _pulse_runs(self, level: int) -> Task[None]:
        self._require(level <= 1)
        self._chip.set(Output.EAR, level)
        while (code := self._take_now(1)[0]) != RunKind.END:
            self._require(code in RUN_FIELDS)
            fields = RUN_FIELDS[RunKind(code)]
            *ticks, count = fields.unpack(self._take_now(fields.size))
            widths_s = self._widths_s(ticks)
            if code == RunKind.TONE:
                yield from self._pulses(widths_s * count)
                continue
            for left in range(count, 0, -8):
                (byte,) = self._take_now(1)
                halves = range(15, 15 - 2 * min(left, 8), -1)
                yield from self._pulses([widths_s[byte >> half // 2 & 1] for half in halves])

    def _widths_s(self, ticks: Sequence[int]) -> list[float]:
        self._require(min(ticks) >= SHORTEST_PULSE_TICKS and max(ticks) <= LONGEST_PULSE_TICKS)
        return [width / TICKS_PER_S for width in ticks]

    def _take_now(self, count: int) -> bytes:
        self._check()
        if len(self._link.queue) < count:
            self._link.give_up(AdapterState.STARVED)
            raise _Dropped
        return bytes(self._link.take() for _ in range(count))

    def _pulses(self, widths_s: Sequence[float]) -> Task[None]:
        chip = self._chip
        for width_s in widths_s:
            self._due_s += width_s
            while chip.now_s < self._due_s:
                yield self._due_s
                self._check()
            chip.set(Output.EAR, 1 - chip.levels[Output.EAR])

    def _nibbles(self, half_row: int, setup_us: int, hold_us: int, count: int) -> Task[None]:
        self._require(half_row < HALF_ROWS and not self._keys.interface.is_ps2)
        chip, link = self._chip, self._link
        switches = [crosspoint(KB2_PIN[half_row] - 1, bit) for bit in range(CLOCK_BIT + 1)]
        clock = switches.pop()
        closed = 0
        for _ in range(count):
            yield from self._await(1)
            byte = link.take()
            # A byte's edges are dated ahead, which saves waking for each of them.
            time_s = chip.now_s
            for nibble in (byte >> 4, byte):
                for bit, switch in enumerate(switches):
                    if nibble >> bit & 1 == bool(closed & switch):
                        closed ^= switch
                        time_s += _SWITCH_S
                        chip.edges.append(Edge(time_s, Output.SWITCHES, closed))
                closed ^= clock
                time_s += setup_us / 1e6 + _SWITCH_S
                chip.edges.append(Edge(time_s, Output.SWITCHES, closed))
                time_s += max(hold_us, _SHORTEST_HOLD_US) / 1e6 + _NIBBLE_OVERHEAD_S
            chip.levels[Output.SWITCHES] = closed
            yield from chip.spin(time_s - chip.now_s)
        chip.set(Output.SWITCHES, 0)

    def _take(self, count: int) -> Task[bytes]:
        yield from self._await(count)
        return bytes(self._link.take() for _ in range(count))

    def _await(self, count: int) -> Task[None]:
        self._check()
        while len(self._link.queue) < count:
            yield from self._serve_or_sleep(math.inf)

    def _wait_ms(self, ms: float) -> Task[None]:
        self._due_s += ms / 1000
        while self._chip.now_s < self._due_s:
            yield from self._serve_or_sleep(self._due_s)

    def _serve_or_sleep(self, until_s: float) -> Task[None]:
        """Serve the machine's PS/2 port, or sleep until something happens."""
        self._check()
        if self._keys.interface.is_ps2 and self._ps2.has_work:
            yield from self._ps2.serve()
        else:
            yield until_s
        self._check()

    def _require(self, sensible: bool) -> None:
        if not sensible:
            self._link.give_up(AdapterState.REFUSED)
            raise _Dropped

    def _check(self) -> None:
        if self._link.dropped:
            raise _Dropped
