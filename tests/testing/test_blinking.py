"""Something that blinks slowly does not pass for the answer to a key."""

import pytest

import rig

BLINKS = """
start:  ld a,2
        call 0x1601
        {first}
blink:  ld de,blank
        call show
        ld de,ready
        call show
        jr blink
show:   ld bc,8
        call 0x203C
        ld b,{frames}
pause:  halt
        djnz pause
        ret
await:  ld a,0x7F
        in a,(0xFE)
        rra
        jr c,await
        ret
blank:  defb 22,0,0,"     "
ready:  defb 22,0,0,"READY"
"""


def press_until(folder, until, frames, first=""):
    (source := folder / "blinks.asm").write_text(BLINKS.format(frames=frames, first=first))
    with rig.open_bench("emulator") as bench:
        bench.load(source)
        bench.press("SPACE", until=until)


@pytest.mark.parametrize(("until", "frames"), [("READY", 100), (lambda s: "READY" in s, 30)])
def test_text_that_blinks_by_itself_gives_no_verdict(tmp_path, until, frames):
    with pytest.raises(rig.BenchFault, match=r"press SPACE.*blinks, and comes without them too"):
        press_until(tmp_path, until, frames)


def test_text_that_the_key_sets_blinking_passes(tmp_path):
    press_until(tmp_path, "READY", 30, first="call await")
