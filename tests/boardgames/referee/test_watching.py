"""Watching, with the video spoilt in ways that must never become findings."""

from dataclasses import replace

import pytest

from rig.boardgames.hexareversi import layout
from rig.boardgames.hexareversi.game import HexaReversi
from rig.boardgames.hexareversi.menu import MenuSettings, Tournament
from rig.boardgames.hexareversi.rules import COURSE
from rig.boardgames.hexareversi.view import HexaView
from rig.boardgames.judge import Event, Judge
from rig.boardgames.referee.loop import Listener
from rig.boardgames.referee.refereeing import choose_view, watch_game
from rig.boardgames.view import Phase
from rig.errors import BenchFault
from rig.screen.screen import UNKNOWN_SHAPE
from tests.boardgames.hexareversi.playing import played
from tests.support.benches import virtual_bench
from tests.support.builds import hexareversi
from tests.support.mutants import mutant

SEATS = ("t77", "greedy")
HOLD_MS = 100
VIEW = HexaView(MenuSettings(tournament=Tournament(1, HOLD_MS)))
TOSSING = VIEW.with_opening(COURSE, 1)
POSITIONS, MOVES = (part[-count:] for part, count in zip(played(SEATS), (11, 10), strict=True))


class Spoilt(Listener):
    """Stands between the referee and a bench's video. `spoil` may change each frame in play."""

    def __init__(self, bench, spoil):
        self.bench, self.spoil, self.check = bench, spoil, bench.video.check
        self.frames = self.plies = self.unseen = 0

    def look(self, after_s=None):
        sighting = self.bench.video.look(after_s)
        if VIEW.read(sighting.screen).phase is not Phase.PLAY:
            return sighting
        self.frames += 1
        return self.spoil(self, sighting) or sighting

    def judged(self, observation, judge, sighting):
        self.plies = len(judge.moves)
        self.unseen += observation.event is Event.MOVE and sighting is None


@pytest.fixture(scope="module")
def watch():
    with virtual_bench(video="clean") as rigged:

        def watch(spoil, program=None, view=VIEW):
            preset = {} if view.tossed_cells else HexaReversi().preset(POSITIONS[0])
            snapshot = (program or hexareversi()).patched(preset).snapshot
            rigged.far.machine.restore(snapshot)
            judge = Judge.at_start(choose_view(rigged.bench, [view], snapshot), SEATS, POSITIONS[0])
            video = Spoilt(rigged.bench, spoil)
            outcome = watch_game(
                replace(rigged.bench, video=video),
                judge,
                video,
                HOLD_MS,
                lambda *_: (),
                lambda *_: rigged.bench.video.check(),
            )
            return outcome.judge, video.unseen

        yield watch


def pause(seconds, after_plies):
    done = []

    def spoil(video, _sighting):
        if video.plies == after_plies and not done:
            done.append(video.bench.clock.sleep(seconds))

    return spoil


def overwritten(sighting, layer, row, column, text):
    lines = list(getattr(sighting.screen, layer))
    lines[row] = lines[row][:column] + text + lines[row][column + len(text) :]
    return replace(sighting, screen=replace(sighting.screen, **{layer: tuple(lines)}))


@pytest.mark.slow
@pytest.mark.parametrize("after_plies", [0, 2])
def test_plies_that_a_pause_in_the_video_hid_are_worked_out(watch, after_plies):
    judge, unseen = watch(pause(1.6, after_plies))
    assert (list(judge.moves), judge.findings) == (MOVES, ())
    assert unseen >= 2


@pytest.mark.slow
def test_a_pause_too_long_to_bridge_is_the_fault_of_the_bench(watch):
    with pytest.raises(BenchFault, match="The video stopped for 40"):
        watch(pause(4, after_plies=1))


def test_a_cell_misread_now_and_then_is_not_accepted(watch):
    row, column = layout.TILES[VIEW.rules.cells[POSITIONS[-1].cells.index(".")]]

    def spoil(video, sighting):
        return None if video.frames % 2 else overwritten(sighting, "paper", row, column, "2")

    judge, _ = watch(spoil)
    assert (list(judge.moves), judge.findings) == (MOVES, ())


@pytest.mark.slow
def test_a_hold_whose_frames_are_each_spoilt_differently_is_no_finding(watch):
    def spoil(video, sighting):
        score = layout.STONES[video.frames % 2]
        return overwritten(sighting, "text", score.row, score.column, UNKNOWN_SHAPE)

    judge, _ = watch(spoil)
    assert (list(judge.moves), judge.findings) == (MOVES, ())


def test_an_opening_that_the_video_missed_is_the_fault_of_the_bench(watch):
    with pytest.raises(BenchFault, match="The video"):
        watch(pause(1.6, after_plies=0), view=TOSSING)


@pytest.mark.slow
def test_an_opening_is_taken_from_spoilt_frames_that_agree_on_it(watch):
    def spoil(video, sighting):
        score = layout.STONES[video.frames % 2]
        spoilt = overwritten(sighting, "text", score.row, score.column, UNKNOWN_SHAPE)
        return None if video.plies else spoilt

    judge, _ = watch(spoil, view=TOSSING)
    assert (list(judge.moves), judge.findings) == (played(SEATS, start=judge.start)[1], ())


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["hexa-bar-always-red", "hexa-turns-one-stone-of-a-run", "hexa-stuck-without-a-move"]
)
def test_a_fault_is_found_though_the_game_does_not_wait(watch, name):
    judge, _ = watch(lambda *_: None, mutant(name).build())
    assert judge.findings[0].kind == mutant(name).kind
