"""The compiled firmware's pins, through the model of the crosspoint chip, drive a Spectrum."""

import random

import pytest

from rig.boardgames.play import play
from rig.boardgames.request import PlayRequest
from rig.spectrum.models import ZX48, ZX128
from rig.spectrum.snapshot import RAM_START, Registers, Snapshot
from rig.virtual.adapter.wiring import make_adapter
from rig.wires.adapter import Interface
from tests.support.benches import virtual_bench
from tests.support.builds import program
from tests.support.frames import LOGGED_FRAMES, LOGGED_KEYS, key_log, random_presses


def bench_with_firmware(simulator, name, interface, **options):
    frame_s = (ZX128 if name == "virtual" else ZX48).frame_s
    adapter = make_adapter(interface, relay=True, board=simulator.board(interface), frame_s=frame_s)
    return virtual_bench(name, adapter=adapter, keyboard={"interface": interface}, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "interface"),
    [
        ("virtual", Interface.MT8808),
        ("virtual-divmmc", Interface.MT8816),
        ("virtual-next", Interface.PS2_NEXT),
        ("virtual-uno", Interface.PS2_UNO),
    ],
)
def test_a_whole_game_from_reset_to_result(simulator, tmp_path, name, interface):
    request = PlayRequest(difficulty="hard", player="nearest", seed=1)
    with bench_with_firmware(simulator, name, interface) as rigged:
        result = play(rigged.bench, request, out=tmp_path / "run")
    assert (result.verdict, result.error) == ("pass", None)
    assert len(result.games[0].moves) == 64


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "interface", "random_bytes", "faults"),
    [
        ("virtual-48k", Interface.MT8816, 6000, "serial=0.0005"),
        ("virtual-divmmc", Interface.MT8808, 0xC000, ""),
    ],
)
def test_a_snapshot_goes_through_the_keys_exactly(simulator, name, interface, random_bytes, faults):
    ram = bytearray(random.Random(4).randbytes(random_bytes).ljust(0xC000, b"\0"))
    # INC (HL), then a jump to itself: proof that it was started.
    ram[0x4000:0x4003] = b"\x34\x18\xfe"
    ram[0x4003] = 41
    snapshot = Snapshot.of_48k(Registers(pc=0x8000, sp=0xF000, hl=0x8003), ram)
    with bench_with_firmware(simulator, name, interface, faults=faults) as rigged:
        report = rigged.bench.loader.load(snapshot)
        rigged.bench.clock.sleep(0.2)
        loaded = rigged.far.machine.peek(RAM_START, len(ram))
    ram[0x4003] = 42
    wrong = {RAM_START + offset for offset, byte in enumerate(ram) if loaded[offset] != byte}
    assert wrong <= set(report.lost)
    assert len(report.lost) <= 32
    assert random_bytes < report.bytes_sent < 1.5 * random_bytes, "It needed a second attempt."


@pytest.mark.slow
def test_an_interrupt_reads_the_same_keys_and_r_as_through_the_twin(simulator):
    presses, logs = random_presses(4, 150, LOGGED_FRAMES, LOGGED_KEYS), []
    for bench in (bench_with_firmware(simulator, "virtual", Interface.MT8808), virtual_bench()):
        with bench as rigged:
            rigged.bench.loader.load(program("key-log.asm"), presses=presses)
            rigged.bench.frames.wait_for(LOGGED_FRAMES + 1)
            logs.append([(keys, r) for keys, r, _ in key_log(rigged.far.machine.peek)])
    assert logs[0] == logs[1]
