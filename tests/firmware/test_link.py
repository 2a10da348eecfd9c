"""The protocol, frame by frame and without the driver, on the firmware and on its twin."""

import random
import re
import struct
from pathlib import Path

import pytest

from rig.spectrum.keys import Key
from rig.virtual.connectors import Burst, Signal
from rig.wires.adapter import (
    NAME,
    QUEUE_BYTES,
    SILENCE_S,
    VERSION,
    AdapterState,
    Deframer,
    Identity,
    Interface,
    Status,
    StepKind,
    encoded,
    framed,
)
from tests.support.adapter import AdapterBench

HELLO = b"\x01"
SESSION = 7


def opening(session=SESSION, interface=0):
    return bytes([2, session, interface])


def data(position, steps, session=SESSION):
    return struct.pack("<BBH", 3, session, position) + steps


def press(key, hold_ms=2):
    return encoded(StepKind.PRESS, hold_ms, 1, 1) + bytes([key.value])


def wait(ms):
    return encoded(StepKind.WAIT, ms)


class Talk(AdapterBench):
    def __init__(self, board, interface=Interface.MT8808):
        super().__init__(interface, board=board, relay=True, latency_s=(0, 0))
        self._deframer = Deframer()

    def raw(self, line_bytes, seconds=0.05):
        self.port.write(line_bytes)
        self.clock.sleep(seconds)
        messages = self._deframer.feed(self.port.read(self.port.in_waiting))
        return [Identity.parse(message) or Status.parse(message) for message in messages]

    def say(self, *messages, seconds=0.05):
        """The last thing that the adapter says in return."""
        replies = self.raw(b"".join(map(framed, messages)), seconds)
        return replies[-1] if replies else None

    def opened(self, interface=0):
        self.say(seconds=1.5)
        assert self.say(opening(interface=interface)) == Status(SESSION, 0, 0, AdapterState.IDLE)
        return self


@pytest.fixture
def talk(new_board):
    return Talk(new_board()).opened()


def test_it_is_deaf_in_its_bootloader_and_then_names_itself(new_board):
    talk = Talk(new_board())
    assert talk.say(opening(), seconds=1.39) is None
    assert talk.raw(b"") == [Identity(NAME, VERSION)]
    assert talk.say(data(0, press(Key.A), session=0)) == Status(0, 0, 0, AdapterState.IDLE)
    assert talk.analyser.changes == []


def test_the_example_in_the_docs_presses_q(new_board):
    page = (Path(__file__).parents[2] / "docs/reference/adapter-protocol.md").read_text()
    talk = Talk(new_board())
    talk.say(seconds=1.5)
    talk.port.write(b"".join(map(bytes.fromhex, re.findall(r"^> (c0.*c0)", page, re.MULTILINE))))
    talk.clock.sleep(0.3)
    assert talk.analyser.typed() == "Q"
    last_reply = re.findall(r"^< (c0.*c0)", page, re.MULTILINE)[-1]
    assert talk.port.read(1000).endswith(bytes.fromhex(last_reply))


def test_hello_ends_the_session_and_lets_go(talk):
    talk.say(data(0, press(Key.A, 1000)))
    assert Identity(NAME, VERSION) in talk.raw(framed(HELLO))
    assert talk.analyser.matrix == 0
    assert talk.say(data(7, press(Key.B))) == Status(0, 0, 0, AdapterState.IDLE)


def test_a_frame_sent_twice_is_carried_out_once(talk):
    frame = data(0, press(Key.A))
    talk.say(frame, frame)
    assert talk.say(frame) == Status(SESSION, 7, 7, AdapterState.IDLE)
    assert talk.analyser.typed() == "A"


def test_a_frame_out_of_turn_or_of_another_session_is_not_taken(talk):
    status = talk.say(data(7, press(Key.B)), data(0, press(Key.C), session=SESSION + 1))
    assert status == Status(SESSION, 0, 0, AdapterState.IDLE)
    assert talk.analyser.changes == []


@pytest.mark.parametrize("message", [opening(), opening(0), opening(8, 4), b"\x02\x08", b"\x55"])
def test_a_repeated_or_senseless_request_changes_nothing(talk, message):
    talk.say(data(0, press(Key.A, 1000)))
    assert talk.say(message) == Status(SESSION, 7, 7, AdapterState.BUSY)
    assert talk.analyser.matrix == 1 << Key.A.value


def test_no_damaged_frame_is_taken(talk):
    frame = framed(data(0, press(Key.A)))
    damaged = [
        frame[:place] + wrong + frame[place + 1 :]
        for place in range(1, len(frame) - 1)
        for wrong in (b"", frame[place : place + 1] * 2, b"\xc0", bytes([frame[place] ^ 0x10]))
    ]
    assert talk.raw(b"".join(damaged)) == []
    talk.raw(frame)
    assert talk.analyser.typed() == "A"


def test_garbage_of_any_length_harms_neither_the_queue_nor_the_next_frame(talk):
    steps = wait(300) + press(Key.A) + press(Key.B)
    talk.say(data(0, steps))
    talk.raw(random.Random(2).randbytes(3000) + b"\x03" * 3000 + b"\xdb", 0.15)
    talk.say(data(len(steps), press(Key.C)), seconds=0.3)
    assert talk.analyser.typed() == "A B C"


def test_another_baud_rate_is_not_understood(talk):
    talk.far.hear(Burst(talk.clock.now_s() + 0.001, 115_200, 1, framed(HELLO)))
    assert talk.say() is None


