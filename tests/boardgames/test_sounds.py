"""The referee's check of a game's sounds."""

import shutil

import pytest

from rig.boardgames.sound_check import Cue
from rig.boardgames.sounds import C4, C5, G4, G5, beep
from rig.hearing.notes import Note
from rig.sources import ASM
from tests.support.benches import virtual_bench
from tests.support.mutants.edits import Edit
from tests.support.playing import FAST, gist, played

RISING, FALLING = (beep(C5, 5), beep(G5, 12)), (beep(G4, 5), beep(C4, 12))
SHORT = {"moves": ("d4",), "player": "stop"}
HEXA_ENDING = {"game": "hexareversi", "difficulty": "greedy", "probes": ("refusals",)}
HEXA_ENDING["position"] = ".2.1./.11112/.1.2.1./2.122222/.2.1.2.../111112../.2.1.2./122222/.2.1. 1"


def notes(*tunes, pitch=1.0, length=1.0):
    return [Note(0, tone.seconds * length, tone.hz * pitch) for tune in tunes for tone in tune]


def edited(tmp_path, game, edit):
    shutil.copytree(ASM, tmp_path / "asm")
    file = tmp_path / "asm" / game / edit.file
    file.write_text(edit.apply(file.read_text()))
    return tmp_path / "asm" / game / "main.asm"


@pytest.mark.parametrize(
    ("heard", "is_right"),
    [
        (notes(FALLING, RISING, pitch=1.014), True),
        (notes(RISING, FALLING), False),
        (notes(RISING, pitch=1.059), False),
        (notes(RISING, pitch=0.965), False),
        (notes(RISING, length=0.85), False),
        (notes(RISING, length=1.15), False),
        (notes(RISING[:1]), False),
        ([], False),
    ],
)
def test_a_tune_must_be_whole_in_tune_and_the_last(heard, is_right):
    assert Cue("a claim", RISING, 0, 1, rival=FALLING).is_in(heard) is is_right


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "said"),
    [
        (SHORT | {"probes": ("refusals",)}, "Heard: a claim by red, a claim by blue, a refusal."),
        (SHORT | {"defines": FAST}, "Sound was not checked: the rig knows of none"),
        (HEXA_ENDING, "Heard: a claim by X, a claim by Y, a refusal, a pass, the result."),
    ],
)
def test_the_report_says_what_was_heard(tmp_path, request_, said):
    result = played(tmp_path, **request_)
    assert (result.verdict, gist(result)) == ("pass", [])
    assert result.sound.startswith(said)
    assert said in (tmp_path / "run/report.html").read_text()


@pytest.mark.slow
def test_claims_with_each_others_sounds_are_found(tmp_path):
    swapped = Edit("effects.asm", "jr z,@+sound", "jr nz,@+sound")
    result = played(tmp_path, snapshot=edited(tmp_path, "inkwar", swapped), games=2, **SHORT)
    assert (result.verdict, gist(result)) == ("fail", [("sound", "error", 2)] * 2)
    assert result.sound == "Not heard: a claim by red, a claim by blue."
    assert "<audio controls" in (tmp_path / "run/report.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "found"),
    [
        (Edit("round.asm", "4*256+NOTE_E4", "6*256+NOTE_E4"), "For a pass the game should play"),
        (Edit("round.asm", '12,"# PASSES"', '12,"# PASSED"'), "should read 'X PASSES'"),
    ],
)
def test_a_pass_is_heard_and_its_screen_is_checked(tmp_path, emulator, edit, found):
    stuck = "1...2/....../......./......../........./......../......./....../..... 1"
    source = edited(tmp_path, "hexareversi", edit)
    result = played(tmp_path, bench=emulator, game="hexareversi", snapshot=source, position=stuck)
    assert result.exit_status == 1
    assert found in result.gist()


@pytest.mark.slow
def test_a_dead_lead_is_no_finding(tmp_path):
    dead = {"like": "virtual-divmmc", "pitfalls": ["dead-audio-lead"]}
    with virtual_bench(virtual=dead) as rigged:
        result = played(tmp_path, bench=rigged.bench, **SHORT)
    assert (result.cause, gist(result)) == ("bench", [])
    assert "Check the audio lead" in result.error
