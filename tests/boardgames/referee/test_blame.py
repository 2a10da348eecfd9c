"""The program's faults and the bench's are never taken for each other."""

from dataclasses import replace

import pytest

from rig.boardgames.play import play
from rig.boardgames.referee.state_machine import press
from rig.boardgames.report.terminal import Audience
from rig.boardgames.request import PlayRequest
from rig.drivers.keyboard import Stroke
from rig.errors import BenchFault
from rig.spectrum.keys import Key
from tests.soak.trials import catch
from tests.support.benches import virtual_bench
from tests.support.builds import inkwar
from tests.support.mutants import Edit, mutant
from tests.support.no_signal import Unplugged
from tests.support.playing import FAST, gist, played


class Breakable:
    """Stands between the host and a keyboard or a camera."""

    def __init__(self, inner=None):
        self.inner, self.fault, self._last = inner, None, None

    def __getattr__(self, name):
        return getattr(self.inner, name)

    def press(self, strokes, _on_edge_of=None):
        if self.fault == "dead key":
            strokes = [Stroke((Key.Z,)) if Key.SPACE in s.chord else s for s in strokes]
        return self.inner.press(strokes)

    def frame(self, after_s):
        if self.fault == "unplugged":
            raise BenchFault("The video has stopped.")
        frame = self.inner.frame(after_s)
        if self.fault != "frozen":
            self._last = frame.image
        return replace(frame, image=self._last)


class AtPly(Audience):
    def __init__(self, ply, act):
        self._ply, self._act = ply, act

    def game_moved_on(self, judge):
        if len(judge.moves) >= self._ply:
            self._act()


def dropping_out(out_s, seconds):
    """Rewires a bench to lose its video for a while, from the first time that is put in `out_s`."""

    def rewire(wires):
        def is_out():
            return bool(out_s) and wires.clock.now_s() < out_s[0] + seconds

        return replace(wires, open_camera=lambda: Unplugged(wires.open_camera(), "black", is_out))

    return rewire


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["frozen", "unplugged"])
def test_video_that_fails_in_mid_game_is_the_benchs_fault(tmp_path, fault):
    camera = Breakable()

    def rewire(wires):
        camera.inner = wires.open_camera()
        return replace(wires, open_camera=lambda: camera)

    with virtual_bench(rewire=rewire) as rigged:
        breaking = AtPly(4, lambda: setattr(camera, "fault", fault))
        result = play(rigged.bench, PlayRequest(defines=FAST), tmp_path, breaking)
    assert (result.verdict, result.exit_status, gist(result)) == ("error", 3, [])
    assert len(result.games[0].moves) >= 4
    assert (tmp_path / "last-frame.png").exists()


@pytest.mark.slow
def test_a_key_that_dies_in_mid_game_is_the_benchs_fault(tmp_path):
    with virtual_bench() as rigged:
        keyboard = rigged.bench.keyboard
        broken = Breakable(type("Real", (), {"press": staticmethod(keyboard.press)}))
        keyboard.press = broken.press
        breaking = AtPly(4, lambda: setattr(broken, "fault", "dead key"))
        result = play(rigged.bench, PlayRequest(defines=FAST), tmp_path, breaking)
    assert (result.exit_status, gist(result)) == (3, [])
    assert "SPACE" in result.error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("dead-claim-key", ("input", "error", 1)),
        ("thinks-for-ever", ("hang", "error", 8)),
        ("crashes-to-basic", ("hang", "error", 6)),
    ],
)
def test_on_a_healthy_bench_the_same_signs_are_the_programs_fault(tmp_path, shared, name, finding):
    assert gist(played(tmp_path, mutant(name).build(), bench=shared)) == [finding]


@pytest.mark.slow
def test_a_program_that_blacks_out_the_screen_and_hangs_is_not_taken_for_lost_video(
    tmp_path, shared
):
    blackout = "xor a|call set_border|xor a|call clear_screen|jr $"
    edit = Edit("play.asm", "call choose_cell", blackout)
    program = replace(mutant("thinks-for-ever"), edit=edit).build()
    assert gist(played(tmp_path, program, bench=shared)) == [("hang", "error", 2)]


@pytest.mark.slow
def test_a_crash_that_darkens_the_picture_each_time_is_not_taken_for_a_dropout(tmp_path, shared):
    darkness = "xor a|call set_border|xor a|call clear_screen|ld b,25|call wait_frames|jp 0"
    edit = Edit("play.asm", "call choose_cell", darkness)
    program = replace(mutant("thinks-for-ever"), edit=edit).build()
    assert gist(played(tmp_path, program, bench=shared)) == [("hang", "error", 2)]


