"""What a run's film holds, on benches with and without wires."""

import json
from contextlib import contextmanager, suppress

import numpy as np
import pytest

import rig
from rig.bench.choice import BenchChoice
from rig.bench.emulator.footage import ReplayedFootage
from rig.bench.emulator.timeline import Timeline
from rig.bench.opening import acquire_bench
from rig.errors import ProgramFault, UsageError
from rig.evidence.film import recorder
from rig.evidence.film.film import Film
from rig.evidence.result import RunResult
from rig.spectrum.presses import NO_KEYS
from rig.testing.run import Run, RunOptions
from rig.workbench import Workbench
from tests.support.builds import PROGRAMS
from tests.support.command import rig as command
from tests.support.films import borders_of, pictures_of
from tests.support.tampering import tampered_bench

pytestmark = pytest.mark.usefixtures("calibrated")
BORDERS, COUNTER, BUSY = (PROGRAMS / f"{name}.asm" for name in ("key-border", "counter", "busy"))
PAPER = np.s_[24:-24, 32:-32]


@contextmanager
def failing(out, name="emulator", **options):
    """A test that fails when its block ends."""
    with suppress(ZeroDivisionError), rig.open_bench(name, out=out, **options) as bench:
        yield bench
        raise ZeroDivisionError


def result_in(folder):
    return json.loads((folder / "result.json").read_text())


def keys_of(film):
    return [(press.key, press.start, press.end) for press in film.presses]


def test_every_frame_is_there_though_the_test_did_not_look(tmp_path):
    with rig.open_bench("emulator") as bench:
        bench.load(BUSY)
        watched = bench.record(0.6).screens
    with failing(tmp_path) as bench:
        bench.load(BUSY)
        bench.wait(0.7)
    pictures = pictures_of(film := Film.of_run(tmp_path))
    assert (film.start, film.is_exact) == (0, True)
    assert len({screen.pixels.tobytes() for screen in watched}) > 20
    for frame, screen in enumerate(watched):
        assert np.array_equal(pictures[frame][PAPER] % 8, screen.pixels), frame


def test_keys_are_down_on_their_frames_however_they_were_pressed(tmp_path):
    with failing(tmp_path) as bench:
        bench.load(BORDERS, presses=[("1", 5, 8)])
        bench.wait_for_frame(10)
        bench.press("2", hold_ms=100)
        with bench.hold("3"):
            bench.wait(0.4)
        bench.press_timed([("4", 0, 5), ("5", 200, 400)])
    film = Film.of_run(tmp_path)
    downs = {key: (start, end) for key, start, end in keys_of(film)}
    assert downs.pop("1") == (5, 8)
    lengths = {key: end - start for key, (start, end) in downs.items()}
    assert lengths == pytest.approx({"2": 5, "3": 21, "4": 1, "5": 10}, abs=1)
    assert borders_of(film)[1:] == [(start, int(key)) for key, start, _ in keys_of(film)]


def test_steps_are_marked_and_a_failure_has_its_stills(tmp_path):
    with pytest.raises(ProgramFault), rig.open_bench("emulator", out=tmp_path / "run") as bench:  # noqa: PT012
        bench.load(COUNTER)
        bench.wait_for(lambda screen: "COUNTER" in screen)
        bench.shot(tmp_path / "title.png")
        for _ in range(30):
            bench.look()
        bench.press("P")
        bench.press("P")
        bench.expect_screen(tmp_path / "title.png", timeout_s=0)
    film = Film.of_run(tmp_path / "run")
    assert [(step.label, step.times, step.answer) for step in film.steps] == [
        ("load counter.asm", 1, "met"),
        ("wait_for `lambda screen: 'COUNTER' in screen`", 1, "met"),
        ("shot title.png", 1, "met"),
        ("look", 30, "met"),
        ("press P", 1, "met"),
        ("press P", 1, "met"),
        ("expect_screen title.png", 1, "not-met"),
    ]
    assert [step.start for step in film.steps[1:]] == [step.end for step in film.steps[:-1]]
    assert film.steps[-1].end == film.end
    assert list(film.steps[-1].stills) == ["Expected", "Seen", "Difference"]


