"""Tapes, loaded in the host's emulator."""

import gzip
import struct
import zipfile
from dataclasses import replace

import pytest
from skoolkit.tape import write_pzx

from rig.errors import UsageError
from rig.programs import tape_loading as loading
from rig.programs.formats.tapes import read_tape
from rig.programs.program import open_program
from rig.programs.tape_deck import Deck
from rig.spectrum.models import ZX48, ZX128
from tests.support.tapes import STOP, code, in_pieces, program, standard, tap, tzx

DATA = bytes(range(1, 200))
GAME = [*program('LOAD ""CODE : POKE 40000,7'), *code(32768, DATA)]
BANK = 'POKE 23388,{0}: OUT 32765,{0}: LOAD ""CODE'
BANKS = [
    *program(f"CLEAR 32767: {BANK.format(17)}: {BANK.format(19)}"),
    *code(49152, DATA),
    *code(49152, DATA[::-1]),
]
# A 48K leaves its printer's buffer empty, and so meets DI and HALT.
HALTS = 'POKE 4e4,243*NOT PEEK 23296: POKE 40001,118: POKE 40002,201: LET a=USR 4e4: LOAD ""CODE'


def opened(tmp_path, data, name="game.tap", model=ZX48, **options):
    (tmp_path / name).write_bytes(data)
    return open_program(tmp_path / name, model=model, **options)


@pytest.mark.parametrize("model", [ZX48, ZX128])
@pytest.mark.parametrize("data", [tap(GAME), tzx(standard(GAME[:3]), in_pieces(GAME[3]))])
def test_it_is_loaded_but_the_program_has_not_begun(tmp_path, data, model):
    snapshot = opened(tmp_path, data, "game", model).snapshot
    assert snapshot.ram[0x4000:].startswith(DATA)
    assert snapshot.ram[40000 - 0x4000] == 0
    assert (snapshot.paging is not None) == model.has_paging


def test_other_wrappings_give_the_same(tmp_path):
    plain = opened(tmp_path, tap(GAME)).snapshot
    write_pzx(tmp_path / "game.pzx", GAME)
    with zipfile.ZipFile(tmp_path / "game.zip", "w") as archive:
        archive.write(tmp_path / "game.pzx", "Game/GAME.PZX")
        archive.writestr("__MACOSX/Game/._GAME.PZX", "x")
    assert open_program(tmp_path / "game.zip").snapshot == plain
    assert opened(tmp_path, gzip.compress(tap(GAME)), "game.tap.gz").snapshot == plain


def test_what_follows_a_stop_is_left(tmp_path):
    assert len(opened(tmp_path, tzx(standard(GAME[:2]), STOP, standard(GAME[2:]))).rest) == 2


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (tap(GAME[:2]), "still waiting for more"),
        (tap(GAME)[:-1] + b"\xaa", "R Tape loading error"),
        (tzx(standard(GAME))[:-5], "ends within a block"),
        (tzx(standard(GAME), b"\x23\xff\xff"), "never ends"),
        (tap(BANKS), "needs a 128K"),
        (tap([*program(HALTS), *GAME[2:]]), "needs a 128K.* halts after block 2"),
    ],
    ids=range(6),
)
def test_the_reason_is_given(tmp_path, data, reason):
    with pytest.raises(UsageError, match=reason):
        opened(tmp_path, data)


@pytest.mark.parametrize("unread", [0, 900])
def test_hurrying_through_a_block_changes_nothing(tmp_path, monkeypatch, unread):
    header, data = code(32768, DATA * 3)
    tape = tzx(standard([*GAME[:2], header]), in_pieces(data + bytes(unread)))
    hurried = opened(tmp_path, tape, "a.tzx").snapshot
    monkeypatch.setattr(Deck, "_hurry", lambda deck, *until: deck._emulator.run(*until))
    assert opened(tmp_path, tape, "a.tzx").snapshot == hurried
    assert hurried.ram[0x4000:].startswith(DATA * 3)
    assert hurried.ram[40000 - 0x4000] == 0


def test_a_loader_that_works_only_sometimes_is_tried_again(tmp_path, monkeypatch):
    real, tried = loading._try_from, []

    def failing_once(start_t, *arguments):
        tried.append(start_t)
        trial = real(start_t, *arguments)
        return (
            trial if tried[1:] else replace(trial, failure="failed", crash="R Tape loading error")
        )

    monkeypatch.setattr(loading, "_try_from", failing_once)
    assert opened(tmp_path, tap(GAME)).snapshot.ram[0x4000:].startswith(DATA)
    assert len(set(tried)) == 2


def test_a_128_fills_its_banks(tmp_path):
    banks = opened(tmp_path, tap(BANKS), model=None).snapshot.banks
    assert (banks[1][: len(DATA)], banks[3][: len(DATA)]) == (DATA, DATA[::-1])


@pytest.mark.parametrize("real_tape", [False, True])
@pytest.mark.parametrize("filler", [b"\7", b"\x18\xfe"], ids=["resets", "hangs"])
def test_a_48k_tape_that_crashes_a_128_is_loaded_in_48_basic(tmp_path, filler, real_tape):
    tape = tap([*program('LOAD ""CODE : PRINT 1'), *code(23296, filler * 100)])
    loaded = opened(tmp_path, tape, model=ZX128, real_tape=real_tape)
    assert loaded.snapshot.paging is None
    assert "loaded in 48 BASIC" in loaded.notes[0]


