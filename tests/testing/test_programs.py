"""Tapes and listings on a bench."""

import pytest

from rig.errors import BenchFault
from rig.programs.formats import sna_bytes
from rig.screen.font import compose
from rig.spectrum.display import shades_of
from rig.spectrum.snapshot import Registers, Snapshot
from tests.support.showing import showing
from tests.support.snapshots import noise, random_snapshot
from tests.support.tapes import STOP, code, in_pieces, program, standard, tzx


@pytest.mark.parametrize("real_tape", [False, True])
def test_a_program_loads_more_when_the_tape_is_started_again(opened, tmp_path, real_tape):
    first = program('PRINT "ONE": LOAD ""CODE : PRINT "TWO ";PEEK 40000')
    second = map(in_pieces, code(40000, b"\x2a"))
    (tmp_path / "a.tzx").write_bytes(tzx(standard(first), STOP, *second))
    bench, _, _ = opened(blame=False)
    bench.load(tmp_path / "a.tzx", real_tape=real_tape)
    assert "TWO" not in bench.wait_for("ONE")
    bench.play_tape()
    bench.wait_for("TWO 42")


@pytest.mark.slow
@pytest.mark.parametrize("scrolling", ["", "POKE 23692,255: "])
def test_a_transcript_has_every_line(opened, tmp_path, scrolling):
    listing = f'10 FOR i=1 TO PEEK 40000: {scrolling}PRINT "Line ";i: NEXT i: PRINT "Done"\n'
    (tmp_path / "a.bas").write_text(listing)
    bench, _, _ = opened(blame=False)
    bench.load(tmp_path / "a.bas", pokes={40000: 50})
    assert bench.transcript(until="Done") == [*(f"Line {i}" for i in range(1, 51)), "Done"]


@pytest.mark.parametrize("count", [3, pytest.param(100, marks=pytest.mark.slow)])
def test_a_typed_listing_arrives_whole(opened, count):
    bench, _, _ = opened(blame=False)
    bench.start_basic()
    lines = "".join(f"{number} LET a=a+1\n" for number in range(2, count + 2))
    bench.type(f'1 LET a=0\n{lines}999 PRINT "Sum ";a;"."\nRUN\n')
    bench.wait_for(f"Sum {count}.")


@pytest.mark.slow
def test_lost_bytes_spare_the_attributes_and_a_golden_screen(opened, tmp_path):
    ram = bytearray(random_snapshot(1, noise).ram)
    ram[0x1800:0x1B00], ram[0x4000:0x4002] = b"\x38" * 768, b"\x18\xfe"
    (tmp_path / "a.scr").write_bytes(ram[:6912])
    snapshot = Snapshot.of_48k(Registers(pc=0x8000, sp=0xE000), ram)
    (tmp_path / "a.sna").write_bytes(sna_bytes(snapshot))
    bench, _, _ = opened(blame=False, name="virtual-48k")
    assert max(bench.load(tmp_path / "a.sna").lost) < 0x5800
    bench.expect_screen(tmp_path / "a.scr", timeout_s=1)
    assert (bench.look().pixels != shades_of(ram[:6912])).any()
    bench.shot(tmp_path / "saved.scr")
    assert (shades_of((tmp_path / "saved.scr").read_bytes()) == shades_of(ram[:6912])).all()


@pytest.mark.slow
def test_the_128s_loader_is_no_reset_of_the_program_before_a_real_tape(opened, tmp_path):
    (tmp_path / "a.tzx").write_bytes(tzx(standard(program('PRINT "TWO": PAUSE 0'))))
    bench, session, _ = opened(name="virtual-next")
    bench.load(showing(tmp_path / "one.sna", compose(["ONE"], 0x38)))
    bench.load(tmp_path / "a.tzx", real_tape=True)
    assert session.last_outcome().met


@pytest.mark.slow
def test_a_reset_at_the_end_of_a_tape_is_noticed(opened, tmp_path):
    first = program('PRINT "ONE": LOAD ""CODE : RANDOMIZE USR 0')
    (tmp_path / "a.tzx").write_bytes(tzx(standard(first), STOP, standard(code(40000, b"\0"))))
    bench, session, _ = opened(name="virtual-next")
    bench.load(tmp_path / "a.tzx")
    bench.wait_for("ONE")
    bench.play_tape()
    assert "The machine reset" in session.last_outcome().said


@pytest.mark.slow
def test_a_transcript_does_not_go_on_from_that_of_an_earlier_load(opened, tmp_path):
    full = showing(tmp_path / "a.sna", compose([f"Test {n} OK" for n in range(22)], 0x38))
    bench, _, _ = opened(blame=False, name="virtual-next")
    bench.load(full)
    bench.transcript("Test 21")
    bench.load(full)
    with pytest.raises(BenchFault, match="already full"):
        bench.transcript("Test 21", without="FAILED")
