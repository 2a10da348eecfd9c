"""The adapter's driver: it queues work on the adapter, and knows when that will be done."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from rig.drivers.adapter import encoding
from rig.drivers.adapter.encoding import NibbleRun, NibbleTiming, TimedSteps, encode_tape
from rig.drivers.adapter.frames import FrameCounter
from rig.drivers.adapter.line import AdapterLine
from rig.drivers.adapter.session import KEEP_ALIVE_S, TRIES, AdapterSession
from rig.drivers.journal import Journal
from rig.drivers.keyboard import KeyChange, Stroke
from rig.drivers.progress import Progress, no_progress
from rig.drivers.settings import KeyboardSettings
from rig.errors import BenchFault, UsageError
from rig.spectrum.keys import Chord, Control, chord_name
from rig.spectrum.models import Model
from rig.spectrum.presses import Presses
from rig.spectrum.tape import Block, PlainBlock
from rig.wires.adapter import KEY_SLOT_MS, SILENCE_S
from rig.wires.boundary import ChoreClock, Port

_UNATTENDED_S = SILENCE_S - 1.0
"""The most work that the adapter is left alone with."""
_SLOW_CLOCK = 1.005
"""Many boards keep time by a ceramic resonator, which is good to half a per cent."""
_STROKES_AT_ONCE = 20
"""This many strokes always fit in the queue, whatever their chords."""
_NEARLY_DONE_S = 0.03
_OVERDUE_S = 5.0
_CLOSING_TRIES = 6
_SESSIONS = 255
_DEFAULT_TIMING = NibbleTiming()


class Adapter:
    """Drives the adapter: its keys, reset line, relay and tape output. It is a Keyboard.

    All work joins one queue, and the adapter times it.
    After a BenchFault nothing is left queued, and the next call connects afresh.
    """

    def __init__(
        self,
        port: Port,
        clock: ChoreClock,
        settings: KeyboardSettings,
        journal: Journal | None = None,
    ) -> None:
        self.settings = settings
        self.resends = 0
        self._port = port
        self._clock = clock
        self._journal = journal or Journal(clock)
        self._line = AdapterLine(port, clock)
        self._number = 0
        self._session_is_usable = False
        self._busy_until_s = 0.0
        self._closed = False
        self._held: frozenset[Control] = frozenset()
        self._heartbeat = ExitStack()
        self.frames = FrameCounter(self._line, clock, self.wired)
        self.identity = self._line.greet(settings.frame_wire)
        self._session = self._new_session()

    def press(self, strokes: Sequence[Stroke], on_edge_of: Model | None = None) -> float:
        interface = self.settings.interface
        strokes = [replace(stroke, chord=self._to_press(stroke.chord)) for stroke in strokes]
        for stroke in strokes:
            for place, key in enumerate(stroke.chord):
                self.settings.check_can_change(key, self._held.union(stroke.chord[:place]))
        presses = [encoding.press(stroke, interface) for stroke in strokes]
        presses = _from_edge(presses, on_edge_of)
        for start in range(0, len(presses), _STROKES_AT_ONCE):
            self._queue(encoding.joined(presses[start : start + _STROKES_AT_ONCE]))
        if not strokes:
            return max(self._busy_until_s, self._clock.now_s())
        up_early_ms = max(strokes[-1].gap_ms - (KEY_SLOT_MS if interface.is_ps2 else 0), 0)
        return self._busy_until_s - up_early_ms / 1000

    def change(
        self, changes: Sequence[KeyChange], gap_ms: int = 0, on_edge_of: Model | None = None
    ) -> float:
        changes = [change._replace(key=self.wired(change.key)) for change in changes]
        held = set(self._held)
        for _, key, down in changes:
            self.settings.check_can_change(key, held)
            (held.add if down else held.discard)(key)
        pieces = list(encoding.changes(changes, self.settings.interface))
        for piece in [*_from_edge(pieces, on_edge_of), encoding.wait(gap_ms)]:
            self._queue(piece)
        self._note_held(held)
        return self._busy_until_s - gap_ms / 1000

    def wired(self, key: Control) -> Control:
        return self.settings.wired(key)

    def release_all(self) -> None:
        self._session = self._new_session()

    def reconnect(self) -> None:
        """Let go of every key, and go on just as if the adapter had only now been greeted."""
        self.frames.stop()
        self._line.greet(self.settings.frame_wire)
        self._number = 0
        self.release_all()

    def check_frame_wire(self, model: Model) -> None:
        """Raise BenchFault unless the frame wire carries a steady pulse. It ends any count."""
        self.frames.stop()
        self._queue(encoding.count_frames(model))
        self._finish()

    def start_in_step(self, presses: Presses, model: Model) -> None:
        """Start the program for which the receiver is waiting, and return in its frame 0."""
        with self._exchange():
            self.frames.fill(presses)
            self._write(encoding.count_frames(model))
            self._session.finish(self._timeout_s())
            self.frames.follow(model)

    def reset(self, hold_ms: int = 100, then: Stroke | None = None) -> None:
        """Pull the reset line, and over PS/2 press the machine's reset keys too.

        `then` goes down as the reset ends, however late the host is.
        """
        self.frames.stop()
        interface = self.settings.interface
        presses = [encoding.press(then, interface)] if then else []
        self._queue(encoding.joined([encoding.reset(hold_ms, interface), *presses]))

    def power_cycle(self, off_ms: int = 1000) -> None:
        if not self.settings.relay:
            raise UsageError("This bench cannot cut the power. Fit a relay and set keyboard.relay.")
        self.frames.stop()
        self._queue(encoding.power_off(off_ms))

    def pause(self, ms: int) -> None:
        self._queue(encoding.wait(ms))

    def wait_idle(self) -> None:
        self._finish()

    def ping(self) -> float:
        """Measure the seconds that a message and its acknowledgement take."""
        with self._exchange():
            start_s = self._clock.now_s()
            self._write(encoding.wait(0))
        return self._clock.now_s() - start_s

    def play_tape(
        self,
        blocks: Sequence[PlainBlock],
        progress: Progress = no_progress,
        stage: str = "Playing the tape",
    ) -> None:
        """Play plain blocks into EAR, and return when they are over."""
        pieces = [piece for block in blocks for piece in encoding.tape(block)]
        start_s = max(self._busy_until_s, self._clock.now_s())
        length_s = sum(piece.seconds for piece in pieces)

        def report() -> None:
            if 0 <= (played_s := self._clock.now_s() - start_s) < length_s:
                progress(stage, played_s / length_s)

        with self._exchange():
            for piece in pieces:
                self._sleep_with_keepalive(_UNATTENDED_S, report)
                self._write(piece)
        self._finish(report)
        progress(stage, 1.0)

    def check_can_play(self, blocks: Sequence[Block]) -> None:
        """Raise UsageError if the adapter cannot play these."""
        encode_tape(blocks)

    def play_blocks(self, blocks: Sequence[Block], progress: Progress = no_progress) -> None:
        """Play any tape, and return when it is over. `progress` is told the time left too."""
        stream = encode_tape(blocks)
        start_s, told_s = max(self._busy_until_s, self._clock.now_s()), -1
        length_s = max(stream.seconds, 1.0)

        def report(_sent: int = 0) -> None:
            nonlocal told_s
            left_s = round(min(max(start_s + stream.seconds - self._clock.now_s(), 0), length_s))
            if left_s != told_s:
                told_s, left = left_s, f"{left_s // 60}:{left_s % 60:02}"
                progress(f"Playing the tape, {left} left", 1 - left_s / length_s)

        with self._exchange():
            # The queue is kept full, since the two clocks drift apart over a long tape.
            self._session.write(stream.data, self._timeout_s() + stream.seconds, report)
            self._session.finish(self._timeout_s() + stream.seconds, report)
        self._busy_until_s = self._clock.now_s()
        progress("Playing the tape, 0:00 left", 1.0)

    def send_nibbles(
        self,
        runs: Sequence[NibbleRun],
        timing: NibbleTiming = _DEFAULT_TIMING,
        progress: Progress = no_progress,
        stage: str = "Sending",
    ) -> None:
        """Clock runs of bytes through the keyboard's switches, and return when all have gone."""
        if self.settings.interface.is_ps2:
            raise UsageError("The keys link needs a crosspoint switch. Over PS/2, use a UART.")
        stream = encoding.joined(piece for run in runs for piece in encoding.nibbles(run, timing))

        def report(sent: int) -> None:
            if sent < len(stream.data):
                progress(stage, sent / len(stream.data))

        with self._exchange():
            self._session.write(stream.data, self._timeout_s() + stream.seconds, report)
            self._session.finish(self._timeout_s() + stream.seconds)
        self._busy_until_s = self._clock.now_s()
        progress(stage, 1.0)

    def close(self) -> None:
        """Let go of every key and close the port. An adapter out of reach lets go by itself."""
        if self._closed:
            return
        self._closed = True
        try:
            with suppress(BenchFault):
                self._new_session(_CLOSING_TRIES)
        finally:
            self._port.close()

    def _to_press(self, chord: Chord) -> Chord:
        """The keys to press for a chord. Those that are held are left out, to stay down."""
        keys = tuple(key for key in map(self.wired, chord) if key not in self._held)
        if chord and not keys:
            raise UsageError(f"{chord_name(chord)} is being held, so it cannot be pressed.")
        return keys

    def _note_held(self, keys: Iterable[Control]) -> None:
        """Record the keys that are held, and send keep-alives for as long as there are any."""
        self._heartbeat.close()
        self._held = frozenset(keys)
        if self._held:
            self._heartbeat.enter_context(self._clock.repeating(KEEP_ALIVE_S, self._send_keepalive))

    def _send_keepalive(self) -> None:
        # There is no caller to tell here. The next exchange will report a failed port.
        with suppress(BenchFault):
            self._session.keep_alive()

    def _new_session(self, tries: int = TRIES) -> AdapterSession:
        self._note_held(())
        self._session_is_usable = False
        self._number = self._number % _SESSIONS + 1
        self.frames.open(self._number)
        session = AdapterSession(self._line, self._clock, self._number, self._note_resend)
        session.open(self.settings.interface, tries)
        # Over PS/2 the adapter may have keys to let go of first.
        session.finish(_OVERDUE_S)
        self._busy_until_s = self._clock.now_s()
        self._session_is_usable = True
        return session

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        """Guard an exchange. If it is cut short, the next starts a new session.

        The old one may have half a step left in its queue.
        """
        if not self._session_is_usable:
            self.release_all()
        self._session_is_usable = False
        try:
            yield
        except BaseException:
            self._note_held(())
            raise
        self._session_is_usable = True

    def _note_resend(self) -> None:
        self.resends += 1
        self._journal.note("adapter", "no acknowledgement: sending again")

    def _queue(self, steps: TimedSteps) -> None:
        with self._exchange():
            self._write(steps)
            if self._busy_until_s - self._clock.now_s() > _UNATTENDED_S:
                self._sleep_with_keepalive(_UNATTENDED_S)
                # Unlike a keep-alive, a step is acknowledged, so it surely restarts the timeout.
                self._write(encoding.wait(0))

    def _write(self, piece: TimedSteps) -> None:
        self._session.write(piece.data, self._timeout_s())
        # The acknowledgement is the first proof that the adapter has begun.
        start_s = max(self._busy_until_s, self._clock.now_s())
        self._busy_until_s = start_s + piece.seconds * _SLOW_CLOCK

    def _finish(self, report: Callable[[], None] = lambda: None) -> None:
        with self._exchange():
            self._sleep_with_keepalive(_NEARLY_DONE_S, report)
            self._session.finish(self._timeout_s())
        self._busy_until_s = self._clock.now_s()

    def _sleep_with_keepalive(
        self, until_left_s: float, report: Callable[[], None] = lambda: None
    ) -> None:
        """Sleep until `until_left_s` of work is left, sending keep-alives meanwhile."""
        while (spare_s := self._busy_until_s - until_left_s - self._clock.now_s()) > 1e-6:
            self._session.keep_alive()
            self._clock.sleep(min(spare_s, KEEP_ALIVE_S))
            self._session.catch_up()
            report()
            if self._session.finished:
                break

    def _timeout_s(self) -> float:
        return max(self._busy_until_s - self._clock.now_s(), 0.0) + _OVERDUE_S


def _from_edge(pieces: list[TimedSteps], model: Model | None) -> list[TimedSteps]:
    """Make the first of these steps wait for the edge of a machine's frame, if one is given."""
    if model is None or not pieces:
        return pieces
    return [encoding.joined([encoding.on_edge(model), pieces[0]]), *pieces[1:]]