@pytest.mark.slow
def test_a_dropout_that_outlasts_the_games_deadline_is_the_benchs_fault(tmp_path):
    out_s = []
    with virtual_bench(rewire=dropping_out(out_s, 6.5)) as rigged:
        pulling = AtPly(3, lambda: out_s.append(rigged.bench.clock.now_s()))
        result = play(rigged.bench, PlayRequest(careful=True), tmp_path, pulling)
    assert (result.exit_status, gist(result)) == (3, [])
    assert "The video showed nothing for" in result.error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("probe", "seconds", "status"),
    [
        ("edges", 3, 0),
        ("edges", 7.5, 3),
        ("repeat", 3, 0),
        ("refusals", 3, 0),
        ("menu", 3, 0),
        ("menu", 7.5, 3),
    ],
)
def test_a_dropout_that_begins_with_a_probes_key_is_no_finding(
    tmp_path, monkeypatch, probe, seconds, status
):
    out_s = []

    def pulling(*arguments, **options):
        out_s.append(rigged.bench.clock.now_s())
        return press(*arguments, **options)

    monkeypatch.setattr("rig.boardgames.referee.probes.press", pulling)
    request = PlayRequest(defines=FAST, probes=(probe,), moves=("a1", "h8"), player="stop")
    if probe == "menu":
        request = PlayRequest("hexareversi", probes=(probe,), player="stop")
    with virtual_bench(rewire=dropping_out(out_s, seconds)) as rigged:
        result = play(rigged.bench, request, tmp_path)
    assert out_s
    assert (result.exit_status, gist(result)) == (status, [])


@pytest.mark.slow
def test_after_a_hang_the_next_game_gets_a_fresh_load(tmp_path, emulator):
    result = played(tmp_path, mutant("thinks-for-ever").build(**FAST), bench=emulator, games=2)
    assert gist(result) == [("hang", "error", 8)] * 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cursor-wraps", "person-steals", "loser-wins"])
def test_the_shipped_suite_catches_what_plain_play_would_not(tmp_path, emulator, name):
    _, result = catch(emulator, mutant(name), tmp_path)
    assert result.failures()[0][1].kind == mutant(name).kind


@pytest.mark.slow
@pytest.mark.parametrize("video", ["hdmi", "composite"])
def test_everyday_faults_give_no_finding(tmp_path, video):
    faults = "keys=0.02,serial=0.0001,frames=0.05"
    result = played(tmp_path, video=video, faults=faults, player="random")
    assert (result.verdict, gist(result), len(result.games[0].moves)) == ("pass", [], 64)


@pytest.mark.slow
def test_a_whole_game_passes_through_a_camera(tmp_path):
    result = played(tmp_path, video="camera", defines=FAST)
    assert (result.verdict, gist(result), len(result.games[0].moves)) == ("pass", [], 64)


class Speckled:
    """Video that misread one cell in most frames, and a keyboard that loses one SPACE."""

    def __init__(self, bench, place, paper):
        self._bench, self._place, self._paper = bench, place, paper
        self._frames, self.lost = 0, False

    def __getattr__(self, name):
        return getattr(self._bench.video, name, None) or getattr(self._bench.keyboard, name)

    def look(self, after_s=None):
        sighting, (row, column) = self._bench.video.look(after_s), self._place
        self._frames += 1
        if self._frames % 7 == 0 or not self.lost:
            return sighting
        papers = list(sighting.screen.paper)
        papers[row] = papers[row][:column] + self._paper + papers[row][column + 1 :]
        return replace(sighting, screen=replace(sighting.screen, paper=tuple(papers)))

    def press(self, strokes, _on_edge_of=None):
        if strokes[0].chord == (Key.SPACE,) and not self.lost:
            strokes, self.lost = [replace(strokes[0], chord=(Key.Z,))], True
        return self._bench.keyboard.press(strokes)


@pytest.mark.slow
@pytest.mark.parametrize("place", [(8, 13), (8, 14), (12, 16)], ids=["claimed", "next", "another"])
@pytest.mark.parametrize("paper", "312", ids=["magenta", "blue", "red"])
def test_noise_is_not_taken_for_the_move_of_a_key_that_was_lost(tmp_path, shared, place, paper):
    speckled = Speckled(shared, place, paper)
    bench = replace(shared, video=speckled, keyboard=speckled)
    result = played(tmp_path, bench=bench, moves=("b1",), player="stop")
    assert speckled.lost
    assert (gist(result), result.games[0].moves) == ([], ("b1", "a1"))


def test_keys_that_are_often_lost_or_doubled_never_claim_another_cell(tmp_path):
    moves = tuple(f"{column}{row}" for row in "1836" for column in "ahcf")
    script = {"difficulty": "two-player", "moves": moves, "player": "stop", "defines": FAST}
    result = played(tmp_path, faults="keys=0.15", **script)
    assert (result.verdict, result.games[0].moves) == ("pass", moves)


@pytest.mark.slow
def test_on_a_bench_that_loses_many_keys_no_input_finding_stands(tmp_path):
    result = played(tmp_path, mutant("dead-claim-key").build(), faults="keys=0.3")
    assert (result.exit_status, gist(result)) == (3, [])
    assert "doubled of 600 key presses" in result.error


@pytest.mark.slow
def test_on_one_that_loses_a_few_it_stands_when_it_comes_again(tmp_path):
    result = played(tmp_path, mutant("dead-claim-key").build(), faults="keys=0.02")
    assert gist(result) == [("input", "error", 1)]
    assert "went wrong in the same way" in (tmp_path / "run" / "events.jsonl").read_text()
    assert {"last-frame.png", "calibration.json"} <= {p.name for p in (tmp_path / "run").iterdir()}


@pytest.mark.slow
@pytest.mark.parametrize("code", ["c30000", "c9"], ids=["resets", "returns"])
def test_a_program_that_crashes_to_basic_at_once_has_failed(tmp_path, shared, code):
    result = played(tmp_path, inkwar().patched({"start": bytes.fromhex(code)}), bench=shared)
    assert (result.exit_status, gist(result)) == (1, [("hang", "error", 1)])
    assert "crashed to BASIC" in result.gist()
