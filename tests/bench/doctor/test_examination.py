"""The doctor on virtual benches that are wired rightly and wrongly."""

import re
from dataclasses import replace

import pytest

from rig.bench.doctor.examination import examine_wires
from rig.bench.wiring import far_end, wires_to
from rig.errors import BenchFault
from rig.spectrum.keys import Key
from rig.virtual.adapter.twin import Twin
from rig.virtual.adapter.wiring import Miswiring, make_adapter
from rig.virtual.port import VirtualPort
from tests.support.benches import virtual_bench, virtual_settings
from tests.support.no_signal import NO_SIGNAL, Unplugged

ORDER = ["ports", "adapter", "video", "reset", "load", "keys", "latency", "sound"]
slow = pytest.mark.slow


def examined(name="virtual", rewire=lambda wires: wires, miswiring=None, later_s=0, **options):
    settings = virtual_settings(name, **{"video": "clean"} | options)
    keyboard, frame_s = settings.keyboard, settings.model.frame_s
    adapter = miswiring and make_adapter(keyboard.interface, miswiring=miswiring, frame_s=frame_s)
    far = far_end(settings, adapter=adapter)
    far.camera.latency_s += later_s
    wires = rewire(wires_to(far))
    checks = examine_wires(wires, settings, lambda check: None)
    assert [check.name for check in checks] == ORDER + (["frames"] if keyboard.frame_wire else [])
    return {check.name: check for check in checks}


def failure(checks):
    """The one check that failed, as `name: message`."""
    [failed] = [check for check in checks.values() if check.status == "failed"]
    return f"{failed.name}: {failed.message}"


class Nothing:
    """What a port hears when its TX meets the other end's TX."""

    def hear(self, burst):
        pass

    def take_sent(self):
        return []


def unconnected(which):
    return lambda wires: replace(
        wires, **{which: lambda: VirtualPort(Nothing(), wires.clock, baud=57600)}
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("virtual-48k", {"video": "composite"}),
        ("virtual-divmmc", {"keyboard": {"relay": True}}),
        ("virtual-next", {"video": "camera"}),
        ("virtual-uno", {"faults": "keys=0.02,serial=0.0005,frames=0.1"}),
    ],
)
@slow
def test_a_good_bench_passes(name, options):
    assert [check for check in examined(name, **options).values() if check.status != "ok"] == []


@slow
def test_two_swapped_rows_are_named():
    checks = examined(miswiring=Miswiring(swapped_rows=(Key.A.half_row, Key.Q.half_row)))
    assert failure(checks) == (
        "keys: KB2 pin 2 (X1: Q W E R T) and KB2 pin 3 (X2: A S D F G) are swapped."
    )
    assert checks["latency"].status == "skipped"


@slow
def test_a_dead_frame_wire_is_named():
    checks = examined(virtual={"pitfalls": ["dead-frame-wire"]})
    assert re.match(r"frames: .* no steady 50 Hz pulse .*upper 13.* A3", failure(checks))


@slow
def test_a_frame_wire_whose_pulses_come_late_is_found(monkeypatch):
    on_time = Twin.interrupt
    monkeypatch.setattr(Twin, "interrupt", lambda twin, time_s: on_time(twin, time_s + 0.0002))
    assert failure(examined()).startswith("frames: The frame wire pulses, but a program does not")


@slow
def test_a_dead_column_is_named():
    assert re.match(
        r"keys: KB1 pin 3 .* is dead", failure(examined(miswiring=Miswiring(dead_column=2)))
    )


@pytest.mark.parametrize("column", [0, 4])
@slow
def test_a_dead_column_is_named_though_it_stops_the_test_card_from_loading(column):
    text = failure(examined("virtual-48k", miswiring=Miswiring(dead_column=column)))
    assert re.match(rf"load: .*KB1 pin {column + 1} \(.* is dead", text)
    assert "EAR" not in text


@slow
@pytest.mark.parametrize(
    ("name", "miswiring", "pins"),
    [
        ("virtual", Miswiring(dead_column=0), "KB2 pin 7 and KB1 pin 1"),
        ("virtual-48k", Miswiring(swapped_rows=(5, 2)), "KB2 pins 5, 7, 8"),
    ],
)
def test_keys_that_miss_the_tape_loader_are_not_blamed_on_ear(name, miswiring, pins):
    text = failure(examined(name, miswiring=miswiring))
    assert text.startswith("load: ")
    assert pins in text
    assert "EAR" not in text


@slow
@pytest.mark.parametrize(("name", "video"), [("virtual", "clean"), ("virtual-48k", "camera")])
def test_a_missing_ear_wire_is_named(name, video):
    text = failure(examined(name, miswiring=Miswiring(no_ear=True), video=video))
    assert re.match(r"load: .*EAR wire.* A2", text)
    assert "KB" not in text


def test_a_missing_reset_wire_is_named():
    assert re.match(r"reset: .*reset wire", failure(examined(miswiring=Miswiring(no_reset=True))))


def test_a_relay_that_is_not_there_is_named():
    checks = examined(miswiring=Miswiring(), keyboard={"relay": True})
    assert "keyboard.relay" in failure(checks)


@slow
@pytest.mark.parametrize("name", ["virtual", "virtual-uno"])
def test_swapped_tx_and_rx_are_named(name):
    assert re.match(r"load: .*TX and RX", failure(examined(name, unconnected("open_link_port"))))


def test_a_silent_adapter_does_not_stop_the_video_from_being_checked():
    checks = examined(rewire=unconnected("open_adapter_port"))
    assert re.match(r"adapter: .*rig flash", failure(checks))
    assert [checks[name].status for name in ORDER[2:]] == ["ok"] + ["skipped"] * 5


@pytest.mark.parametrize("picture", NO_SIGNAL)
def test_no_signal_is_named(picture):
    def rewire(wires):
        return replace(wires, open_camera=lambda: Unplugged(wires.open_camera(), picture))

    assert re.match(rf"video: .*only {picture}.*video cable", failure(examined(rewire=rewire)))


def test_a_grabber_that_sends_nothing_is_named():
    def no_frames():
        raise BenchFault("It sends no frames.")

    checks = examined(rewire=lambda wires: replace(wires, open_camera=no_frames))
    assert (failure(checks), checks["adapter"].status) == ("video: It sends no frames.", "ok")


@slow
def test_video_that_is_later_than_its_calibration_is_not_blamed_on_the_keys(tmp_path):
    path = tmp_path / "calibration.json"
    with virtual_bench(video="clean", calibration=path) as rigged:
        rigged.bench.video.calibrate()
    assert re.match(r"latency: .*rig calibrate", failure(examined(later_s=0.25, calibration=path)))