def test_loads_follow_each_other_and_a_font_films_nothing(tmp_path):
    (tmp_path / "font.ch8").write_bytes(np.random.default_rng(0).bytes(768))
    with acquire_bench(BenchChoice("emulator")) as shared:
        for name in ("earlier", "later"):
            run = Run("script", {}, RunResult(bench="", command=""), tmp_path / name, RunOptions())
            with suppress(ZeroDivisionError), run.session(shared) as session:
                (bench := Workbench(session)).use_font(tmp_path / "font.ch8")
                for key in "12":
                    bench.load(BORDERS, presses=[(key, 3, 5)])
                    bench.wait_for_frame(10)
                raise ZeroDivisionError
    film = Film.of_run(tmp_path / "later")
    first, second = (take.start for take in film.takes)
    assert first == 0
    assert keys_of(film) == [("1", 3, 5), ("2", second + 3, second + 5)]
    assert [at for at, _ in borders_of(film)] == [0, 3, second, second + 3]


def test_pokes_are_in_the_film(tmp_path):
    run = Run(
        "script", {}, RunResult(bench="", command=""), tmp_path, RunOptions(BenchChoice("emulator"))
    )
    with suppress(ZeroDivisionError), run.session(None) as session:
        Workbench(session).load(BORDERS)
        session.bench.frames.wait_for(7)
        session.bench.memory.poke(0x5800, bytes([2 << 3]))
        raise ZeroDivisionError
    corners = [picture[PAPER][0, 0] for picture in pictures_of(Film.of_run(tmp_path)).values()]
    assert corners.index(2) == 7


def test_a_pass_keeps_a_film_only_if_it_is_asked_for(tmp_path, monkeypatch):
    with rig.open_bench("emulator", out=tmp_path / "asked", film=True) as bench:
        bench.load(BORDERS)
        bench.wait(0.2)
    assert 'class="film"' in (tmp_path / "asked/report.html").read_text()
    monkeypatch.delattr(ReplayedFootage, "pictures")
    with rig.open_bench("emulator", out=tmp_path / "plain") as bench:
        bench.load(BORDERS)
    assert Film.of_run(tmp_path / "plain") is None
    assert result_in(tmp_path / "plain")["notes"] == []


@pytest.mark.parametrize(("limit", "value"), [("LONGEST_FILM_S", 1), ("MOST_PICTURE_BYTES", 9000)])
def test_past_its_limits_a_film_keeps_the_end(tmp_path, monkeypatch, limit, value):
    def filmed(folder):
        with failing(folder) as bench:
            bench.load(BUSY, presses=[("Q", 1, 3), ("P", 2, 900)])
            bench.wait(0.1)
            bench.wait_for_frame(110)
        return Film.of_run(folder)

    monkeypatch.setattr(recorder, "_CHUNK_PICTURES", 20)
    whole = pictures_of(filmed(tmp_path / "whole"))
    monkeypatch.setattr(recorder, limit, value)
    film = filmed(tmp_path / "cut")
    assert 40 < film.start < 100
    assert film.end == max(whole)
    assert all(np.array_equal(each, whole[at]) for at, each in pictures_of(film).items())
    assert keys_of(film) == [("P", 2, film.end + 1)]
    assert film.steps[0].label == "wait_for_frame 110"
    assert "leaves out its first" in (tmp_path / "cut/report.html").read_text()


@pytest.mark.parametrize("broken", ["__init__", "frame", "stop", "pictures"])
def test_a_film_that_cannot_be_made_hides_no_failure(tmp_path, monkeypatch, broken):
    def fail(*_):
        raise MemoryError("No room.")

    monkeypatch.setattr(ReplayedFootage, broken, property(fail) if broken == "frame" else fail)
    with failing(tmp_path) as bench:
        bench.load(BORDERS)
        bench.wait(0.1)
    result = result_in(tmp_path)
    assert (result["verdict"], result["failure"].splitlines()[0]) == ("fail", "ZeroDivisionError")
    assert result["notes"] == ["No film could be made. MemoryError: No room."]
    assert "No film could be made" in (tmp_path / "report.html").read_text()


def test_any_text_can_be_in_a_film(tmp_path):
    with suppress(ValueError), rig.open_bench("emulator", out=tmp_path) as bench:
        bench.load(BORDERS)
        raise ValueError("</script>\x1b")
    assert Film.of_run(tmp_path).steps[-1].said.startswith(r"ValueError: </script>\x1b")
    assert (tmp_path / "report.html").read_text().count("</script>") == 2


@pytest.mark.slow
def test_a_tape_that_plays_is_in_the_film(tmp_path):
    (tmp_path / "red.bas").write_text("10 BORDER 2\n20 GO TO 20\n")
    with failing(tmp_path / "run", "emulator-48k") as bench:
        bench.load(tmp_path / "red.bas", real_tape=True)
        bench.wait(0.5)
    film = Film.of_run(tmp_path / "run")
    assert film.steps[0].end > 250
    assert borders_of(film)[-1][1] == 2