@pytest.mark.parametrize("real_tape", [False, True])
def test_a_48k_tape_for_whose_printer_a_128_waits_is_loaded_in_48_basic(tmp_path, real_tape):
    tape = tap([*program('LPRINT "x": LOAD ""CODE'), *GAME[2:]])
    loaded = opened(tmp_path, tape, model=ZX128, real_tape=real_tape)
    assert (loaded.snapshot.paging, loaded.rest) == (None, ())
    assert "from the 128's menu it stops after block 2" in loaded.notes[0]


def test_a_tape_that_waits_for_input_on_any_model_is_loaded_from_the_menu(tmp_path):
    loaded = opened(tmp_path, tap([*program('INPUT a: LOAD ""CODE'), *GAME[2:]]), model=ZX128)
    assert loaded.snapshot.paging is not None
    assert len(loaded.rest) == 2


def test_a_wait_for_bit_6_of_another_port_is_no_loader(tmp_path):
    # IN A,(254) : RRA : RET NC : IN A,(31) : AND 64 : JR Z,-10 : RET
    waits = bytes.fromhex("DBFE 1F D0 DB1F E640 28F6 C9")
    tape = tap([*program('LOAD ""CODE : RANDOMIZE USR 32768'), *code(32768, waits), *GAME[2:]])
    assert len(opened(tmp_path, tape).rest) == 2


@pytest.mark.parametrize(
    "line", ["RANDOMIZE USR 0", "OUT 32765,17: OUT 32765,16: IF PEEK 23296 THEN RANDOMIZE USR 0"]
)
def test_a_reset_is_not_hidden_if_a_48k_has_it_too_or_the_program_pages(tmp_path, line):
    loaded = opened(tmp_path, tap(program(line)), model=ZX128)
    assert loaded.snapshot.paging is not None
    assert not loaded.notes


@pytest.mark.parametrize("real_tape", [False, True])
def test_usr0_mode_is_48_basic_that_can_page(tmp_path, real_tape):
    lines = 'CLEAR 32767: OUT 32765,17: LOAD ""CODE : OUT 32765,19: LOAD ""CODE'
    tape = tap([*program(lines), *BANKS[2:]])
    snapshot = opened(tmp_path, tape, model=ZX128, usr0=True, real_tape=real_tape).snapshot
    if real_tape:
        assert snapshot.paging == 0x10
    else:
        assert (snapshot.banks[1][:199], snapshot.banks[3][:199]) == (DATA, DATA[::-1])
    with pytest.raises(UsageError, match="only a 128 has USR 0 mode"):
        opened(tmp_path, tape, usr0=True, real_tape=real_tape)


@pytest.mark.parametrize(("flag", "pulses"), [(0, 8063), (40, 8063), (127, 8063), (128, 3223)])
def test_a_flag_under_128_has_the_long_leader(flag, pulses):
    block = bytes([flag, 1, flag ^ 1])
    for data, kind in ((tap([block]), "tap"), (tzx(standard([block])), "tzx")):
        assert read_tape(data, kind).blocks[0].plain().leader_pulses == pulses


def generalised(alphabet, count, data, leader=((0, 3223), (1, 1))):
    """A generalised data block with the ROM's leader. A symbol is its flags and its pulses."""

    def table(symbols):
        return b"".join(struct.pack(f"<B{len(symbol) - 1}H", *symbol) for symbol in symbols)

    body = struct.pack("<HIBB", 100, len(leader), 2, 2)
    body += struct.pack("<IBB", count, len(alphabet[0]) - 1, len(alphabet))
    if leader:
        body += table([(0, 2168, 0), (0, 667, 735)])
        body += b"".join(struct.pack("<BH", *run) for run in leader)
    body += table(alphabet) + data
    return struct.pack("<BI", 0x19, len(body)) + body


@pytest.mark.parametrize("width", [1, 2])
def test_a_generalised_block_loads(tmp_path, width):
    bits = [(855, 855), (1710, 1710)]
    pairs = [one + other for one in bits for other in bits]
    alphabet = [(0, *pulses) for pulses in (bits if width == 1 else pairs)]
    block = generalised(alphabet, 8 * len(GAME[3]) // width, GAME[3])
    snapshot = opened(tmp_path, tzx(standard(GAME[:3]), block), "a.tzx").snapshot
    assert snapshot.ram[0x4000:].startswith(DATA)


def test_a_generalised_symbol_may_set_the_level():
    alphabet = [(0, 100), (1, 20), (2, 300), (3, 400)]
    [block] = read_tape(tzx(generalised(alphabet, 5, b"\x1a\xc0", ())), "tzx").blocks
    assert (block.level, block.widths_t().tolist()) == (0, [720, 400])


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        (generalised([(0, 1), (0, 2)], 9, b"\0"), "does not hold what it says"),
        (generalised([(0, 1), (0, 2), (0, 3)], 1, b"\xc0"), "does not define"),
        (generalised([(0, 1)], 2**32 - 1, b""), "too long a tape"),
    ],
    ids=range(3),
)
def test_a_bad_generalised_block_is_refused(tmp_path, block, reason):
    with pytest.raises(UsageError, match=reason):
        opened(tmp_path, tzx(block), "a.tzx")


def test_pokes_go_by_address_or_by_symbol(tmp_path):
    source = b" org 32768\n ret\nlives: defb 3,3\n"
    ram = opened(tmp_path, source, "a.asm", pokes={"LIVES+1": 9, 32768: [0]}).snapshot.ram
    assert ram[0x4000:0x4003] == b"\0\3\x09"
    for pokes, reason in [({100: 1}, "not in RAM"), ({"live": 1}, "lives"), ({40000: 256}, "255")]:
        with pytest.raises(UsageError, match=reason):
            opened(tmp_path, source, "a.asm", pokes=pokes)
