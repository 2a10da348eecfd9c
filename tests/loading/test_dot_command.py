"""The dot command under firmwares of different layouts, and in Fuse's DivMMC."""

import os
import struct
import subprocess
from importlib.resources import files

import pytest

from rig.loading.dot_plan import plans_for_dot
from rig.loading.link import LoadFault
from rig.loading.machine_kinds import MACHINES
from rig.loading.receiver import words
from rig.loading.sd_card import card_files
from rig.loading.settings import LoaderSettings
from rig.spectrum.models import ZX48, ZX128
from rig.spectrum.snapshot import Registers, Snapshot
from rig.virtual.machine.standin import EsxdosStandIn
from tests.support.loading import LoadingBench, slow
from tests.support.snapshot_files import szx_bytes
from tests.support.snapshots import random_snapshot, sparse, with_bytes

LAYOUTS = [
    EsxdosStandIn(bytes.fromhex("c9 fb c9 e9 ff ff ff ff"), command_port_e3=0x80),
    EsxdosStandIn(bytes.fromhex("00 00 00 c9 00 00 00 00"), command_port_e3=0x0F),
    EsxdosStandIn(bytes.fromhex("00 00 00 e9 00 00 00 c9"), command_port_e3=0x83),
]
NO_RET = EsxdosStandIn(bytes.fromhex("c8 c0 00 e9 00 00 00 00"))
COUNT_FRAMES = bytes.fromhex("76 3c 320090 18f9")


@pytest.mark.parametrize("firmware", LAYOUTS)
def test_it_leaves_by_whichever_ret_the_firmware_has(firmware):
    registers = Registers(pc=0x8000, sp=0xF000, hl=0x1234, iy=0x5C3A, interrupts_on=True)
    snapshot = with_bytes(Snapshot.of_48k(registers, bytes(0xC000)), 2, 0, COUNT_FRAMES)
    bench = LoadingBench(ZX48, "dot", "keys", machine={"firmware": firmware})
    assert bench.load_exactly(snapshot).lost == (0xEFFE, 0xEFFF)
    bench.clock.sleep(1)
    assert 50 <= bench.machine.peek(0x9000)[0] <= 55


@pytest.mark.parametrize(("model", "link"), [(ZX48, "keys"), (ZX128, "uno")])
def test_it_refuses_a_firmware_with_no_ret(model, link):
    bench = LoadingBench(model, "dot", link, machine={"firmware": NO_RET})
    with pytest.raises(LoadFault, match="no RET at 1FF8-1FFF"):
        bench.load(random_snapshot(1))
    assert bench.count("reset") == 1
    bench.clock.sleep(6)
    assert bench.machine.ula.border == 7, "BASIC has the machine back"


@pytest.mark.slow
def test_a_card_without_it_is_the_boots_fault():
    bench = LoadingBench(ZX48, "dot", "keys", machine={"card": {"BIN/RIGHT": b"\xc9"}})
    with pytest.raises(LoadFault, match="rig card") as caught:
        bench.load(random_snapshot(1))
    assert caught.value.stage == "boot"


def test_a_relay_clears_what_a_reset_would_not():
    bench = LoadingBench(ZX48, "dot", "keys", relay=True)
    set_mapram = bytes.fromhex("3e40 d3e3 18fe")
    first = random_snapshot(1, sparse, pc=0x8000, interrupts_on=False)
    bench.load(with_bytes(first, 2, 0, set_mapram))
    assert bench.machine.core.control == 0x40
    assert bench.load_exactly(random_snapshot(2, sparse)).seconds < 10
    assert bench.count("again") == 0


@pytest.mark.parametrize("timing", [0, 6, *slow(1, 2, 3, 4, 5)])
def test_the_next_finds_its_baud_rate_under_any_video_timing(timing):
    bench = LoadingBench(ZX128, "dot", "next", machine={"next_timing": timing})
    bench.load_exactly(Snapshot.of_48k(Registers(pc=0x8000, hl=1), bytes(0xC000)))
    assert bench.count("packet") == 0
    registers = bench.machine.next_registers
    assert (registers[0x07], registers[0x0B]) == (0, 0), "3.5 MHz, and the joystick port is free"


@pytest.mark.needs("fuse-sdl")
@pytest.mark.parametrize("firmware", [EsxdosStandIn(), *LAYOUTS])
def test_fuse_agrees_about_the_paging_and_the_exit(firmware, tmp_path):
    """Fuse has none of our links, so the command holds the last packet and jumps straight to it."""
    registers = {"pc": 0x8000, "sp": 0xF000, "iy": 0x5C3A, "interrupt_mode": 1}
    wanted = random_snapshot(4, **registers, interrupts_on=True)
    settings = LoaderSettings(boot="dot", link="keys")
    plan = next(plans_for_dot(wanted, settings, ZX48))
    receiver, finish = plan.receiver, plan.parcels[-1]
    command = bytearray(
        card_files(settings, MACHINES["48k"])["BIN/RIG"].ljust(finish.address - 0x2000)
    )
    for label, code in (("listen", b"\xc3" + words(finish.run)), ("link_farewell", b"\xc9")):
        command[receiver[label] - 0x2000 : receiver[label] - 0x2000 + len(code)] = code

    ram = bytearray(0x10000)
    ram[0x5C59:0x5C5B], ram[0x6000:0x6005] = words(0x6000), b".rig\r"  # E_LINE, and the line
    ram[0x8000:0x8005] = bytes.fromhex("00 76 76 76 00")
    ram[0xEFFE:0xF000] = words(0x8000)
    eeprom = firmware.eeprom({"BIN/RIG": bytes(command) + finish.payload})
    (tmp_path / "dot.szx").write_bytes(at_a_syntax_error(ram, eeprom))

    names = ("sp", "af", "bc", "de", "hl", "i", "r")
    prints = [f"print z80:{name}" for name in names] + ["print [1]", "print [0x2000]"]
    script = ["break 0x8000", "commands 1", *prints, "continue", "end"]
    script += ["break 0x8004", "commands 2", "print [0x5c78]", "exit 0", "end"]
    rom = files("skoolkit") / "resources" / "48.rom"
    options = ["--no-sound", "--no-autosave-settings", "--machine", "48", "--rom-48", str(rom)]
    done = subprocess.run(
        ["fuse-sdl", *options, "--debugger-command", "\n".join(script), "dot.szx"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path), "SDL_VIDEODRIVER": "dummy"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    printed = [int(line, 16) for line in done.stdout.splitlines() if line.startswith("0x")]
    rom_bytes = [rom.read_bytes()[1], rom.read_bytes()[0x2000]]
    frames_counted = 3
    expected = [getattr(wanted.registers, name) for name in names]
    assert printed == [*expected, *rom_bytes, frames_counted]


def at_a_syntax_error(ram, eeprom):
    """An .szx of a 48K with a DivMMC, about to run RST 8."""
    snapshot = Snapshot.of_48k(Registers(pc=0x0008, sp=0xFF00, i=0x3F), ram[0x4000:])
    started = bytes(0x1E00) + b"\xaa\x55" * 0x100  # The stand-in's marks.
    pages = [(b"DMRP", struct.pack("<HB", 0, page) + started) for page in range(16)]
    return szx_bytes(snapshot, more=[(b"DMMC", struct.pack("<HBB", 1, 0, 16) + eeprom), *pages])
