"""What the bench `emulator` costs: short tests beside the `zx` package, and a wait."""

import compileall
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from types import SimpleNamespace

from skoolkit import CCMIOSimulator, simutils

import rig
from benchmarks.command import cost_of
from benchmarks.figure import Figure
from rig.programs.build import build_program
from rig.programs.formats import snapshot_file
from rig.spectrum.models import ZX48, roms_of

TESTS = 40
RUNS = 3
WAIT_S = 20

_PROGRAM = """
start:  ld hl,0
        ld (23672),hl
again:  ld hl,picture
        ld de,0x4000
        ld bc,6912
        ldir
        halt
        ld hl,(23672)
        ld de,{frames}
        or a
        sbc hl,de
        jr c,again
        nop             ; The zx package would stop on coming to the end of the jump.
done:   jr done
picture: incbin "{number}.scr"
"""
"""It copies a screen of random pixels over and over, for so many frames."""
_PORT_LOOPS = {
    "polls the keys": "xor a\n in a,(0xFE)\n cpl\n and 31\n jr z,start",
    "toggles the beeper": "xor 16\n out (0xFE),a\n ld b,4\nrest: djnz rest",
    "writes to the AY": "ld bc,0xFFFD\n ld a,8\n out (c),a\n ld b,0xBF\n inc e\n out (c),e",
    "pages memory": "ld bc,0x7FFD\n inc a\n and 7\n or 16\n out (c),a",
    "reads the floating bus": "ld a,0\n in a,(0xFF)\n inc a\n jr z,start",
}
"""Loops that do nothing but use a port, which is when the Z80 calls back into Python."""
_HEAD = """
import pytest
from pathlib import Path

HERE, DONE = Path(__file__).parent, {done}

@pytest.mark.parametrize("number", range({tests}))
"""
_OURS = """def test_it(bench, number):
    bench.load(HERE / f"{number}.z80")
    bench.run_to(DONE)
    bench.expect_screen(HERE / f"{number}.scr")
"""
_ON_ZX = """def test_it(number):
    import zx

    machine = zx.Spectrum(headless=True)
    machine._load_file(str(HERE / f"{number}.z80"))
    machine.set_breakpoint(DONE)
    with pytest.raises(zx.EmulatorException):
        machine.run(duration=10)
    assert machine.read(0x4000, 6912) == (HERE / f"{number}.scr").read_bytes()
"""


def _write_tests(folder: Path) -> None:
    chance = random.Random(0)
    for number in range(TESTS):
        attributes = bytes(byte & 0x7F for byte in chance.randbytes(768))
        (folder / f"{number}.scr").write_bytes(chance.randbytes(6144) + attributes)
        frames = round(50 * (0.1 + 6.9 * number / (TESTS - 1)))
        (source := folder / "program.asm").write_text(_PROGRAM.format(frames=frames, number=number))
        build = build_program(source)
        (folder / f"{number}.z80").write_bytes(snapshot_file(build.snapshot, ".z80"))
    head = _HEAD.format(done=build.symbols["done"], tests=TESTS)
    (folder / "test_ours.py").write_text(head + _OURS)
    (folder / "test_zx.py").write_text(head + _ON_ZX)


def _short_tests() -> Figure:
    compileall.compile_dir(Path(rig.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        _write_tests(Path(folder))
        pytest = sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"
        commands = (
            (*pytest, f"{folder}/test_ours.py", "--rig-bench", "emulator-48k"),
            (*pytest, f"{folder}/test_zx.py", "-p", "no:rig", "-p", "no:xdist"),
        )
        pairs = [[cost_of(*command).cpu_s for command in commands] for _ in range(RUNS)]
    ours_s, theirs_s = map(median, zip(*pairs, strict=True))
    return Figure(
        f"{TESTS} tests that load, run 0.1-7 s to an address and compare a golden of random "
        f"pixels, on `emulator-48k`: CPU of the whole pytest process, median of {RUNS}",
        f"{ours_s:.1f} s: {ours_s / theirs_s:.2f}x",
        f"on the `zx` package: {theirs_s:.1f} s",
        "at most 1x",
        ours_s <= theirs_s,
    )


def _bare_core_s(source: Path) -> float:
    """SkoolKit's contended Z80 alone, with callbacks for its ports that do nothing."""
    snapshot = build_program(source).snapshot
    z80 = snapshot.registers
    core = simutils.from_memory(
        CCMIOSimulator,
        bytearray(roms_of(ZX48)[0] + snapshot.ram),
        {"PC": z80.pc, "SP": z80.sp, "IY": z80.iy, "I": z80.i},
        {"iff": int(z80.interrupts_on), "im": z80.interrupt_mode},
    )
    core.set_tracer(
        SimpleNamespace(
            border=0,
            read_port=lambda _state, _port: 0xFF,
            write_port=lambda _state, _port, _value, _offset: None,
        )
    )
    began_s = time.process_time()
    core.trace(None, None, 0, WAIT_S * ZX48.clock_hz, True, None, None, None, None, None)
    return time.process_time() - began_s


def _wait_s(source: Path) -> float:
    with rig.open_bench("emulator") as bench:
        bench.load(source)
        began_s = time.process_time()
        bench.wait(WAIT_S)
        return time.process_time() - began_s


def _a_wait(doing: str, program: str) -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "0.scr").write_bytes(random.Random(0).randbytes(6912))
        (source := Path(folder, "busy.asm")).write_text(program)
        pairs = [(_wait_s(source), _bare_core_s(source)) for _ in range(RUNS)]
    ours_s, bare_s = map(median, zip(*pairs, strict=True))
    return Figure(
        f"A wait of {WAIT_S} s on `emulator`, as a program {doing}: CPU, median of {RUNS}",
        f"{WAIT_S / ours_s:.0f}x real time: {bare_s / ours_s:.2f} of the baseline's speed",
        f"the bare Z80 core: {WAIT_S / bare_s:.0f}x",
        "at least half its speed",
        ours_s <= 2 * bare_s,
    )


def measure() -> Iterator[Figure]:
    yield _short_tests()
    yield _a_wait("keeps drawing", _PROGRAM.format(frames=0xFFFF, number=0))
    for doing, loop in _PORT_LOOPS.items():
        yield _a_wait(doing, f"start: {loop}\n jr start\n")