def test_an_emulator_that_does_not_repeat_itself_gives_no_film(tmp_path, monkeypatch):
    with failing(tmp_path) as bench:
        bench.load(BORDERS)
        bench.press("2")
        run_until = Timeline.run_until

        def deaf(timeline, *arguments):
            timeline.engine.set_keys = lambda _, real=timeline.engine.set_keys: real(NO_KEYS)
            run_until(timeline, *arguments)

        monkeypatch.setattr(Timeline, "run_until", deaf)
    assert Film.of_run(tmp_path) is None
    assert "to another picture" in result_in(tmp_path)["notes"][0]


def test_a_damaged_film_is_refused_by_name(tmp_path):
    (tmp_path / "film.json").write_text('{"format": 1}')
    with pytest.raises(UsageError, match=r"film\.json is damaged"):
        Film.of_run(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("video", ["hdmi", "composite"])
def test_a_wired_bench_films_the_test_alone_and_is_none_the_slower(tmp_path, video):
    def run_on(bench, folder, **options):
        run = Run("script", {}, RunResult(bench="", command=""), folder, RunOptions(**options))
        with pytest.raises(ProgramFault), run.session(bench) as session:  # noqa: PT012
            (test := Workbench(session)).load(BORDERS)
            test.wait(0.3)
            test.press("2 4")
            test.press_timed([("1", 100, 160), ("5", 160, 260)])  # Too brief for any glance.
            test.wait_for("NEVER", timeout_s=0.3)
        return (folder / "journal.log").read_text(), bench.video.look().frame.image.tobytes()

    with tampered_bench(video, name="virtual-divmmc") as (bench, _):
        filmed = run_on(bench, tmp_path / "filmed")
    with tampered_bench(video, name="virtual-divmmc") as (bench, _):
        assert run_on(bench, tmp_path / "plain", film=False) == filmed
    assert "strict check" in (tmp_path / "filmed/events.jsonl").read_text()
    film = Film.of_run(tmp_path / "filmed")
    assert film.start == 0
    assert film.end < 100
    changes = [each for each in borders_of(film) if each[0] > 5]
    assert [colour for _, colour in changes] == [int(press.key) for press in film.presses]
    late = [at - press.start for (at, _), press in zip(changes, film.presses, strict=True)]
    assert set(late) <= {"hdmi": {-1, 0, 1}, "composite": {0, 1, 2}}[video]


@pytest.mark.slow
def test_with_the_frame_wire_a_film_has_the_emulators_frames(tmp_path):
    def filmed(name):
        with failing(tmp_path / name, name, blame=False) as bench:
            bench.load(COUNTER, presses=[("P", 20, 24)])
            bench.wait_for_frame(60)
        return Film.of_run(tmp_path / name)

    exact, read = filmed("emulator-48k"), filmed("virtual-48k")
    assert keys_of(read) == keys_of(exact) == [("P", 20, 24)]
    truth, seen = pictures_of(exact), pictures_of(read)
    count = np.s_[24, 280:288]  # The byte of pixels in which it counts frames.
    late = [
        [by for by in range(-3, 4) if np.array_equal(truth[at][count], seen[at + by][count])]
        for at in range(15, 45)
    ]
    assert all(each in ([0], [1]) for each in late), late


SUITE = """
format: 2
cases:
  - {name: passes, program: counter.asm, settle_s: 0, steps: [wait_for: COUNTER]}
  - name: fails
    program: counter.asm
    settle_s: 0
    steps: [hold: {keys: P, steps: [wait_for: {text: NEVER, timeout_s: 0.2}]}]
"""


@pytest.mark.slow
def test_films_come_back_from_a_worker(tmp_path):
    (tmp_path / "counter.asm").write_text(COUNTER.read_text())
    (tmp_path / "suite.yaml").write_text(SUITE)
    options = "--bench", "emulator@popen", "--film", "--out", "out"
    assert command("regress", "suite.yaml", *options, cwd=tmp_path).returncode == 1
    assert Film.of_run(tmp_path / "out/001-passes").steps[-1].number == 1
    film = Film.of_run(tmp_path / "out/002-fails")
    assert [(step.label, step.answer) for step in film.steps[1:]] == [
        ("hold P", "met"),
        ("wait_for NEVER", "not-met"),
    ]
    assert film.chunks[0].data in (tmp_path / "out/002-fails/report.html").read_text()


@pytest.mark.slow
def test_rig_load_keeps_one_if_it_is_asked(tmp_path):
    options = "--bench", "emulator", "--keys", "3", "--wait", "0", "--film", "--out", "out"
    assert command("load", BORDERS, *options, cwd=tmp_path).returncode == 0
    assert borders_of(Film.of_run(tmp_path / "out"))[-1][1] == 3
