"""`bench.record`, and how often the picture changed."""

import itertools
import random
from contextlib import nullcontext

import numpy as np
import pytest

from rig import BenchFault, UsageError, open_bench
from rig.bench.update_rate import UpdateRate
from rig.errors import MissingAbility
from rig.screen.font import compose
from tests.exploring.programs import source
from tests.support.builds import PROGRAMS
from tests.support.showing import showing

TICKER = PROGRAMS / "ticker.asm"


def sampled(updates_hz, video_hz, seconds=2, phase=0.3, lost=0.0, jitter_s=0.0):
    chance = random.Random(1)
    slots = [slot for slot in range(round(seconds * video_hz)) if chance.random() >= lost]
    updates = [int(slot / video_hz * updates_hz + phase) for slot in slots]
    times_s = [slot / video_hz + chance.uniform(0, jitter_s) for slot in slots]
    return UpdateRate(times_s, np.diff(updates) > 0)


@pytest.mark.parametrize("video_hz", [50, 59.94, 60])
@pytest.mark.parametrize("frames", [1, 2, 3, 4, 10])
@pytest.mark.parametrize("trouble", [{"seconds": 1}, {"jitter_s": 0.006}, {"lost": 0.04}], ids=str)
def test_a_rate_is_right_whatever_the_grabbers(video_hz, frames, trouble):
    for phase in (0.01, 0.4, 0.9):
        rate = sampled(50.08 / frames, video_hz, phase=phase, **trouble)
        assert rate.per_s() == pytest.approx(50 / frames, rel=0.03)


def streamed(updates_hz, seed, lost=()):
    """As a busy host dates the frames of a stream: each is late, and those behind it queue."""
    chance, slots = random.Random(seed), [slot for slot in range(91) if slot not in lost]
    times_s = np.maximum.accumulate([slot / 60 + chance.expovariate(1 / 0.008) for slot in slots])
    return UpdateRate(times_s, np.diff([int(slot / 60 * updates_hz) for slot in slots]) > 0)


@pytest.mark.parametrize("frames", [1, 2, 3, 4])
def test_frames_that_arrive_unevenly_give_the_same_rate(frames):
    for seed in range(50):
        rate = streamed(50.08 / frames, seed)
        assert rate.frames_per_s == pytest.approx(60, rel=0.01)
        assert rate.per_s() == pytest.approx(50 / frames, rel=0.03)


@pytest.mark.parametrize("video_hz", [25, 30, 60])
def test_a_short_recording_never_rules_out_the_true_rate(video_hz):
    for frames, phase in itertools.product((3, 4, 5, 7), (0, 0.3, 0.6, 0.9)):
        rate = sampled(right := 50 / frames, video_hz, seconds=0.6, phase=phase)
        is_near = rate.per_s() == pytest.approx(right, rel=0.03)
        assert is_near or rate.is_too_short_to_rule_out(right)
        assert not rate.is_too_short_to_rule_out(1.3 * right)


def test_a_hole_among_them_is_a_bench_fault():
    for seed in range(50):
        with pytest.raises(BenchFault, match="frames of a recording"):
            streamed(50, seed, lost=range(40, 48)).per_s()


def test_a_slow_video_measures_low_rates_and_refuses_the_rest():
    assert sampled(50 / 3, 25).per_s() == pytest.approx(16.7, rel=0.03)
    assert sampled(25, 30).per_s() == pytest.approx(25, rel=0.03)
    for updates_hz in (25, 50):
        with pytest.raises(UsageError, match=r"at most 22\.5 updates a second"):
            sampled(updates_hz, 25).per_s()


