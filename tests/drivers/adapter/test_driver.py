"""The host's driver, when things go wrong. What it does when they go right is in tests/firmware."""

import random

import pytest

from rig.drivers.adapter.encoding import NibbleRun, NibbleTiming
from rig.drivers.keyboard import Stroke
from rig.drivers.settings import KeyboardSettings
from rig.errors import BenchFault, UsageError
from rig.spectrum.keys import Key
from rig.spectrum.tape import PlainBlock, Pulses
from rig.virtual.adapter.keyboard import KeyDriver
from rig.virtual.connectors import Signal
from rig.wires.adapter import SILENCE_S, Interface, Status, framed
from tests.support.adapter import AdapterBench, strokes


class Cable:
    """A Port through which the test can spoil what goes each way."""

    def __init__(self, port, clock):
        self._port, self._clock = port, clock
        self.timeout = 0.0
        self.outward = self.inward = lambda data: data
        self.writes = 0
        self.close, self.reset_input_buffer = port.close, port.reset_input_buffer

    @property
    def in_waiting(self):
        return self._port.in_waiting

    def read(self, size=1):
        deadline_s = self._clock.now_s() + self.timeout
        while True:
            self._port.timeout = max(deadline_s - self._clock.now_s(), 0)
            if not (data := self._port.read(size)) or (data := self.inward(data)):
                return data

    def write(self, data):
        self.writes += 1
        return self._port.write(self.outward(data))


def cabled(**options):
    bench = AdapterBench(**options)
    cable = Cable(bench.port, bench.clock)
    return bench, cable, bench.connect(cable)


def test_it_connects_as_soon_as_the_bootloader_is_done():
    bench, cable, _ = cabled()
    assert 1.4 < bench.clock.now_s() < 1.46
    assert cable.writes == 2


def test_it_connects_at_once_to_a_board_that_was_not_reset_and_ends_its_old_work():
    bench = AdapterBench()
    bench.connect().press(strokes("A B", hold_ms=1000))
    bench.clock.sleep(0.1)
    start_s = bench.clock.now_s()
    adapter = bench.connect()
    assert bench.clock.now_s() - start_s < 0.06
    adapter.press(strokes("C"))
    adapter.wait_idle()
    assert bench.analyser.typed() == "A C"


def test_a_press_costs_one_round_trip():
    bench, cable, adapter = cabled(latency_s=(0.016, 0.016))
    start_s, writes = bench.clock.now_s(), cable.writes
    adapter.press(strokes("Q Q Q P P P SPACE", 80, 120))
    assert bench.clock.now_s() - start_s < 0.02
    assert cable.writes == writes + 1
    assert 0.016 < adapter.ping() < 0.02


@pytest.mark.parametrize("seed", range(8))
def test_no_step_is_lost_or_doubled_whatever_the_line_does(seed):
    bench, cable, adapter = cabled(seed=seed, noise=0.002)
    chance = random.Random(seed)
    earlier = []

    def mangled(data):
        """Drops and inserts bytes, and loses, repeats and replays whole writes."""
        earlier.append(data)
        place = chance.randrange(len(data))
        return chance.choice(
            [data] * 4
            + [b"", data * 2, chance.choice(earlier) + data, data[:place] + data[place + 1 :]]
            + [data[:place] + chance.randbytes(2) + data[place:]]
        )

    cable.outward = mangled
    cable.inward = lambda data: data if chance.random() < 0.8 else b""
    keys = []
    for _ in range(10):
        batch = [str(key) for key in chance.choices(list(Key), k=chance.randrange(1, 30))]
        adapter.press(strokes(" ".join(batch), 2, 1))
        keys += batch
    adapter.wait_idle()
    assert bench.analyser.typed() == " ".join(keys)
    bench.analyser.changes.clear()
    adapter.send_nibbles([NibbleRun(data := chance.randbytes(1500))])
    assert bench.analyser.nibble_bytes() == data
    assert adapter.resends > 0


def test_a_run_longer_than_the_positions_can_count_arrives_whole():
    bench, _, adapter = cabled(noise=0.0001)
    data = bytes(65_000) + random.Random(0).randbytes(2000)
    reports = []
    adapter.send_nibbles([NibbleRun(data)], progress=lambda _, done: reports.append(done))
    assert bench.analyser.nibble_bytes() == data
    assert reports == sorted(reports)
    assert reports.index(1.0) == len(reports) - 1 > 100


def test_a_slow_network_delays_but_does_not_double():
    bench, _, adapter = cabled(latency_s=(0.3, 0.4))
    adapter.press(strokes("A B C " * 20))
    adapter.wait_idle()
    assert bench.analyser.typed() == " ".join(["A B C"] * 20)


