"""A failure is not the program's if the bytes that its load lost may have caused it."""

from contextlib import nullcontext

import pytest

from rig.errors import BenchFault
from rig.screen.screen import Colour
from rig.testing.outcome import WaitTimeout
from tests.support.crowded import MAP, crowded, save_z80, sums
from tests.support.snapshots import random_snapshot, runless, with_bytes
from tests.testing.conftest import judged

pytestmark = pytest.mark.slow
TOO_MANY_TO_REHEARSE = "K J"


def waits(bench):
    bench.wait_for(lambda screen: screen.border is Colour.GREEN, timeout_s=0.5)


def asserts(bench):
    assert bench.look().border is Colour.GREEN


@pytest.fixture
def run(opened, tmp_path):
    def run(snapshot, keys, check, name="virtual"):
        bench, session, _ = opened(name=name)
        with judged(session):
            bench.load(save_z80(snapshot, tmp_path / "program.z80"))
            bench.press(keys)
            bench.wait(0.5)
            check(bench)

    return run


@pytest.mark.parametrize("name", ["virtual", "virtual-48k"])
def test_a_map_that_is_read_after_a_key_is_as_it_was_saved(run, name):
    run(crowded(sums(MAP, after="K")), "K", waits, name)


@pytest.mark.parametrize("check", [waits, asserts])
@pytest.mark.parametrize(("name", "sp"), [("virtual", 0xF000), ("virtual-uno", MAP.stop)])
def test_a_failure_that_goes_with_the_bytes_is_no_verdict(run, check, name, sp):
    program = crowded(sums(MAP, after=TOO_MANY_TO_REHEARSE), sp=sp)
    with pytest.raises(BenchFault, match="With them elsewhere, it did not go wrong"):
        run(program, TOO_MANY_TO_REHEARSE, check, name)


@pytest.mark.parametrize(("check", "error"), [(waits, WaitTimeout), (asserts, AssertionError)])
def test_a_failure_that_stays_is_the_programs(run, check, error):
    with pytest.raises(error) as raised:
        run(crowded(sums(range(0x4000, 0x4001), after="K", right=1)), "K", check)
    assert "with the loader's last bytes elsewhere" in "".join(raised.value.__notes__)


def test_a_program_that_reads_every_place_is_never_blamed(run):
    with pytest.raises(BenchFault, match="reads them, wherever they are put"):
        run(crowded(sums(range(0x4000, 0xFFFF))), "K", waits)


@pytest.mark.parametrize("is_right", [True, False])
def test_a_golden_passes_only_if_the_lost_pixels_are_right_too(opened, tmp_path, is_right):
    snapshot = with_bytes(random_snapshot(1, runless, pc=0x8000), 2, 0, b"\xf3\x18\xfe")
    snapshot = with_bytes(snapshot, 5, 6144, b"\x38\x39" * 384)
    bench, session, _ = opened(name="virtual")
    verdict = nullcontext() if is_right else pytest.raises(BenchFault, match="differs from it")
    with verdict, judged(session):
        lost = bench.load(save_z80(snapshot, tmp_path / "program.z80")).lost
        golden = bytearray(snapshot.ram[:6912])
        golden[lost[3] - 0x4000] ^= 0 if is_right else 0x18
        (tmp_path / "golden.scr").write_bytes(golden)
        bench.expect_screen(tmp_path / "golden.scr", timeout_s=0.3)
