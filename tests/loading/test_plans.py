"""What a load will lose and send, for many more snapshots than there is time to load."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rig.loading.packets import Packet
from rig.loading.settings import LoaderSettings
from rig.loading.tape_plan import plans_for_tape
from rig.spectrum.models import ZX48
from rig.spectrum.snapshot import Registers, Snapshot
from tests.support.docs import examples
from tests.support.snapshots import noise, random_snapshot

KEYS = LoaderSettings(link="keys")
NOISE = random_snapshot(1, noise).ram
PIXELS = set(range(0x4000, 0x5800))
LANDMARKS = st.sampled_from([0x4000, 0x5800, 0x8000, 0x9F00, 0xB600, 0xBF00, 0xC000, 0x10000])


@pytest.mark.slow
@settings(max_examples=120)
@given(
    near=LANDMARKS,
    offset=st.integers(-900, 300),
    length=st.integers(200, 509) | st.sampled_from([512, 513, 700, 1279, 1280]),
    stack_is_free=st.booleans(),
)
def test_a_tape_boot_loses_no_more_than_it_may(near, offset, length, stack_is_free):
    ram = bytearray(NOISE)
    start = min(max(near + offset - 0x4000, 0), len(ram) - length)
    ram[start : start + length] = bytes(length)
    if stack_is_free:
        ram[0x9F80:0xA000] = bytes(0x80)
    lost = next(plans_for_tape(Snapshot.of_48k(Registers(sp=0xE000), ram), KEYS, ZX48)).lost
    if length >= 512:
        assert len(lost) <= 32
    else:
        assert len(lost) <= 256
        assert set(lost) <= PIXELS


@pytest.mark.parametrize(
    ("ram", "most_bytes"), [(bytes(0xC000), 900), (NOISE, 49_500)], ids=["zeros", "noise"]
)
def test_runs_of_equal_bytes_are_not_sent(ram, most_bytes):
    plan = next(plans_for_tape(Snapshot.of_48k(Registers(), ram), KEYS, ZX48))
    assert sum(parcel.size for parcel in plan.parcels) <= most_bytes


def test_the_manuals_packet_is_what_is_sent():
    [example] = examples("reference/loader-protocol.md", "hex")
    sent = bytes.fromhex("".join(line.partition(";")[0] for line in example.splitlines()))
    assert Packet(0x4000, b"ZX", run=0xBF0B, only_store=0xBF0B).encoded(tag=0x9D) == sent


def test_lost_bytes_go_where_ink_and_paper_are_one():
    ram = bytearray(NOISE)
    ram[0x1800:0x1B00] = b"\x38" * 64 + b"\x09" * 32 + b"\x38" * 672
    lost = next(plans_for_tape(Snapshot.of_48k(Registers(sp=0xE000), ram), KEYS, ZX48)).lost
    assert {(address >> 11, address >> 5 & 7) for address in lost} == {(8, 2)}