@pytest.mark.parametrize(("pattern", "unclear"), [([1, 1, 1, 0], 0), ([1, 0], 20)])
def test_slow_video_refuses_a_rate_that_its_noise_may_have_lowered(pattern, unclear):
    times_s, changed = np.arange(49) / 25, pattern * (48 // len(pattern))
    assert UpdateRate(times_s, changed).per_s() == pytest.approx(25 * np.mean(pattern), rel=0.03)
    with pytest.raises(UsageError, match=r"noise, so it can measure at most 15\.0"):
        UpdateRate(times_s, changed, unclear).per_s()
    assert UpdateRate(times_s, [1, 0] * 24, unclear=0).per_s() == pytest.approx(12.5)
    half_seen = UpdateRate(times_s, [1, 0, 0, 0] * 12, unclear=13)
    assert [half_seen.may_have_hidden(each) for each in (5, 12.5, 16)] == [False, True, False]


def test_a_burst_is_spread_over_the_whole_recording_and_stillness_is_none():
    times_s = np.arange(121) / 60
    assert UpdateRate(times_s, [False] * 50 + [True] * 4 + [False] * 66).per_s() == 2
    assert UpdateRate(times_s, [False] * 120).per_s() == 0


def test_too_many_lost_frames_are_a_bench_fault():
    with pytest.raises(BenchFault, match=r"lost \d+ of \d+ frames"):
        sampled(50, 60, lost=0.25).per_s()


def test_so_are_old_frames_that_come_in_a_rush():
    times_s = [*np.arange(10) / 1000, *np.arange(1, 91) / 60]
    with pytest.raises(BenchFault, match="gave 99 frames of a recording in the time of 90"):
        UpdateRate(times_s, [True] * 99).per_s()


def test_every_frame_is_kept_with_the_sound_and_one_moving_pixel_counts(opened):
    bench, _, _ = opened()
    bench.load(TICKER, pokes={"frames": 3})
    recording = bench.record(1)
    assert recording.updates_per_s == pytest.approx(16.7, rel=0.03)
    assert np.diff(recording.times_s) == pytest.approx([1 / 60] * 59)
    assert 0 < recording.times_s[0] <= 1 / 60
    places = [int(np.argmin(screen.pixels[0])) for screen in recording.screens]
    assert set(np.diff(places)) == {0, 1}
    assert recording.screens[-2:][1] == recording.screens[59]
    assert not recording.screens[0].pixels.flags.writeable
    assert (recording.sound.seconds, recording.sound.silent) == (1, False)


@pytest.mark.slow
@pytest.mark.parametrize(("work", "right"), [(500, 50), (3000, 25)])
def test_a_game_that_overruns_its_frame_runs_at_half_speed(opened, work, right):
    bench, _, _ = opened()
    bench.load(PROGRAMS / "overrun.asm", defines={"WORK": work})
    assert bench.record(1).updates_per_s == pytest.approx(right, rel=0.03)
    bench.record(1, right, region=(23, 0, 1, 1))
    bench.record(0.5, 0, region=(1, 0, 5, 32))


@pytest.mark.parametrize("region", [(0, 0, 25, 1), (0, 0, 0, 0), (1, 2), [(0, 0, 1, 1)], "top"])
def test_a_region_that_is_not_on_the_screen_is_refused(opened, region):
    with pytest.raises(UsageError, match="Cannot measure the region"):
        opened()[0].record(1, region=region)


@pytest.mark.slow
def test_a_video_that_repeats_frames_does_not_make_a_program_slow(opened):
    bench, session, camera = opened()
    bench.load(TICKER)
    count, last = itertools.count(), []

    def stutter(image):
        last[:] = last if next(count) % 6 in (2, 3) and last else [image]
        return last[0]

    camera.change = stutter
    assert bench.record(0.5).updates_per_s < 45
    with pytest.raises(BenchFault, match="test card changes in every frame"):
        session.assign_blame(AssertionError("too slow"))


@pytest.mark.slow
def test_no_failure_stands_on_a_recording_that_lost_frames(opened, monkeypatch):
    bench, session, camera = opened()
    bench.load(TICKER)
    with monkeypatch.context() as patch:
        frames = camera.frames
        patch.setattr(
            camera,
            "frames",
            lambda *stretch: itertools.compress(frames(*stretch), [1] * 10 + [0] * 8 + [1] * 12),
        )
        with pytest.raises(BenchFault, match="frames of a recording"):
            bench.record(0.5)
    with pytest.raises(BenchFault, match="frames of a recording"):
        session.assign_blame(AssertionError("it jumped"))


@pytest.mark.slow
def test_small_fast_changes_that_noise_half_hides_are_never_taken_for_a_slow_rate(calibrated):
    with open_bench("virtual", video="composite", blame=False) as bench:
        bench.load(PROGRAMS / "counter.asm")
        for _ in range(7):
            bench.wait(0.07)
            with pytest.raises(MissingAbility, match="changed in most frames"):
                _ = bench.record(0.5).updates_per_s


def test_more_updates_than_a_spectrum_can_draw_are_the_benchs_fault():
    times_s, changed = [n / 60 for n in range(91)], [n % 8 != 0 for n in range(90)]
    with pytest.raises(BenchFault, match="more than a Spectrum"):
        UpdateRate(times_s, changed).per_s()


@pytest.mark.slow
def test_the_sound_can_be_asked_for_after_the_bench_is_closed(tmp_path, calibrated):
    with open_bench("virtual-next", video="clean") as bench:
        bench.load(showing(tmp_path / "still.sna", compose(["Still"], 0x38)))
        recording = bench.record(0.2)
    assert recording.sound.silent


def assert_quick(bench):
    assert bench.record(0.6).updates_per_s > 20


@pytest.mark.slow
@pytest.mark.parametrize(
    ("frames", "use", "has_verdict"),
    [
        (1, lambda bench: bench.record(0.6, updates_per_s=0), False),
        (1, assert_quick, False),
        (1, lambda bench: bench.record(0.6).screens, True),
        (5, lambda bench: bench.record(1.6, updates_per_s=10), True),
    ],
    ids=["taken for still", "taken for slow", "its rate unused", "slow enough"],
)
def test_no_verdict_rests_on_a_flicker_that_slow_video_missed(
    calibrated, tmp_path, frames, use, has_verdict
):
    blink = f"more: ld b,{frames} | pause: halt | djnz pause | ld a,(0x5884) | xor 0x38"
    program = source(tmp_path, f"{blink} | ld (0x5884),a | jr more")

    def run_test():
        with open_bench("virtual-divmmc", video="composite") as bench:
            bench.load(program)
            use(bench)

    with nullcontext() if has_verdict else pytest.raises(BenchFault, match=r"machine shows 50"):
        run_test()
