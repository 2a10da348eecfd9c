"""The machine at the program's first instruction, against the snapshot."""

from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rig.errors import UsageError
from rig.spectrum.models import ZX48, ZX128
from rig.spectrum.snapshot import Registers, Snapshot
from tests.support.loading import BENCHES, LoadingBench, slow
from tests.support.snapshots import noise, patchy, random_snapshot, runless, sparse, with_bytes

AWKWARD_STACKS = [
    *(0x0000, 0xFFFF, 0x4002, 0x4010),  # the ends of RAM
    *(0x57F0, 0x5800, 0x8001, 0xC001, 0xC00A),  # the screen's placement place; across two banks
    *(0xB610, 0xBF08, 0xBF60, 0xBFB0),  # the receiver's own pages
]
STACKS_IN_ROM = [0x0001, 0x0002, 0x2100, 0x4000, 0x4001]
PIXELS = set(range(0x4000, 0x5800))


@pytest.mark.slow
@pytest.mark.parametrize("name", BENCHES)
def test_random_snapshots_are_restored_exactly(name):
    model, boot, _ = BENCHES[name]
    stacks = AWKWARD_STACKS + (STACKS_IN_ROM if boot == "tape" else [])

    @settings(max_examples=14, phases=[Phase.generate])
    @given(
        seed=st.integers(0, 2**32),
        fill=st.sampled_from([sparse, runless, patchy]),
        paged=st.booleans() if model.has_paging else st.just(False),
        sp=st.sampled_from(stacks) | st.integers(0x4002, 0xFFFF),
    )
    def check(seed, fill, paged, sp):
        snapshot = random_snapshot(seed, fill, paged=paged, sp=sp)
        lost = LoadingBench(*BENCHES[name], seed=seed).load_exactly(snapshot).lost
        if snapshot.top_bank in (2, 5):
            lost = [address for address in lost if address < 0xC000]
        if boot == "dot":
            assert len(lost) == 2
        elif fill is not runless or (model.has_paging and not paged):
            assert len(lost) <= 32
        else:
            assert len(lost) <= 256
            assert set(lost) <= PIXELS

    check()


@pytest.mark.parametrize(("name", "sp"), [("virtual-48k", 0xBF60), ("virtual-next", 0xC001)])
def test_the_stack_may_lie_in_the_receiver_or_across_two_banks(name, sp):
    LoadingBench(*BENCHES[name]).load_exactly(random_snapshot(3, sparse, sp=sp))


@pytest.mark.slow
@pytest.mark.parametrize("link", ["ay", "keys", "next", "uno"])
def test_each_link_fills_every_bank_under_contention(link):
    bench = LoadingBench(ZX128, "tape", link)
    bench.load_exactly(random_snapshot(5, sparse, paged=True))
    assert bench.count("packet") == bench.count("again") == 0


@pytest.mark.slow
@pytest.mark.parametrize("link", ["ay", "keys", "next", "uno"])
def test_each_link_fills_every_bank_with_noise(link):
    bench = LoadingBench(ZX128, "tape", link)
    report = bench.load_exactly(replace(random_snapshot(6, noise, paged=True), paging=0x17))
    assert bench.count("packet") == bench.count("again") == 0
    assert len(report.lost) <= 256
    assert set(report.lost) <= PIXELS


@pytest.mark.parametrize("link", ["ay", *slow("keys")])
def test_the_dot_command_takes_the_128s_other_links(link):
    LoadingBench(ZX128, "dot", link).load_exactly(random_snapshot(7, sparse, paged=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("virtual", {"baud": 19200, "tape": "standard"}),
        ("virtual", {"baud": 9600}),
        ("virtual-48k", {"nibble_us": 250}),
        ("virtual-next", {"baud": 115200}),
        ("virtual-next", {"baud": 57600, "stop_bits": 2}),
        ("virtual-uno", {"stop_bits": 2}),
    ],
    ids=str,
)
def test_each_link_has_a_slower_setting(name, settings):
    bench = LoadingBench(*BENCHES[name], settings=settings)
    bench.load_exactly(random_snapshot(12, sparse))
    assert bench.count("packet") == bench.count("again") == 0


def test_a_short_run_at_the_end_of_the_pixels_keeps_the_loss_in_them():
    snapshot = with_bytes(random_snapshot(9, runless), 5, 0x1700, b"\x07" * 300)
    lost = LoadingBench(ZX48, "tape", "keys").load_exactly(snapshot).lost
    assert (len(lost) <= 32, set(lost) <= PIXELS) == (True, True)


@pytest.mark.parametrize("top_bank", [*slow(1, 2), 5])
def test_a_run_in_a_bank_that_is_paged_out_will_do(top_bank):
    snapshot = with_bytes(random_snapshot(8, runless, paged=True), 3, 9000, b"\x07" * 512)
    report = LoadingBench(ZX128, "tape", "ay").load_exactly(replace(snapshot, paging=top_bank))
    assert len([address for address in report.lost if address < 0xC000]) <= 32


def test_a_run_that_the_receiver_would_cut_in_two_will_do():
    snapshot = with_bytes(random_snapshot(9, runless), 2, 0x3E80, b"\x07" * 384)
    snapshot = with_bytes(snapshot, 0, 0, b"\x07" * 128)
    assert len(LoadingBench(ZX48, "tape", "keys").load_exactly(snapshot).lost) <= 32


@pytest.mark.parametrize("name", ["virtual", "virtual-divmmc"])
@pytest.mark.parametrize(
    "registers",
    [
        pytest.param(Registers(0x8000, 0xFFFE, hl=1, interrupts_on=True), id="as pasmonext"),
        pytest.param(Registers(0x8000, 0x5D58, hl=1, iy=0x5C3A, i=0x3F), id="as sjasmplus"),
    ],
)
def test_a_program_runs_on_without_system_variables(name, registers):
    count_for_ever = bytes.fromhex("2a0090 23 220090 18f7")
    snapshot = with_bytes(Snapshot.of_48k(registers, bytes(0xC000)), 2, 0, count_for_ever)
    bench = LoadingBench(*BENCHES[name])
    bench.load_exactly(snapshot)
    before = bench.machine.peek(0x9000, 2)
    bench.clock.sleep(0.2)
    assert bench.machine.peek(0x9000, 2) != before


def test_one_load_follows_another_that_locked_the_paging():
    bench = LoadingBench(*BENCHES["virtual-uno"])
    bench.load_exactly(random_snapshot(10, sparse))
    bench.load_exactly(random_snapshot(11, sparse, paged=True))


@pytest.mark.parametrize("sp", STACKS_IN_ROM[:1] + STACKS_IN_ROM[-2:])
def test_the_dot_boot_refuses_a_stack_with_no_ram_under_it(sp):
    bench = LoadingBench(*BENCHES["virtual-divmmc"])
    with pytest.raises(UsageError, match=f"SP is {sp:04X}, with no RAM under it"):
        bench.load(random_snapshot(1, sp=sp))
    assert not bench.notes


def test_a_48k_refuses_a_128k_snapshot_before_any_reset():
    bench = LoadingBench(*BENCHES["virtual-48k"])
    with pytest.raises(UsageError, match="128K snapshot"):
        bench.load(random_snapshot(1, paged=True))
    assert not bench.notes
