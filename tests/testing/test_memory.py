"""`peek`, `poke`, `run_to` and `save`, and what a failure shows on a bench that has memory."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rig
from rig.errors import MissingAbility
from rig.programs.formats import read_snapshot, snapshot_file
from rig.programs.symbols import in_bank, place_in_words
from rig.spectrum.snapshot import BANK_BYTES, BANKS_48K, Registers, Snapshot
from tests.support.command import rig as command

COUNTER = """
start:  ld a,2
        call 0x1601
again:  halt
tick:   ld hl,count
        inc (hl)
        ld a,(hl)
        cp 3
        jr nz,again
        ld a,"X"
        rst 0x10
drawn:  call 0x0D6B
        ld a,(ending)
        dec a
        jr z,hang
        dec a
        jr nz,start2
reset:  jp 0
hang:   di
stuck:  halt
start2: halt
        jr start2
never:  ret
count:  defb 0
ending: defb 0
"""


@pytest.fixture
def counter(tmp_path):
    (path := tmp_path / "counter.asm").write_text(COUNTER)
    return path


@pytest.fixture(params=["emulator", "emulator-48k"])
def bench(request):
    with rig.open_bench(request.param) as opened:
        yield opened


def test_it_stops_before_each_visit_until_time_passes(bench, counter):
    bench.load(counter)
    bench.run_to("start", timeout_s=0)
    for visits in range(3):
        bench.run_to("tick")
        assert bench.peek("count") == bytes([visits])
    bench.wait(0.1)
    assert bench.peek("count", 2) == b"\3\0"


def test_a_halt_is_visited_once_however_long_it_waits(bench, counter):
    bench.load(counter)
    for visits in range(3):
        bench.run_to("again")
        assert bench.peek("count") == bytes([visits])


def test_a_poke_changes_the_running_program(bench, counter):
    bench.load(counter)
    bench.run_to("tick")
    bench.poke({"count": 2})
    bench.run_to("drawn", timeout_s=0.01)


def test_no_poke_is_made_if_one_is_wrong(bench, counter):
    bench.load(counter)
    with pytest.raises(rig.UsageError, match="not in RAM"):
        bench.poke({"count": 9, 100: 1})
    assert bench.peek("count") == b"\0"


def test_a_stop_shows_its_screen_though_no_frame_ever_does(bench, counter, tmp_path):
    bench.load(counter, pokes={"ending": 2})
    bench.run_to("drawn")
    bench.shot(tmp_path / "drawn.scr")
    bench.expect_screen(tmp_path / "drawn.scr", timeout_s=0)
    assert str(bench.look()) == "X"
    # The reset that would follow is no part of the test.


def test_a_loop_of_looks_runs_the_machine_on(bench, counter):
    bench.load(counter)
    bench.run_to("drawn")
    assert [str(bench.look()) for _ in range(12)][::11] == ["X", ""]


def test_an_address_that_never_comes_is_a_failure(bench, counter):
    bench.load(counter)
    with pytest.raises(rig.WaitTimeout, match="Waited 1 s for the program to reach never"):
        bench.run_to("never", timeout_s=1)


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        (1, r"hung in frame \d+, on a HALT with interrupts off at 80\w\w \(stuck\)"),
        (2, r"reset in frame \d+, from the instruction at 80\w\w \(reset\)"),
    ],
)
def test_a_crash_ends_the_run_at_once_and_says_from_where(counter, tmp_path, ending, said):
    def run():
        with rig.open_bench("emulator", out=tmp_path / "run") as bench:
            bench.load(counter, pokes={"ending": ending})
            bench.run_to("never", timeout_s=3000)

    with pytest.raises(rig.WaitTimeout, match=rf"Waited 0\.\d+ s for .* The machine {said}"):
        run()
    kept = read_snapshot(tmp_path / "run/failure.z80")
    assert kept.ram[kept.registers.pc - 0x4000] == [0x76, 0xC3][ending - 1]
    assert f"the Z80 was at {kept.registers.pc:04X}" in (tmp_path / "run/report.html").read_text()


def test_a_reset_fails_a_test_that_never_looked(counter):
    def run():
        with rig.open_bench("emulator-48k") as bench:
            bench.load(counter, pokes={"ending": 2})
            bench.wait(0.5)

    with pytest.raises(rig.ProgramFault, match=r"from the instruction at \w+ \(reset\)"):
        run()


def test_a_reset_that_is_waited_for_and_a_halt_at_the_end_fail_nothing(bench, counter):
    bench.load(counter, pokes={"ending": 2})
    bench.wait_for("1982")
    bench.load(counter, pokes={"ending": 1})
    bench.wait(0.5)
    assert bench.peek("count") == b"\3"


def test_a_wait_for_part_of_a_128s_menu_expects_its_reset(counter):
    with rig.open_bench("emulator") as bench:
        bench.load(counter, pokes={"ending": 2}, usr0=True)
        bench.poke({"reset": [0x01, 0xFD, 0x7F, 0xAF, 0xED, 0x79, 0xC7]})
        assert "Calculator" not in bench.wait_for("Tape Loader")


def test_a_failed_assertion_gets_the_registers(counter):
    def run():
        with rig.open_bench("emulator") as bench:
            bench.load(counter)
            bench.run_to("tick+3")
            raise AssertionError

    with pytest.raises(AssertionError, match=r"(?s)The Z80 was at 8009 \(tick\+3\)\..*HL 80\w\w"):
        run()


@pytest.mark.parametrize("suffix", [".z80", ".szx", ".sna"])
def test_a_48k_program_saved_on_a_128_goes_on_in_a_48k(counter, tmp_path, suffix):
    with rig.open_bench("emulator") as bench:
        bench.load(counter, pokes={"count": 200})
        bench.wait_for_frame(11)
        bench.save(saved := tmp_path / f"later{suffix}")
    with rig.open_bench("emulator-48k") as bench:
        bench.load(saved)
        bench.run_to(0x10, timeout_s=1)
        assert bench.peek(0x4000 + read_snapshot(saved).ram.index(bytes([0xC9, 210])) + 1) == b"\3"


@pytest.mark.slow
def test_a_checkpoint_loads_through_the_wires_which_have_no_memory(tmp_path, calibrated):
    (listing := tmp_path / "count.bas").write_text('10 LET n=7: PAUSE 0: PRINT "LEVEL ";n\n')
    with rig.open_bench("emulator-48k") as bench:
        bench.load(listing)
        bench.wait(1)
        bench.save(tmp_path / "level.z80")
    with rig.open_bench("virtual-48k", video="clean") as bench:
        bench.load(tmp_path / "level.z80")
        bench.press("Q", until="LEVEL 7")
        with pytest.raises(MissingAbility, match="which peek needs"):
            bench.peek(0)


def test_a_bank_is_reached_whichever_is_paged_in(tmp_path):
    pager = bytes([0x01, 0xFD, 0x7F, 0x3C, 0xED, 0x79, 0xCD, 0x00, 0xC0, 0x18, 0xF8])
    banks = dict.fromkeys(range(8), b"\xc9".ljust(BANK_BYTES)) | {2: pager.ljust(BANK_BYTES)}
    snapshot = Snapshot(Registers(pc=0x8000, sp=0x9000, af=0x0200), banks, paging=0)
    (path := tmp_path / "pager.z80").write_bytes(snapshot_file(snapshot, ".z80"))
    with rig.open_bench("emulator") as bench:
        bench.load(path)
        bench.poke({"4:0xC001": 44})
        assert (bench.peek("4:0xC001"), bench.peek(0xC001)) == (b",", b" ")
        bench.run_to("4:0xC000")
        assert bench.peek(0xC001) == b","
    with rig.open_bench("emulator-48k") as bench:
        bench.start_basic()
        with pytest.raises(rig.UsageError, match="has no bank 4"):
            bench.peek("4:0xC001")


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda bench: bench.peek("cuont"), "Did you mean count"),
        (lambda bench: bench.peek(0xFFFF, 2), "Memory is from 0 to 65535"),
        (lambda bench: bench.peek(-1), "Memory is from"),
        (lambda bench: bench.peek(1.5), "Give an address or a symbol"),
        (lambda bench: bench.peek(0, equals=256), "from 0 to 255"),
        (lambda bench: bench.run_to(70000), "Cannot run to 70000"),
        (lambda bench: bench.save("level.tap"), "Use one of .z80"),
    ],
)
def test_bad_usage_is_refused(counter, call, said):
    with rig.open_bench("emulator") as bench:
        bench.load(counter)
        with pytest.raises(rig.UsageError, match=said):
            call(bench)


def test_a_script_takes_the_same_steps(counter, tmp_path):
    steps = "[{run_to: tick}, {poke: {count: 0x07}}, {peek: {where: count, equals: [%s, 0]}}, %s]"
    cases = [
        {"name": "right", "steps": steps % (7, "{save: out.szx}")},
        {"name": "wrong", "steps": steps % (8, "look")},
    ]
    lines = [f"- {{name: {c['name']}, program: counter.asm, steps: {c['steps']}}}" for c in cases]
    (tmp_path / "suite.yaml").write_text("\n".join(["format: 2", "cases:", *lines]))
    ran = command("regress", "suite.yaml", "--bench", "emulator", "--json", cwd=tmp_path)
    right, wrong = json.loads(ran.stdout)["cases"]
    assert (right["verdict"], wrong["verdict"]) == ("pass", "fail")
    assert "count holds 7, 0, not 8, 0." in json.dumps(wrong)
    assert read_snapshot(tmp_path / "out.szx").registers.pc == 0x8006


def test_a_place_is_named_by_the_nearest_symbol_that_is_in_view():
    symbols = {"width": 32, "main": 0x8000, "music": in_bank(3, 0xC000), "map": in_bank(4, 0xC004)}
    assert place_in_words(0x0038, symbols) == "0038"
    assert place_in_words(0x8003, symbols) == "8003 (main+3)"
    assert place_in_words(0xB000, symbols) == "B000"
    assert place_in_words(0xC008, symbols, top_bank=3) == "C008 (music+8)"


WORD = st.integers(0, 0xFFFF)
PAIRS = ("pc", "sp", "af", "bc", "de", "hl", "af2", "bc2", "de2", "hl2", "ix", "iy")


@settings(max_examples=12)
@given(
    st.builds(
        Registers,
        **dict.fromkeys(PAIRS, WORD),
        i=st.integers(0, 255),
        r=st.integers(0, 255),
        interrupt_mode=st.integers(0, 2),
        interrupts_on=st.booleans(),
    ),
    st.lists(st.sampled_from([0, 0xED, 7]), min_size=8, max_size=8),
    st.none() | st.integers(0, 0x3F),
    st.sampled_from([".z80", ".szx"]),
)
def test_a_saved_snapshot_reads_back_whole(tmp_path_factory, registers, pattern, paging, suffix):
    banks = {n: bytes([*pattern[n:], n, *pattern[:n]] * 2000)[:BANK_BYTES] for n in range(8)}
    snapshot = Snapshot(registers, banks, 5, paging, bytes(range(16)), 9)
    if paging is None:
        snapshot = replace(snapshot, banks={number: banks[number] for number in BANKS_48K})
    (path := tmp_path_factory.getbasetemp() / f"saved{suffix}").write_bytes(
        snapshot_file(snapshot, suffix)
    )
    assert read_snapshot(path) == snapshot
