"""`expect_sound`: updating its file, its evidence, and whose fault a mismatch is."""

import json
import subprocess
import sys

import pytest

import rig
from rig import BenchFault, ProgramFault, UsageError
from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench
from rig.hearing.wav import read_wav, wav_file
from rig.testing.golden_updates import GoldenUpdates
from rig.workbench import Workbench
from tests.hearing.test_comparing import silence, tune
from tests.support.command import rig as command
from tests.testing.conftest import judged, session_on

CHORDS = '10 PLAY "T120 O5 5cdefgabC","T120 O5 5efgabCDE","T120 O4 5gabCDEFG": GO TO 10'
DRONE = """10 FOR r=0 TO 10: READ v: OUT 65533,r: OUT 49149,v: NEXT r: PAUSE 0
20 DATA 212,0,168,0,27,1,0,56,15,15,15"""
ENVELOPE_BASS = """10 FOR r=0 TO 13: READ v: OUT 65533,r: OUT 49149,v: NEXT r: OUT 65533,2
20 FOR n=90 TO 160 STEP 10: OUT 49149,n: PAUSE 12: NEXT n: GO TO 20
30 DATA 0,3,90,0,0,0,0,60,16,13,0,24,0,10"""
"""Its first tone has the envelope's period, so it lets through either the peaks or the troughs."""
RISING = (
    '10 FOR n=0 TO 60: BEEP .3,n/2: IF INKEY$="" THEN NEXT n\n20 BEEP .1,40: BEEP .1,35: GO TO 20'
)


@pytest.fixture(autouse=True)
def _programs(tmp_path, calibrated):
    for name, listing in {"chords": CHORDS, "drone": DRONE, "rising": RISING}.items():
        (tmp_path / f"{name}.bas").write_text(listing)


def update(test, name="emulator"):
    """Run a test as `--rig-update` does, and return the names of the files that it wrote."""
    with acquire_bench(BenchChoice(name)) as bench:
        session = session_on(bench, updates=GoldenUpdates())
        with judged(session):
            test(Workbench(session))
    return session.goldens_written


def chords(bench):
    bench.load("chords.bas")
    bench.expect_sound("chords.wav", 2)


def test_a_file_that_cannot_serve_is_bad_usage(tmp_path):
    (tmp_path / "silent.wav").write_bytes(wav_file(silence(2)))
    (tmp_path / "short.wav").write_bytes(wav_file(tune(0, 0.5)))
    mistakes = {
        "silent.wav": "is silent",
        "short.wav": "lasts 0.50 s",
        "none.wav": "--rig-update",
        "tune.mp3": "is a .wav",
    }
    with rig.open_bench("emulator") as bench:
        for name, words in mistakes.items():
            with pytest.raises(UsageError, match=words):
                bench.expect_sound(name, 1)
        with pytest.raises(UsageError, match=r"0\.5"):
            bench.expect_sound("short.wav", 0.1)


@pytest.mark.slow
def test_scipy_is_not_imported_until_a_sound_is_compared():
    code = "import sys, rig.workbench; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_a_tune_passes_later_and_a_stuck_chord_is_shown_beside_it(tmp_path):
    assert update(chords) == ("chords.wav",)
    assert update(chords) == ()
    with rig.open_bench("emulator") as bench:
        bench.load("chords.bas")
        bench.wait(6.3)
        assert bench.expect_sound("chords.wav", 2).has_chords
    with pytest.raises(ProgramFault, match="stuck on one note or chord"):  # noqa: PT012, SIM117
        with rig.open_bench("emulator", out=tmp_path / "run") as bench:
            bench.load("drone.bas")
            bench.wait(0.5)
            bench.expect_sound("chords.wav", 2)
    events = map(json.loads, (tmp_path / "run/events.jsonl").read_text().splitlines())
    [failure] = [event for event in events if event["kind"] == "failure"]
    assert list(failure["pictures"]) == list(failure["sounds"]) == ["Heard", "Expected"]
    page = (tmp_path / "run/report.html").read_text()
    for caption, name in failure["sounds"].items():
        assert read_wav(tmp_path / "run" / name).seconds == pytest.approx(2, abs=0.01)
        assert f'{caption}</figcaption><audio controls src="data:audio/wav' in page


