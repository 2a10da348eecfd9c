"""RZX recordings as programs."""

import gzip
import json
import zlib
from dataclasses import replace

import pytest
from skoolkit import rzxplay

from rig import BenchFault, UsageError, open_bench
from rig.programs.formats import read_snapshot
from rig.programs.presses_file import as_written, read_presses
from rig.programs.program import open_program
from rig.spectrum.models import ZX48, roms_of
from tests.support.command import rig
from tests.support.rzx_files import HEADER, block, input_block, record, snapshot_block
from tests.support.snapshot_files import szx_bytes
from tests.support.snapshots import random_snapshot, with_bytes

GAME = """
        org 0x8000
start:  ld hl,0x4000
        {first}
step:   {wait}
        ld bc,0xDFFE            ; Each step leaves on the screen all that it read.
        in a,(c)
        ld (hl),a
        inc hl
        ld b,0x7F
        in a,(c)
        ld (hl),a
        inc hl
        {more}
        jr step
pause:  dec de
        ld a,d
        or e
        jr nz,pause
        ret
"""
PRESSES = [("P", 3, 9), ("O", 7, 12), ("SPACE", 14, 15), ("P", 24, 33), ("SPACE", 40, 44)]
FRAMES = 60
CONFIG = """
format: 1
benches:
  stick: {emulator: {like: emulator-48k}, keyboard: {joystick: kempston}}
"""


def lines(text):
    return text.replace(": ", "\n        ")


FREE_RUNNING = {"first": "di", "wait": "ld de,3300: call pause"}
SEEDED = {"more": "ld a,r: ld (hl),a: inc hl"}
STICK = {"more": "in a,(31): ld (hl),a: inc hl"}
ANY_KEY = {"wait": "halt: xor a: in a,(254): ld (hl),a: inc hl: jr step"}
POLLING = {
    "first": "di",
    "wait": "ld de,2900: call pause\npoll   ld a,0xDF: in a,(254): rra: jr c,poll",
}
BEEPING = {"more": "ld a,l: and 7: jr nz,step: di: ld de,7950: call pause: ei"}


@pytest.fixture
def recording(tmp_path):
    """Records the game, and returns the file with what was recorded."""

    def make(presses=PRESSES, frames=FRAMES, first="", wait="halt", more="", **options):
        source = tmp_path / "game.asm"
        source.write_text(GAME.format(first=first, wait=lines(wait), more=lines(more)))
        recorded = record(open_program(source).snapshot, presses, frames, **options)
        (path := tmp_path / "game.rzx").write_bytes(recorded.file())
        return path, recorded

    return make


def last_display(path, name="emulator-48k", config=None):
    with open_bench(name, config=config) as bench:
        bench.load(path)
        bench.wait_for_frame()
        return bench.peek(0x4000, 6912)


def test_the_keys_are_learned_on_their_frames_and_the_screen_is_rzxplays(recording, tmp_path):
    path, _ = recording()
    rzxplay.main(["--no-screen", "--quiet", str(path), str(tmp_path / "end.szx")])
    with open_bench("emulator-48k", out=tmp_path / "run") as bench:
        bench.load(path)
        bench.wait_for_frame(FRAMES)
        assert bench.peek(0x4000, 6912) == read_snapshot(tmp_path / "end.szx").ram[:6912]
    assert list(as_written(read_presses(tmp_path / "run/loaded.presses"))) == PRESSES
    assert (tmp_path / "run/loaded.rzx").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("start_t", [0, 1, 2, 3, 100, 30_001, 69_664])
def test_a_program_that_reads_r_gets_its_own_t_state(recording, start_t):
    path, recorded = recording(frames=30, start_t=start_t, **SEEDED)
    assert last_display(path) == recorded.last_display


def test_a_start_in_mid_frame_is_found_where_the_file_does_not_say(recording):
    path, recorded = recording(start_t=40_000, **FREE_RUNNING)
    path.write_bytes(replace(recorded, start_t=0).file())
    assert last_display(path)[:96] == recorded.last_display[:96]


@pytest.mark.parametrize("name", ["emulator-48k", "emulator"])
@pytest.mark.parametrize("game", [FREE_RUNNING, ANY_KEY, BEEPING], ids=["free", "any", "beeping"])
def test_keys_are_dated_by_the_time_of_the_benchs_own_machine(recording, game, name):
    presses = [("P", down, down + 3) for down in range(2, 100, 7)]
    path, recorded = recording(presses, 120, **game)
    assert last_display(path, name)[:60] == recorded.last_display[:60]


def test_keys_may_change_in_mid_frame(recording):
    presses = [("P", down, down + 4) for down in range(5, 50, 9)] + [("O", 15, 16), ("O", 34, 35)]
    path, recorded = recording(presses, keys_change_t=50_000, **POLLING)
    assert last_display(path) == recorded.last_display


@pytest.mark.slow
def test_a_kempston_joystick_is_learned_and_asked_for(recording, tmp_path):
    (config := tmp_path / "config.yaml").write_text(CONFIG)
    path, recorded = recording([("JOY_UP", 5, 9), ("JOY_FIRE", 8, 20)], kempston=True, **STICK)
    assert last_display(path, "stick", config) == recorded.last_display
    with (
        pytest.warns(match="frame [01]\\."),
        pytest.raises(UsageError, match="joystick to kempston"),
    ):
        last_display(path)
    path, _ = recording(**STICK)
    with (
        pytest.warns(match="frame [01]\\."),
        pytest.raises(UsageError, match="no Kempston interface"),
    ):
        last_display(path, "stick", config)