def test_the_queue_holds_exactly_its_credit(talk):
    talk.say(data(0, wait(500)))
    filler = (wait(0) * 339 + press(Key.A))[:QUEUE_BYTES]
    assert talk.say(data(3, filler + b"\x01")) == Status(SESSION, 3, 3, AdapterState.BUSY)
    assert talk.say(data(3, filler)) == Status(SESSION, 3 + QUEUE_BYTES, 3, AdapterState.BUSY)
    assert talk.say(data(3 + QUEUE_BYTES, b"\xee")).accepted == 3 + QUEUE_BYTES
    assert talk.say(seconds=0.5).state == AdapterState.IDLE
    assert talk.analyser.typed() == "A"


def test_credit_is_renewed_without_being_asked_for(talk):
    statuses = talk.raw(framed(data(0, wait(1) * 100)), 0.15)
    assert [status.taken // 128 for status in statuses] == [0, 1, 2, 2]
    assert statuses[-1] == Status(SESSION, 300, 300, AdapterState.IDLE)


def test_no_key_goes_down_for_half_a_step(talk):
    chord = encoded(StepKind.PRESS, 2, 1, 2) + bytes([Key.CAPS.value, Key.B.value])
    assert talk.say(data(0, chord[:-1])).state == AdapterState.BUSY
    assert talk.analyser.changes == []
    talk.say(data(len(chord) - 1, chord[-1:]))
    assert talk.analyser.typed() == "CAPS+B"


def tape(leader=1000, width=2000, count=0):
    return encoded(StepKind.TAPE, leader, *[width] * 5, count)


@pytest.mark.parametrize(
    ("step", "signal", "rest"),
    [
        (press(Key.A, 60_000), Signal.MATRIX, 0),
        (encoded(StepKind.RESET, 60_000), Signal.RESET, 0),
        (encoded(StepKind.POWER_OFF, 60_000), Signal.POWER, 1),
        (encoded(StepKind.NIBBLES, 3, 8, 22, 2) + b"\x00", Signal.MATRIX, 0),
        (tape(leader=2, count=1), Signal.EAR, 0),
    ],
    ids=["key", "reset", "relay", "nibbles", "tape"],
)
def test_it_lets_go_when_the_host_falls_silent(talk, step, signal, rest):
    start_s = talk.clock.now_s()
    status = talk.say(data(0, step), seconds=SILENCE_S + 0.2)
    assert status == Status(SESSION, len(step), len(step), AdapterState.SILENCED)
    end_s, level = talk.analyser.trace(signal)[-1]
    assert level == rest
    assert SILENCE_S <= end_s - start_s < SILENCE_S + 0.1
    # The host may be in the middle of a step, so what it sends next cannot be trusted.
    assert talk.say(data(len(step), press(Key.B))) == status
    assert talk.say(opening(SESSION + 1)) == Status(SESSION + 1, 0, 0, AdapterState.IDLE)


@pytest.mark.parametrize("late_s", [0.01, 0.02, 0.03, 0.04])
def test_a_starved_stream_carries_on_at_its_own_pace_as_soon_as_it_can(talk, late_s):
    for session, signal, head in (
        (1, Signal.EAR, tape(leader=1, count=2)),
        (2, Signal.MATRIX, encoded(StepKind.NIBBLES, 3, 200, 200, 2)),
    ):
        talk.say(opening(session), data(0, head + b"\xff", session), seconds=0.02 + late_s)
        talk.analyser.changes.clear()
        start_s = talk.clock.now_s()
        talk.say(data(len(head) + 1, b"\xff", session))
        assert talk.analyser.trace(signal)[0][0] - start_s < 0.003
        assert min(talk.analyser.widths_s(signal)) > 400e-6


def test_silence_lets_go_of_ps2_keys_too(new_board):
    talk = Talk(new_board(), Interface.PS2_NEXT).opened(interface=2)
    talk.say(data(0, press(Key.CAPS, 60_000)), seconds=SILENCE_S + 0.2)
    assert [matrix for _, matrix in talk.analyser.trace(Signal.MATRIX)] == [1, 0]


def test_an_idle_session_outlives_any_silence(talk):
    talk.say(seconds=3 * SILENCE_S)
    assert talk.say(data(0, press(Key.A))) == Status(SESSION, 7, 7, AdapterState.IDLE)


@pytest.mark.parametrize(
    "step",
    [
        b"\x00",
        b"\x07",
        encoded(StepKind.PRESS, 1, 1, 0),
        encoded(StepKind.PRESS, 1, 1, 41) + bytes(41),
        encoded(StepKind.PRESS, 1, 1, 2) + bytes([1, 40]),
        encoded(StepKind.CHANGES, 1) + bytes([0, 0, 0x80 + 40]),
        encoded(StepKind.CHANGES, 1) + bytes([0, 0, 45]),
        tape(width=99),
        tape(width=30_001),
        encoded(StepKind.NIBBLES, 8, 1, 1, 1) + b"\x00",
    ],
    ids=bytes.hex,
)
def test_a_senseless_step_is_refused_with_all_that_follows(talk, step):
    assert talk.say(data(0, step + press(Key.A))).state == AdapterState.REFUSED
    assert talk.analyser.changes == []


def test_a_restart_lets_go_and_is_announced(talk):
    talk.say(data(0, press(Key.A, 3000)))
    talk.far.restart()
    talk.clock.sleep(0.001)
    assert talk.analyser.matrix == 0
    assert talk.say(seconds=1.5) == Identity(NAME, VERSION)
    assert talk.say(data(7, press(Key.B))).session == 0
