"""What the compiled firmware must be, whatever it does."""

import re
import subprocess

import pytest

from rig.drivers.adapter.encoding import NibbleRun
from rig.sources import FIRMWARE
from rig.spectrum.models import ZX48
from rig.virtual.adapter.board import BOOTLOADER_S
from rig.virtual.connectors import Signal
from rig.wires import adapter as protocol
from rig.wires.adapter import BAUD, Interface
from tests.firmware.simavr import RAM_START
from tests.support.adapter import Replaying, connected, strokes
from tests.support.frames import random_presses

NANO_FLASH_BYTES = 30_720


def test_the_header_and_the_host_agree_on_every_number():
    header = (FIRMWARE / "protocol.h").read_text()
    found = re.findall(r"(?:#define (\w+) |(\w+) = )(0x\w+|\d+)", header)
    in_c = {define or member: int(number, 0) for define, member, number in found}
    in_python = {**vars(protocol), "SILENCE_MS": protocol.SILENCE_S * 1000}
    in_python["KEYS_PER_HALF_ROW"] = 5
    enums = {
        "KIND": protocol.MessageKind,
        "STATE": protocol.AdapterState,
        "STEP": protocol.StepKind,
        "COUNTING": protocol.Counting,
    }
    for prefix, enum in enums.items():
        in_python |= {f"{prefix}_{member.name}": member for member in enum}
    in_python |= {f"INTERFACE_{kind.name}": n for n, kind in enumerate(protocol.INTERFACES)}
    assert len(in_c) > 30
    in_python |= {f"RUN_{run.name}": run for run in protocol.RunKind}
    assert in_c == {name: in_python[name] for name in in_c}


def test_it_fits_a_nano_with_room_for_its_stack(simulator):
    sizes = subprocess.check_output(["avr-size", simulator.elf_file], text=True, timeout=60)
    _, data, bss = map(int, sizes.splitlines()[1].split()[:3])
    assert len(simulator.flash) < NANO_FLASH_BYTES
    boards = []
    for interface in (Interface.MT8808, Interface.PS2_UNO):
        bench, adapter = connected(simulator.board, interface)
        adapter.press(strokes("CAPS+SYMBOL+A " * 25, 5, 5))
        if not interface.is_ps2:
            adapter.send_nibbles([NibbleRun(bytes(500))])
        boards.append(bench.far.board)
    replaying = Replaying(simulator.board, random_presses(0, 200, 20))
    replaying.adapter.press(strokes("CAPS+SYMBOL+A " * 9, 5, 5), ZX48)
    replaying.frames.wait_for(21)
    for board in (*boards, replaying.bench.far.board):
        assert board.lowest_sp > RAM_START + data + bss + 256


def test_its_baud_rate_is_exact(simulator):
    bench, _ = connected(simulator.board)
    assert bench.far.board.baud == BAUD


@pytest.mark.slow
def test_a_hold_spans_the_wrap_of_its_clock(simulator):
    bench, adapter = connected(simulator.board)
    wrap_s = BOOTLOADER_S + 2**32 / protocol.TICKS_PER_S
    bench.clock.sleep(wrap_s - 0.5 - bench.clock.now_s())
    adapter.press(strokes("A", hold_ms=1000))
    adapter.wait_idle()
    assert bench.analyser.widths_s(Signal.MATRIX) == pytest.approx([1], abs=100e-6)