def test_blocks_and_snapshots_may_come_in_any_way(recording, tmp_path):
    path, recorded = recording()
    frames, states = recorded.frames, recorded.states
    blocks = [
        block(0x10, bytes(24)),
        block(0x20, bytes(8)),
        block(0x30, b"\1\0\0\0z80\0\0\0\0\0crc!elsewhere.z80\0"),
        snapshot_block(states[0], packed=False),
        input_block([]),
        input_block(frames[:10], packed=False),
        input_block([(0, b""), *frames[10:30]]),
        snapshot_block(states[30]),
        input_block(frames[30:]),
        snapshot_block(states[5]),
        block(0x21, bytes(40)),
    ]
    (path := tmp_path / "game.rzx.gz").write_bytes(gzip.compress(HEADER + b"".join(blocks)))
    assert last_display(path) == recorded.last_display


def test_keys_that_part_from_the_recording_hold_only_until_then(recording, tmp_path):
    path, recorded = recording()
    other = with_bytes(recorded.states[30], 5, 5000, b"\xff")
    blocks = [input_block(recorded.frames[:30]), snapshot_block(other)]
    path.write_bytes(
        HEADER + b"".join([snapshot_block(recorded.states[0]), *blocks])
        + input_block(recorded.frames[30:])
    )  # fmt: skip
    said = "repeat it only until frame 30. There it jumps to another snapshot"
    with pytest.raises(BenchFault, match=said), open_bench("emulator-48k") as bench:  # noqa: PT012
        with pytest.warns(match=said):
            bench.load(path)
        bench.wait_for_frame(30)
        assert bench.peek(0x4000, 6912) == recorded.states[30].ram[:6912]
        with pytest.raises(UsageError, match=said):
            bench.wait_for_frame(40)
        bench.wait_for("NEVER", timeout_s=1)


@pytest.mark.slow
def test_a_tape_that_loads_in_it_is_named(recording):
    listening = "in a,(254): and 64: add a,(hl): rrca: ld (hl),a: jr step"
    path, _ = recording(frames=20, first="di", wait=listening, ear=lambda t: t // 855 % 2)
    with pytest.warns(), pytest.raises(UsageError, match="loads from a tape"):
        last_display(path)


@pytest.mark.slow
def test_rig_load_reads_the_last_screen(recording, tmp_path):
    path, recorded = recording(more="ld a,l: cp 100: jr nz,step: jr $")
    done = rig("load", path, "--bench", "emulator", "--scr", "end.scr", "--json", cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "pass")
    assert (tmp_path / "end.scr").read_bytes()[:100].hex() == recorded.last_display[:100].hex()


def _flipped(data, place):
    return data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :]


def _with(*blocks):
    return lambda made: HEADER + snapshot_block(made.states[0]) + b"".join(blocks)


ONE = [(9, b"")]
BOMB = b"\1\0\0\0\0\0\0\0\0\2\0\0\0"


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda made: made.file()[:7], "damaged .rzx recording: it ends within its header"),
        (lambda made: made.file()[:-9], "it ends within a block"),
        (lambda made: made.file()[1:], "it does not begin as one does"),
        (lambda made: _flipped(made.file(), 4), "of version 85"),
        (lambda made: _flipped(made.file(), 60), "a block does not unpack"),
        (lambda made: _flipped(made.file(), 23), "a snapshot is not as long as it says"),
        (lambda made: made.file(flags=1), "is an encrypted recording"),
        (lambda made: made.file(count=180_001), "of 61 minutes, and the limit is 60"),
        (lambda made: made.file(count=2**32 - 1), "and the limit is 60"),
        (lambda made: made.file(count=99), "fewer frames than it says"),
        (lambda made: HEADER + input_block(made.frames), "does not hold the snapshot"),
        (_with(), "no frames in it"),
        (_with(input_block([(0, b"")])), "no frames in it"),
        (_with(block(0x80, b"\1")), "a block is too short"),
        (_with(b"\x80\0\0\0\0"), "it ends within a block"),
        (_with(input_block([(1, b"abc")])), "more readings of ports than"),
        (_with(input_block([(999, b"abc")])), "in its frame 0 the program reads ports less often"),
        (_with(input_block([(999, b"")] * 3)), "in its frame 1 the program reads ports more often"),
        (_with(*[input_block(ONE)] * 5000), "limit of 5,000 blocks"),
        (lambda made: _with(block(0x80, BOMB + zlib.compress(bytes(65 << 20), 1)))(made), "64 MB"),
        (
            lambda _: HEADER + snapshot_block(random_snapshot(0, paged=True)) + input_block(ONE),
            "recorded on a 128, and this bench is a 48K",
        ),
    ],
)
def test_a_recording_that_cannot_be_used_is_refused(recording, spoil, said):
    path, recorded = recording(frames=3)
    path.write_bytes(spoil(recorded))
    with open_bench("emulator-48k") as bench, pytest.raises(UsageError, match=said):
        bench.load(path)


def test_it_takes_no_other_presses(recording):
    with open_bench("emulator-48k") as bench, pytest.raises(UsageError, match="keys of its own"):
        bench.load(recording(frames=3)[0], presses=PRESSES)


def test_sinclairs_rom_in_a_snapshot_is_no_custom_one(tmp_path):
    snapshot, rom = random_snapshot(1), roms_of(ZX48)[0]
    chunk = b"\1\0\0\x40\0\0" + zlib.compress(rom)
    (path := tmp_path / "fuse.szx").write_bytes(szx_bytes(snapshot, more=[(b"ROM\0", chunk)]))
    assert read_snapshot(path) == snapshot
