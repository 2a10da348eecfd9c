"""`bench.listen`, its evidence, and whose fault a silence is."""

import io
import wave

import pytest

import rig
from rig import BenchFault, ProgramFault, UsageError
from rig.virtual.machine.ay import Ay
from tests.testing.test_blame import lose_presses

pytestmark = pytest.mark.usefixtures("calibrated")
PLAYER = "10 PAUSE 0: BEEP .2,9: BEEP .1,21: GO TO 10"
DEAD = {"like": "virtual-divmmc", "pitfalls": ["dead-audio-lead"]}


@pytest.fixture
def player(tmp_path):
    (tmp_path / "player.bas").write_text(PLAYER)
    return tmp_path / "player.bas"


@pytest.mark.slow
def test_a_keys_tune_is_heard_whole_and_goes_into_the_report(player, tmp_path):
    with rig.open_bench(
        "virtual-divmmc", video="clean", out=tmp_path / "run", blame=False
    ) as bench:
        bench.load(player)
        assert bench.listen(0.5).silent
        sound = bench.listen(1, press="SPACE")
    assert [note.hz for note in sound.notes] == pytest.approx([440, 880], rel=0.01)
    assert [note.seconds for note in sound.notes] == pytest.approx([0.2, 0.1], abs=0.02)
    page = (tmp_path / "run/report.html").read_text()
    assert page.count('<audio controls src="data:audio/wav;base64,UklGR') == 2
    assert page.count("<figcaption>Spectrogram") == 2
    with wave.open(io.BytesIO((tmp_path / "run/sounds/002.wav").read_bytes())) as wav:
        assert wav.getnframes() == wav.getframerate()


@pytest.mark.slow
@pytest.mark.parametrize("notes", [[], [262, 330, 392]])
def test_a_chord_is_neither_no_notes_nor_a_tune_of_its_notes(opened, tmp_path, notes):
    (tmp_path / "chord.bas").write_text('10 PLAY "9c","9e","9g": GO TO 10')
    bench, _, _ = opened(name="virtual-next")
    bench.load(tmp_path / "chord.bas")
    with pytest.raises(ProgramFault, match="notes that sound together: 26"):
        bench.listen(0.5, notes=notes)


@pytest.mark.slow
def test_a_true_silence_stands_as_a_pass_or_a_failure(opened, player):
    bench, session, _ = opened()
    bench.load(player)
    assert bench.listen(0.2).silent
    session.assign_blame()
    bench.load(player)
    bench.listen(0.2)
    session.assign_blame(failure := AssertionError("no tune"))
    assert "the tone came at" in failure.__notes__[0]


@pytest.mark.slow
@pytest.mark.parametrize("passes", [True, False])
def test_a_dead_lead_is_a_bench_fault_either_way(opened, player, passes):
    bench, session, _ = opened(virtual=DEAD)
    bench.load(player)
    assert bench.listen(1, press="SPACE").silent
    with pytest.raises(BenchFault, match=r"gave silence\. Check the audio lead"):
        session.assign_blame() if passes else session.assign_blame(AssertionError("no tune"))


@pytest.mark.slow
def test_a_silence_that_a_lost_key_caused_is_a_bench_fault(opened, player):
    bench, session, _ = opened()
    lose_presses(session, every=100, and_these=[1])
    bench.load(player)
    assert bench.listen(1, press="SPACE").silent
    with pytest.raises(BenchFault, match="did not go wrong in the same way"):
        session.assign_blame(AssertionError("no tune"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda samples: samples * 8, "while the Spectrum is silent"),
        (lambda samples: samples / 30, "Turn the gain up"),
        (lambda samples: samples, r"ms late, and audio\.delay_ms allows 40"),
    ],
    ids=["noisy", "faint", "late"],
)
def test_a_poor_input_fails_the_check(opened, monkeypatch, change, cause):
    _, session, _ = opened(audio={"delay_ms": 40})
    source, audio = session.bench.audio._source, session.bench.audio
    samples = source.samples
    monkeypatch.setattr(source, "samples", lambda *stretch: change(samples(*stretch)))
    session.bench.video.show_card()
    with pytest.raises(BenchFault, match=cause):
        audio.check()


@pytest.mark.parametrize(
    ("like", "has_ay"),
    [
        ("virtual-next", True),
        *(pytest.param(like, True, marks=pytest.mark.slow) for like in ("virtual", "virtual-uno")),
        ("virtual-divmmc", False),
    ],
)
def test_the_check_hears_the_ay_of_a_machine_that_has_one(opened, like, has_ay):
    bench = opened(virtual={"like": like})[1].bench
    bench.video.show_card()
    # The second check begins by listening for silence.
    assert ["the AY at -1" in bench.audio.check() for _ in range(2)] == [has_ay] * 2


@pytest.mark.parametrize("channel", "ABC")
def test_an_ay_channel_that_does_not_reach_the_input_fails_the_check(opened, monkeypatch, channel):
    bench = opened(virtual={"like": "virtual-next"})[1].bench
    bench.video.show_card()
    write, volume = Ay.write, 8 + "ABC".index(channel)
    monkeypatch.setattr(
        Ay,
        "write",
        lambda ay, value, now_t: write(ay, 0 if ay.selected == volume else value, now_t),
    )
    with pytest.raises(BenchFault, match=rf"channel {channel} is not\."):
        bench.audio.check()


@pytest.mark.slow
def test_music_that_a_faint_ay_hides_is_a_bench_fault(opened, tmp_path):
    registers = {0: 200, 7: 62, 8: 8}
    notes = "".join(f"OUT 65533,{number}: OUT 49149,{n}: " for number, n in registers.items())
    (tmp_path / "tune.bas").write_text(f"10 {notes}PAUSE 0")
    for pitfalls in ([], ["faint-ay"]):
        bench, session, _ = opened(virtual={"like": "virtual-next", "pitfalls": pitfalls})
        bench.load(tmp_path / "tune.bas")
        bench.wait(1)
        assert bench.listen(0.3).silent == bool(pitfalls)
    with pytest.raises(BenchFault, match=r"The beeper is heard, but the AY's channel . is at -3"):
        session.assign_blame(AssertionError("no tune"))


def test_misuse_is_refused(opened):
    bench, _, _ = opened(virtual={"like": "virtual-48k", "audio": False})
    with pytest.raises(UsageError, match=r"cannot hear\. Give it an audio\.device"):
        bench.listen(1)
    for seconds in (0, 61):
        with pytest.raises(UsageError, match=r"from 0\.05 to 60"):
            bench.listen(seconds)
    for seconds in (float("nan"), "long"):
        with pytest.raises(UsageError, match="must be a number"):
            bench.listen(seconds)


@pytest.mark.slow
def test_a_second_run_in_one_folder_moves_all_of_the_first_aside(player, tmp_path):
    def files():
        return {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}

    out, kept = tmp_path / "run", []
    for _ in range(2):
        with rig.open_bench("virtual-next", video="clean", out=out, blame=False) as bench:
            bench.load(player)
            bench.listen(0.5, press="SPACE")
        kept.append(files())
    assert "sounds/001.wav" in kept[0]
    assert kept[1] == kept[0] | {f"earlier/{name}" for name in kept[0]}
