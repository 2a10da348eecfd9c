"""Whole benches, and what becomes of a game when a part of one fails."""

import os
import threading
from contextlib import closing, suppress
from dataclasses import replace
from unittest.mock import Mock

import pytest

from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench
from rig.bench.settings import WiredSettings
from rig.bench.video.testcard import card_snapshot
from rig.boardgames.play import play
from rig.boardgames.request import PlayRequest
from rig.drivers.devices import is_physical
from rig.drivers.keyboard import Stroke
from rig.errors import BenchFault
from rig.evidence.result import RunResult
from rig.spectrum.keys import Key
from rig.virtual.connectors import Signal
from rig.virtual.server import PtyLine
from tests.support.benches import virtual_bench
from tests.support.no_signal import NO_SIGNAL, Unplugged

GAME = PlayRequest(difficulty="hard", player="nearest", seed=1, defines={"FAST": 1})
KEYS_BEFORE_THE_FAULT = 8


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RIG_LOCK_DIR", str(tmp_path))


def test_a_virtual_bench_takes_no_lock_and_saves_only_a_calibration_that_is_asked_for(tmp_path):
    choice = BenchChoice("virtual-uno", video="clean")
    with acquire_bench(choice) as bench, acquire_bench(choice) as twin:
        assert (bench.name, bench.description.hardware) == ("virtual-uno", False)
        assert bench.description.settings["loader"]["link"] == "uno"
        bench.video.prepare()
        assert list(tmp_path.iterdir()) == []
        saved = twin.video.calibrate()
    with acquire_bench(choice) as bench:
        assert bench.video.calibration.latency_s == pytest.approx(saved.latency_s, abs=1e-3)


def test_both_ports_are_journalled():
    channels = set()
    with (
        acquire_bench(BenchChoice("virtual-next", video="clean")) as bench,
        bench.journal.listening(lambda _time_s, channel, _text: channels.add(channel)),
    ):
        bench.loader.load(card_snapshot())
    assert channels >= {"adapter>", "adapter<", "link>", "link<"}


@pytest.mark.parametrize(
    ("faults", "complaint"),
    [("serial=1", "keyboard.port"), ("keys=1", "did not start"), ("frames=1", "test card|frame")],
)
def test_faults_reach_the_wires(faults, complaint):
    choice = BenchChoice("virtual-next", video="composite", faults=faults)
    with pytest.raises(BenchFault, match=complaint), acquire_bench(choice) as bench:
        bench.video.prepare()


def test_leaving_by_ctrl_c_releases_the_keys():
    with suppress(KeyboardInterrupt), virtual_bench() as rigged:
        world, matrices = rigged.far.world, []
        run_machine = world.machine.run_until

        def spy(time_s, changes):
            matrices.extend(change.value for change in changes if change.signal is Signal.MATRIX)
            run_machine(time_s, changes)

        world.machine.run_until = spy
        rigged.bench.press([Stroke((Key.Q,), hold_ms=2000)])
        world.sleep(0.1)
        assert matrices[-1] == 1 << Key.Q.value
        raise KeyboardInterrupt
    assert matrices[-1] == 0


def test_only_a_chip_counts_as_hardware(tmp_path):
    (tmp_path / "run.avi").touch()
    with closing(PtyLine()) as line:
        devices = [line.path, os.devnull, tmp_path / "run.avi", "rfc2217://127.0.0.1:1", "missing"]
        assert [device for device in devices if is_physical(str(device))] == []


def test_the_wrong_device_on_a_real_port_is_named_and_let_go_of(tmp_path, monkeypatch):
    monkeypatch.setattr("rig.bench.wiring.open_camera", lambda *_: Mock())
    line, done = PtyLine(), threading.Event()

    def loop_back():
        while not done.wait(0.005):
            line.give(line.take())

    (tmp_path / "config.yaml").write_text(
        "benches: {lab: {machine: 48k, loader: {link: keys}, video: {device: none},"
        f" keyboard: {{port: {line.path}}}}}}}"
    )
    thread = threading.Thread(target=loop_back)
    thread.start()
    try:
        for _ in range(2):  # The second would find the port or the lock still held.
            with pytest.raises(BenchFault, match="echoes"), acquire_bench():
                pass
    finally:
        done.set()
        thread.join()
        line.close()


def played(tmp_path, picture="black", out_for_s=0.0, mishap=lambda far: None):
    """A game in whose middle the video goes out for a while, and `mishap` happens."""
    presses = []

    def is_out():
        since_s = presses[KEYS_BEFORE_THE_FAULT - 1 :]
        return bool(since_s) and rigged.bench.clock.now_s() < since_s[0] + out_for_s

    def rewire(wires):
        return replace(wires, open_camera=lambda: Unplugged(wires.open_camera(), picture, is_out))

    def count(time_s, channel, _text):
        if channel == "keys":
            presses.append(time_s)
            if len(presses) == KEYS_BEFORE_THE_FAULT:
                mishap(rigged.far)

    with (
        virtual_bench("virtual-next", video="clean", rewire=rewire) as rigged,
        rigged.bench.journal.listening(count),
    ):
        return play(rigged.bench, GAME, out=tmp_path / "run")


@pytest.mark.slow
@pytest.mark.parametrize("picture", NO_SIGNAL)
def test_losing_the_signal_in_mid_game_is_the_bench_s_fault(tmp_path, picture):
    result = played(tmp_path, picture, out_for_s=float("inf"))
    assert (result.exit_status, list(result.findings())) == (3, [])
    assert picture in result.error
    assert result.games[0].moves


@pytest.mark.slow
@pytest.mark.parametrize(
    ("picture", "out_for_s"), [("colour bars", 10), ("blue", 4.9), ("black", 6), ("black", 12)]
)
def test_a_signal_that_comes_back_is_never_held_against_the_program(tmp_path, picture, out_for_s):
    result = played(tmp_path, picture, out_for_s)
    assert list(result.findings()) == []
    assert result.exit_status in (0, 3)


def test_an_adapter_that_restarts_in_mid_game_is_the_bench_s_fault(tmp_path):
    result = played(tmp_path, mishap=lambda far: far.adapter.restart())
    assert (result.exit_status, list(result.findings())) == (3, [])
    assert "restarted" in result.error


def test_a_bench_behind_urls_is_called_neither_hardware_nor_simulated():
    ports = {"keyboard": {"port": "socket://127.0.0.1:1"}, "loader": {"link": "keys"}}
    video = {"device": "http://127.0.0.1:1/stream"}
    settings = WiredSettings.model_validate({"machine": "48k", "video": video, **ports})
    assert (settings.is_hardware, settings.is_simulated) == (False, False)
    assert RunResult(bench="far", command="").where() == "bench far"
