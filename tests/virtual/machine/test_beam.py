"""The picture, byte by byte as the beam finds it, and Fuse's opinion of it."""

from dataclasses import replace

import numpy as np
import pytest

from rig.spectrum.display import PAPER_AREA, shades_of
from rig.spectrum.hardware import Hardware
from rig.spectrum.models import ZX48, ZX128
from rig.virtual.machine import beam
from rig.virtual.machine.scan import Scan
from rig.virtual.machine.timing import timing_of
from tests.support.fuse_movie import IN_RASTER, fuse_frames
from tests.support.machine import Spectrum
from tests.virtual.machine.programs import racer, running

on_both_models = pytest.mark.parametrize("model", [ZX48, ZX128], ids=["48k", "128k"])

WAIT = "ld bc,{}|dec bc|ld a,b|or c|jr nz,$-3"
STRIPES = (
    f"ei|halt|{WAIT.format(1200)}|ld hl,22928|ld b,40|xor a|"
    "add a,8|and 56|ld (hl),a|ld c,11|dec c|jr nz,$-1|djnz $-10|jp 32768"
)
BANDS = f"ei|halt|ld d,7|ld a,d|out (254),a|{WAIT.format(300)}|dec d|jr nz,$-12|jp 32768"
READ_7FFD = "ld bc,32765|ld a,11|ld (49152),a|in a,(c)|ld a,(49152)|out (254),a|jr $"
SNOW = "ld hl,16384|ld (hl),l|inc hl|ld a,h|cp 88|jr nz,$-5|ld a,{}|ld i,a|jr $"


def rasters(snapshot, count, **options):
    zx = Spectrum(snapshot, **options)
    for frame in range(count):
        zx.machine.run_until((frame + 1) * zx.machine.model.frame_s)
        yield zx.raster


def first_raster(snapshot, start_t):
    zx = Spectrum(snapshot)
    zx.machine.start(snapshot, start_t)
    zx.run_frames(1)
    return zx.raster


def assert_as_in_fuse(snapshot, count, folder):
    theirs = fuse_frames(snapshot, count, folder)
    for frame, ours in enumerate(rasters(snapshot, count)):
        shades = replace(ours, flash_swapped=False).shades()[IN_RASTER]
        assert np.argwhere(shades != theirs[frame])[:4].tolist() == [], f"frame {frame}"


@pytest.mark.slow
@pytest.mark.needs("fuse-sdl")
@on_both_models
@pytest.mark.parametrize(("seed", "origin"), [(1, 0x6000), (2, 0x8000), (3, 0x8000)])
def test_random_races_with_the_beam_end_as_in_fuse(model, seed, origin, tmp_path):
    assert_as_in_fuse(racer(model, seed, origin), 2, tmp_path)


@pytest.mark.slow
@pytest.mark.needs("fuse-sdl")
@on_both_models
@pytest.mark.parametrize("code", [STRIPES, BANDS, READ_7FFD], ids=["stripes", "bands", "7ffd"])
def test_effects_look_as_in_fuse(model, code, tmp_path):
    assert_as_in_fuse(running(code, model), 6, tmp_path)


def test_a_cell_shows_each_attribute_that_it_had_as_a_line_was_drawn():
    *_, raster = rasters(running(STRIPES), 3)
    papers = raster.shades()[PAPER_AREA][96:104, 128]
    assert len(set(papers.tolist())) > 4
    assert (raster.attributes[:, :16] == 0x38).all()


@pytest.mark.parametrize(("start_t", "is_seen"), [(14327, True), (14328, False)])
def test_a_write_must_begin_before_the_ula_does_to_reach_the_first_cell(start_t, is_seen):
    store = running("ld (hl),a|ld (de),a|jr $", hl=0x5800, de=0x5802, af=0x1000)
    attributes = first_raster(store, start_t + 3).attributes
    assert (attributes[0, 0] == 0x10, attributes[1, 0]) == (is_seen, 0x10)


