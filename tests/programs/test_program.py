import pytest

from rig.errors import UsageError
from rig.programs.assemble import Assembly, Segment, snapshot_of
from rig.programs.build import Build
from rig.spectrum import system_variables
from rig.spectrum.snapshot import Registers, Snapshot
from tests.support.inkwar import Player
from tests.support.machine import Spectrum

PRINT_HI_AND_RETURN = bytes.fromhex("3e48 d7 3e49 d7 c9")


def placed(*segments):
    return snapshot_of(Assembly(tuple(Segment(*segment) for segment in segments), {}))


@pytest.mark.parametrize("address", [0x8000, 0xFF40])
def test_code_may_print_through_the_rom_and_return_to_basic(address):
    player = Player(Build(placed((address, PRINT_HI_AND_RETURN)), {}))
    player.wait(10)
    assert player.texts() == ["0,0 HI", "23,0 0 OK, 0:0"]
    player.press("P", frames=3, gap=10)
    assert player.text(23).startswith("PRINT")


def test_the_system_variables_are_those_that_the_rom_sets_up():
    booted = Spectrum(Snapshot.of_48k(Registers(), bytes(0xC000)))
    booted.run(2.5)
    ours = placed((0x8000, b"\xc9")).ram
    # What the ROM has since changed by printing its message and waiting for a key.
    in_use = {
        0x5C3A,
        0x5C3B,
        0x5C3C,
        0x5C3D,
        0x5C51,
        0x5C5B,
        0x5C5C,
        0x5C82,
        0x5C86,
        0x5C8A,
        0x5C8C,
    }
    differing = {
        address
        for address in range(0x5C00, system_variables.END)
        if ours[address - 0x4000] not in (0, booted.peek(address))
    }
    assert differing <= in_use


def test_the_stack_goes_under_code_that_fills_the_top_of_memory():
    code = b"\xaa" * 0x8000
    snapshot = placed((0x8000, code))
    assert (snapshot.registers.sp, snapshot.ram[0x4000:]) == (0x7FFC, code)


PAGES = bytes.fromhex("01fd7f ed79 c9")


@pytest.mark.parametrize(
    ("address", "code", "end", "top"),
    [
        (0x8000, b"\xc9", None, 0xFF58),
        (0x8000, b"\xc9", 0x8000, 0x8000),
        (0x5B00, b"\xc9", 0x5B00, 0xFF58),
        (0x8000, PAGES, None, 0x8000),
        (0xE000, PAGES, 0xE000, 0xC000),
    ],
)
def test_the_stack_is_where_a_tape_would_put_it_and_is_never_paged_out(address, code, end, top):
    assert snapshot_of(Assembly((Segment(address, code),), {}, end=end)).registers.sp == top - 4


@pytest.mark.parametrize(
    ("segments", "message"),
    [
        ([(0, b"\0")], "in the ROM"),
        ([(0x8001, b"\0"), (0x8000, b"\0\0")], "0x8000 runs into that at 0x8001"),
        ([(0xFFFF, b"\0\0\0")], "2 bytes past the end"),
        ([(0x5D00, bytes(0xA300))], "no room for a stack"),
    ],
)
def test_code_that_cannot_be_placed_is_refused(segments, message):
    with pytest.raises(UsageError, match=message):
        placed(*segments)


def test_a_patch_goes_to_its_symbol_and_must_fit():
    program = Build(placed((0x8000, b"\1\2\3")), {"middle": 0x8001, "size": 3})
    assert program.patched({"Middle": b"\7"}).snapshot.ram[0x4000:0x4003] == b"\1\7\3"
    with pytest.raises(UsageError, match="no symbol 'end'"):
        program.patched({"end": b"\7"})
    with pytest.raises(UsageError, match="not in RAM"):
        program.patched({"size": b"\7"})