@pytest.mark.slow
def test_a_bass_that_the_ays_phase_silences_is_not_the_programs_fault(tmp_path):
    def play(phase):
        config = {"benches": {"b": {"emulator": {"ay_phase": phase}}}}
        (tmp_path / "c.yaml").write_text(json.dumps(config))
        with rig.open_bench("b", config="c.yaml") as bench:
            chords(bench)

    (tmp_path / "chords.bas").write_text(ENVELOPE_BASS)
    update(chords)
    with pytest.raises(BenchFault, match="depends on the phases"):
        play(2)
    without_melody = ENVELOPE_BASS.replace("16,13,0", "16,0,0")
    (tmp_path / "chords.bas").write_text(without_melody)
    with pytest.raises(ProgramFault, match="is not chords"):
        play(0)


@pytest.mark.slow
def test_one_update_serves_though_each_draft_delays_the_next():
    def test(bench):
        bench.load("rising.bas")
        for name in "abc":
            bench.expect_sound(f"{name}.wav", 1)

    assert update(test) == ("a.wav", "b.wav", "c.wav")
    assert update(test) == ()


@pytest.mark.slow
def test_the_tune_before_a_key_does_not_pass_for_the_one_after_it():
    def test(bench, keys="SPACE"):
        bench.load("rising.bas")
        bench.expect_sound("before.wav", 1)
        with bench.hold(keys):
            bench.wait(0.4)
        bench.expect_sound("after.wav", 1)

    with pytest.warns(UserWarning, match="made this test 5 s late"):
        update(test)
    with rig.open_bench("emulator") as bench:
        test(bench)
        with pytest.raises(ProgramFault, match=r"not after\.wav"):
            test(bench, "CAPS")


@pytest.mark.slow
def test_neither_silence_nor_two_sounds_are_written_to_a_file(tmp_path):
    def two(bench):
        chords(bench)
        bench.load("rising.bas")
        bench.expect_sound("chords.wav", 2)

    with pytest.raises(UsageError, match="two different sounds"):
        update(two)
    (tmp_path / "chords.bas").write_text("10 PAUSE 0")
    with pytest.raises(ProgramFault, match=r"silence for 2 s, so chords\.wav is not written"):
        update(chords)
    assert not (tmp_path / "chords.wav").exists()


@pytest.mark.slow
@pytest.mark.parametrize("pitfall", ["dead-audio-lead", "faint-ay"])
@pytest.mark.parametrize("updating", [False, True])
def test_a_dead_or_faint_lead_is_the_benchs_fault(opened, tmp_path, pitfall, updating):
    (tmp_path / "chords.bas").write_text(CHORDS.replace(" 5", " V9 5"))
    if not updating:
        update(chords)
    bench, session, _ = opened(
        virtual={"like": "virtual-next", "pitfalls": [pitfall]},
        updates=GoldenUpdates() if updating else None,
    )
    with pytest.raises(BenchFault, match=r"audio lead|gain up"), judged(session):
        chords(bench)
    assert (tmp_path / "chords.wav").exists() != updating


@pytest.mark.slow
def test_a_worker_writes_a_golden_sound_and_is_sent_it(tmp_path):
    steps = [{"expect_sound": {"file": "sounds/tune.wav", "seconds": 1}}]
    suite = {"format": 2, "cases": [{"name": "tune", "program": "chords.bas", "steps": steps}]}
    (tmp_path / "suite.yaml").write_text(json.dumps(suite))
    far = ("regress", "suite.yaml", "--bench", f"emulator@popen//chdir={tmp_path.parent}")
    assert command(*far, "--update", cwd=tmp_path).returncode == 0
    assert not read_wav(tmp_path / "sounds/tune.wav").silent
    assert command(*far, cwd=tmp_path).returncode == 0