@pytest.mark.parametrize("line", [0, 77, 191])
@pytest.mark.parametrize("early_t", [18, 25])
def test_a_change_that_is_undone_at_once_is_seen(line, early_t):
    blip = running("ld (hl),16|nop|nop|nop|nop|ld (hl),56|jr $", hl=0x5800 + line // 8 * 32)
    raster = first_raster(blip, timing_of(ZX48).paper_t + line * ZX48.line_t - early_t)
    assert np.argwhere(raster.attributes != 0x38).tolist() == [[line, 0]]


@pytest.mark.parametrize("then", ["nop", "ld (hl),16"], ids=["rests", "blips"])
def test_what_follows_the_last_lasting_change_is_as_a_full_scan_finds_it(then, monkeypatch):
    code = (
        f"ld a,2|ld (23000),a|{WAIT.format(200)}|in a,(254)|ld (22600),a|{WAIT.format(300)}|"
        f"in a,(254)|and 56|{then}|{WAIT.format(30)}|ld (hl),a|jr $"
    )
    snapshot, paper_t = running(code, hl=0x5800 + 7 * 32 + 20), timing_of(ZX48).paper_t
    raster = first_raster(snapshot, paper_t)
    assert (raster.attributes == 16).any() == (then != "nop")
    follow = Scan.follow
    monkeypatch.setattr(Scan, "follow", lambda scan, z80, end_t, until: follow(scan, z80, end_t))
    assert raster == first_raster(snapshot, paper_t)


def test_the_border_changes_within_a_line():
    start_t = timing_of(ZX48).paper_t - 10 * ZX48.line_t - 8
    raster = first_raster(running("out (254),a|xor a|inc a|out (254),a|jr $", af=0x0200), start_t)
    assert raster.shades()[38].tolist() == [7] * 48 + [2] * 32 + [1] * 272


def test_the_screens_change_places_within_a_line():
    switch = running("out (c),a|jr $", ZX128, bc=0x7FFD, af=0x1800)
    raster = first_raster(switch, timing_of(ZX128).paper_t + 50 * ZX128.line_t + 60)
    assert np.count_nonzero(raster.attributes) == 50 * 32 + 17


@on_both_models
def test_a_frame_that_is_judged_still_is_as_a_full_scan_finds_it(model, monkeypatch):
    def frames():
        zx = Spectrum(running(f"{WAIT.format(7000)}|ld a,r|ld (22800),a|jp 32768", model))
        for _ in range(24):
            zx.run_frames(1)
            yield zx.raster

    judged = list(frames())
    monkeypatch.setattr(beam, "leaves_display_alone", lambda *_: False)
    assert judged == list(frames())
    assert len(set(judged)) > 1


def test_a_frame_is_the_same_however_late_it_is_asked_for():
    snapshot = running(f"in a,(254)|ld (22528),a|{WAIT.format(9)}|jp 32768")
    at_once, zx = [], Spectrum(snapshot)
    for frame in range(12):
        zx.run_frames(0.21)
        zx.hold("Z") if frame % 2 else zx.release()
        zx.machine.run_until((frame + 1) * ZX48.frame_s)
        at_once.append(zx.machine.rasters_later([zx.now_s])()[0])
    assert [zx.machine.raster_at((frame + 1) * ZX48.frame_s) for frame in range(12)] == at_once
    assert at_once[0] != at_once[1]


def test_nothing_is_drawn_while_nobody_looks(monkeypatch):
    monkeypatch.setattr(beam.Beam, "draw", pytest.fail)
    zx = Spectrum(running(STRIPES))
    zx.run_frames(200)
    assert len(zx.machine.core.history.stretches) < 140


def test_flash_swaps_every_16_frames_on_the_lines_that_flash():
    store = running("ld (hl),184|jr $", hl=0x5800)
    zx = Spectrum(store)
    zx.machine.start(store, timing_of(ZX48).paper_t + 2 * ZX48.line_t + 150)
    zx.run_frames(1)
    assert np.argwhere(zx.raster.flashing).tolist() == [[line, 0] for line in range(3, 8)]
    swapped = [each.shades()[48, 48] == 0 for each in rasters(store, 34)]
    assert swapped == [False] * 16 + [True] * 16 + [False] * 2


@pytest.mark.parametrize(
    ("model", "i", "options", "snows"),
    [
        (ZX48, 0x40, {}, True),
        (ZX128, 0x7F, {}, True),
        (ZX48, 0x40, {"card": {}}, True),
        (ZX48, 0x3F, {}, False),
        (ZX48, 0xFE, {}, False),
        (ZX48, 0x40, {"hardware": Hardware(snow=False)}, False),
        (ZX128, 0x40, {"fpga": "next"}, False),
    ],
)
@pytest.mark.parametrize("start_t", range(4))
def test_i_in_contended_ram_makes_snow(model, i, options, snows, start_t):
    zx = Spectrum(snapshot := running(SNOW.format(i), model), **options)
    zx.machine.start(snapshot, start_t)
    zx.run_frames(7)
    assert (zx.raster.shades()[PAPER_AREA] != shades_of(zx.display)).any() == snows
