"""A failure is not the program's if the bytes that its load lost may have caused it."""

import pytest

from rig.errors import BenchFault
from rig.screen.screen import Colour
from rig.testing.outcome import WaitTimeout
from tests.support.crowded import MAP, crowded, save_z80, sums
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
