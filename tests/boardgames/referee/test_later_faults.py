"""Faults that show only later in a run, only for a while, or only with the loader's bytes."""

from dataclasses import replace

import pytest

from rig.boardgames.play import play
from rig.boardgames.request import PlayRequest
from rig.errors import BenchFault
from rig.loading.footprint import Risk
from tests.boardgames.referee.test_blame import AtPly, dropping_out
from tests.support.benches import virtual_bench
from tests.support.mutants import Edit, Mutant
from tests.support.playing import FAST, gist, played

pytestmark = pytest.mark.slow
NEARLY_OVER = "11111111/11111111/11111111/11111111/11111111/22222222/22222222/222222.. 1"
STUCK = "1...2/....../......./......../........./......../......./....../..... 1"


def source(tmp_path, file, old, new, game="inkwar"):
    return Mutant("", "", "", Edit(file, old, new), game).write_sources(tmp_path / "asm")


def on_turn(number, code):
    """Code that runs only the `number`th time that it is reached."""
    return f"ld hl,0xB000|inc (hl)|ld a,(hl)|cp {number}|jr nz,@+usual|{code}|@usual: nop"


@pytest.mark.parametrize(
    ("file", "place", "cell"),
    [
        ("title.asm", "call wait_keys_up", "6*32+12"),
        ("results.asm", "call celebration", "20*32+13"),
    ],
)
@pytest.mark.parametrize("game", [2, 3])
def test_flash_is_seen_in_any_game(tmp_path, emulator, file, place, cell, game):
    flash = on_turn(game, f"ld a,FLASH+BACKGROUND|ld (ATTRIBUTES+{cell}),a")
    build = source(tmp_path, file, place, f"{flash}|{place}")
    result = played(
        tmp_path, bench=emulator, snapshot=build, defines=FAST, position=NEARLY_OVER, games=game
    )
    assert [(n, "FLASH" in finding.message) for n, finding in result.failures()] == [(game, True)]


def test_a_sound_that_goes_missing_once_is_found(tmp_path, emulator):
    build = source(tmp_path, "effects.asm", "ld de,NOTE_C5*", on_turn(4, "ret") + "|ld de,NOTE_C5*")
    result = played(
        tmp_path, bench=emulator, snapshot=build, moves=("d4", "h8", "a8"), player="stop"
    )
    assert [finding.kind for _, finding in result.failures()] == ["sound"]
    assert result.sound == "Heard: a claim by red. Not heard: a claim by blue."


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("match.asm", "ld hl,seed|call count_one", "nop", "SEED is 0001; it should be 0002"),
        ("settings.asm", "0x0010,0x0001", "0x0010,0x0002", "At first the menu's SEED is 0002"),
    ],
)
def test_the_menus_seed_is_checked(tmp_path, emulator, file, old, new, said):
    build = source(tmp_path, file, old, new, "hexareversi")
    result = played(
        tmp_path, bench=emulator, game="hexareversi", snapshot=build, position=STUCK, games=2
    )
    assert result.exit_status == 1
    assert said in result.gist()


def test_a_screen_that_stands_half_drawn_is_found(tmp_path, shared):
    slow = "call draw_status|ld b,25|call wait_frames|jp show_cursor"
    build = source(tmp_path, "play.asm", "call draw_status|jp show_cursor", slow)
    result = played(tmp_path, bench=shared, snapshot=build, moves=("d4",), player="stop")
    assert result.exit_status == 1
    assert "stood half drawn" in result.gist()


def test_a_lost_signal_that_returns_at_the_reset_is_no_hang(tmp_path):
    out_s = []
    with virtual_bench(rewire=dropping_out(out_s, 1000)) as rigged:
        bench = rigged.bench

        def return_at_a_reset(_time_s, _channel, text):
            if text == "reset" and out_s:
                out_s[0] = -1000

        breaking = AtPly(4, lambda: out_s.append(bench.clock.now_s()))
        with bench.journal.listening(return_at_a_reset):
            result = play(bench, PlayRequest(defines=FAST), tmp_path, breaking)
    assert (result.exit_status, gist(result)) == (3, [])


def with_map(offset):
    """A build that hangs after a move on h8 unless much of its free memory sums to `offset`."""
    check = "ld a,c|cp 63|jr nz,@+well|push bc|ld hl,0x9000|ld bc,0x6000|xor a"
    check += f"|@sum: add a,(hl)|cpi|jp pe,@-sum|pop bc|cp {offset}|jr nz,$|@well: ld a,c"
    edit = Edit("play.asm", "ld a,c|call stir_random", f"{check}|call stir_random")
    build = Mutant("", "", "", edit).build(FAST=1)
    # With its stack where there is no room, the loader takes that memory for unused.
    registers = replace(build.snapshot.registers, sp=0x5C00)
    banks = dict(build.snapshot.banks)
    banks[5] = banks[5][:0x1B00] + bytes(range(256)) + banks[5][0x1C00:]
    return replace(build, snapshot=replace(build.snapshot, registers=registers, banks=banks))


@pytest.mark.parametrize(("offset", "status"), [(0, BenchFault.exit_status), (1, 1)])
def test_a_finding_must_come_again_with_the_loaders_bytes_elsewhere(
    tmp_path, shared, offset, status
):
    result = played(tmp_path, with_map(offset), bench=shared, moves=("h8",), player="stop")
    assert (result.load.risk, result.exit_status) == (Risk.POSSIBLE, status)
    assert gist(result) == ([("hang", "error", 1)] if offset else [])


def test_a_key_that_goes_wrong_on_one_cell_is_found_without_a_probe(tmp_path, emulator):
    skips = 'cp "P"|jr nz,@+well|ld hl,cursor|ld a,(hl)|cp 2|ld a,"P"|jr nz,@+well|push bc'
    skips += '|call move_cursor|pop bc|ld a,"P"|@well: cp " "'
    build = source(tmp_path, "play.asm", 'cp " "', skips)
    result = played(
        tmp_path, bench=emulator, snapshot=build, defines=FAST, moves=("f1",), player="stop"
    )
    assert result.exit_status == 1
    assert "Key P on c1 should leave the cursor on d1" in result.gist()