def test_a_tape_reports_its_progress_and_returns_when_it_ends():
    bench, _, adapter = cabled()
    block, reports = PlainBlock.of(0xFF, bytes(300), leader_s=4.5, pause_ms=0), []
    start_s = bench.clock.now_s()
    adapter.play_tape([block], lambda _, done: reports.append(done))
    assert bench.clock.now_s() - start_s == pytest.approx(block.seconds, abs=0.05)
    assert reports == sorted(reports)
    assert reports[0] < 0.1
    assert reports[-1] == 1


@pytest.mark.parametrize("way", ["outward", "inward"])
def test_a_cut_wire_is_a_bench_fault_within_seconds(way):
    bench, cable, adapter = cabled()
    setattr(cable, way, lambda _: b"")
    start_s = bench.clock.now_s()
    with pytest.raises(BenchFault, match="stopped answering"):
        adapter.press(strokes("A"))
    adapter.close()
    assert bench.clock.now_s() - start_s < 4


@pytest.mark.parametrize("after_s", [0, 1, 5])
@pytest.mark.parametrize("banner_lost", [False, True])
def test_a_restart_is_reported_once_and_the_next_call_works(after_s, banner_lost):
    bench, cable, adapter = cabled()
    adapter.press(strokes("A B", hold_ms=500))
    bench.far.restart()
    bench.clock.sleep(after_s)
    if banner_lost:
        cable.inward = lambda data: data.replace(b"rig", b"rag")
    with pytest.raises(BenchFault, match="restarted"):
        adapter.press(strokes("C"))
    adapter.press(strokes("D"))
    adapter.wait_idle()
    assert bench.analyser.typed() == "A D"


def test_a_restart_in_the_middle_of_a_stream_is_not_taken_for_its_end():
    bench, _, adapter = cabled()
    done = []

    def restart_half_way(_stage, fraction):
        if fraction > 0.5 and not done:
            done.append(bench.far.restart())

    with pytest.raises(BenchFault, match="restarted"):
        adapter.send_nibbles([NibbleRun(bytes(4000))], progress=restart_half_way)
    assert bench.analyser.matrix == 0


def test_a_host_that_stalls_in_a_stream_is_told_that_work_was_dropped():
    bench, _, adapter = cabled()
    with pytest.raises(BenchFault, match="heard nothing"):
        adapter.send_nibbles(
            [NibbleRun(bytes(4000))],
            progress=lambda _, done: done and bench.clock.sleep(SILENCE_S + 1),
        )


def test_an_adapter_that_answers_but_never_finishes_is_given_up_on():
    _, cable, adapter = cabled()
    adapter.pause(0)
    adapter.wait_idle()
    cable.inward = lambda _: framed(Status(session=1, accepted=6, taken=6, state=1).packed())
    adapter.pause(1)
    with pytest.raises(BenchFault, match="does not finish"):
        adapter.wait_idle()


def test_half_a_step_left_by_an_interruption_is_not_continued():
    bench, _, adapter = cabled()

    def interrupt(_stage, done):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        adapter.send_nibbles([NibbleRun(bytes(4000))], progress=interrupt)
    adapter.press(strokes("Z"))
    adapter.wait_idle()
    assert bench.analyser.typed().endswith(" Z")
    assert bench.analyser.matrix == 0


def test_closing_lets_go_even_after_ctrl_c_inside_the_twin(monkeypatch):
    bench, _, adapter = cabled()
    adapter.press(strokes("A", hold_ms=100))

    def interrupted(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(KeyDriver, "set", interrupted)
        bench.clock.sleep(1)
    assert bench.analyser.matrix
    adapter.close()
    adapter.close()
    assert bench.analyser.trace(Signal.MATRIX)[-1][1] == 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda adapter: adapter.press([Stroke((Key.A,)), Stroke((Key.A,), 70_000)]), "hold"),
        (lambda adapter: adapter.press([Stroke((), 10)]), "number of keys"),
        (lambda adapter: adapter.pause(-1), "pause"),
        (lambda adapter: adapter.power_cycle(), "keyboard.relay"),
        (lambda adapter: adapter.play_tape([PlainBlock(b"", 1, 0, Pulses(zero_t=9))]), "pulse"),
        (lambda adapter: adapter.send_nibbles([NibbleRun(b"1")], NibbleTiming(3, 256)), "setup"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_sent(call, words):
    _, cable, adapter = cabled()
    writes = cable.writes
    with pytest.raises(UsageError, match=words):
        call(adapter)
    assert cable.writes == writes


def test_nibbles_cannot_go_over_ps2():
    with pytest.raises(UsageError, match="crosspoint"):
        AdapterBench(Interface.PS2_NEXT).connect().send_nibbles([NibbleRun(b"1")])


def test_settings_are_written_as_users_spell_them():
    settings = KeyboardSettings.model_validate({"interface": "PS2-Next"})
    assert settings.model_dump(mode="json") == {
        "interface": "ps2-next",
        "relay": False,
        "joystick": None,
        "frame_wire": False,
    }
