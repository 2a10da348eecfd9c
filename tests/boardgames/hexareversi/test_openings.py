"""The course's opening and the ring: as the judge reads them, and in refereed games."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from rig.bench.choice import BenchChoice
from rig.boardgames.hexareversi.rules import COURSE
from rig.boardgames.hexareversi.view import HexaView
from rig.boardgames.judge import Event, Judge, Observation
from rig.boardgames.play import play
from rig.boardgames.replay import replay
from rig.boardgames.request import PlayRequest, prepare
from rig.boardgames.rules import PASS
from rig.boardgames.shrink import find_target, shrink
from rig.boardgames.tournament import TournamentRequest, tournament
from rig.errors import UsageError
from tests.boardgames.hexareversi.console import Console
from tests.boardgames.hexareversi.playing import RULES, opening
from tests.boardgames.hexareversi.thinking import Thinker
from tests.support.builds import save
from tests.support.mutants import mutant

RELEASED = Path(__file__).parents[2] / "stored" / "builds" / "hexareversi-0.1.sna"
RING = RULES.to_text(RULES.start)
PEOPLE = (None, None)


@cache
def thinker():
    return Thinker()


def start_of_seed(seed):
    thinker().sow(seed)
    return thinker().toss()


def seed_where(condition):
    return next(seed for seed in range(10_000) if condition(start_of_seed(seed)))


def judged(position, spoil=lambda screen: screen):
    """The judge of a tossed opening, after it has seen the game show a position."""
    screen = spoil(Console(position).start(PEOPLE).screen)
    judge = Judge.at_start(HexaView().with_opening(COURSE, 0), PEOPLE)
    return judge.record(Observation(Event.STILL, 0, screen))


def test_the_opening_is_read_from_the_screen():
    judge = judged(opening("XXYYXYXYYX"))
    assert (judge.start, judge.position, judge.findings) == (opening("XXYYXYXYYX"),) * 2 + ((),)


@pytest.mark.parametrize(
    ("position", "words"),
    [
        (RULES.start, "it has no stone on d3, e5, d6, g6."),
        (replace(start := opening("XY" * 5), cells="1" + start.cells[1:]), "it has a stone on a1."),
    ],
)
def test_an_opening_with_other_stones_is_a_finding_and_play_goes_on_from_it(position, words):
    judge = judged(position)
    [finding] = judge.findings
    assert (finding.kind, finding.ply, judge.start) == ("illegal-move", 0, position)
    assert finding.message.endswith(words)


def test_a_stone_that_cannot_be_read_is_not_guessed():
    def spoil(screen):
        return replace(screen, paper=(*screen.paper[:6], *["?" * 32] * 2, *screen.paper[8:]))

    judge = judged(opening("XY" * 5), spoil)
    assert (judge.start, [(f.kind, f.cells) for f in judge.findings]) == (
        None,
        [("display", ("d3",))],
    )


@pytest.mark.slow
def test_each_game_has_the_opening_of_its_seed_from_any_load(emulator, tmp_path):
    request = PlayRequest("hexareversi", player="stop", games=2, seed=19_999)
    result = play(emulator, request, tmp_path)
    starts = [RULES.to_text(start_of_seed(seed)) for seed in (9999, 0)]
    assert (result.verdict, [game.start for game in result.games]) == ("pass", starts)
    assert replay(tmp_path) == result


@pytest.mark.slow
@pytest.mark.parametrize("owner", "XY")
def test_an_opening_in_which_nobody_can_move_ends_at_once(emulator, tmp_path, owner):
    seed = seed_where(lambda start: start == opening(owner * 10))
    request = TournamentRequest(rounds=1, delay_ms=100, seed=seed)
    for result in (
        play(emulator, PlayRequest("hexareversi", seed=seed), tmp_path / "play"),
        tournament(emulator, request, tmp_path / "tournament"),
    ):
        [game] = result.games
        assert (result.verdict, game.moves, game.winner) == (
            "pass",
            (PASS, PASS),
            "XY".index(owner),
        )


def test_x_may_have_to_pass_first(emulator, tmp_path):
    seed = seed_where(lambda start: RULES.legal(start) == [PASS] and 0 not in start.score)
    [game] = play(emulator, PlayRequest("hexareversi", seed=seed), tmp_path).games
    assert (game.moves[0], game.finished, game.findings) == (PASS, True, ())
    assert game.moves[1] != PASS


def test_moves_start_from_the_ring(emulator, tmp_path):
    [game] = play(
        emulator, PlayRequest("hexareversi", moves=("d3",), player="stop"), tmp_path
    ).games
    assert (game.start, game.moves) == (RING, ("d3", "d6"))


def test_the_first_releases_build_is_refused_and_not_blamed(emulator, tmp_path):
    for result in (
        play(emulator, PlayRequest("hexareversi", snapshot=RELEASED), tmp_path / "play"),
        tournament(emulator, TournamentRequest(snapshot=RELEASED), tmp_path / "tournament"),
    ):
        assert (result.exit_status, result.games) == (2, ())
        assert "Build it again" in result.error


@pytest.mark.slow
def test_a_finding_is_shrunk_from_the_opening_of_its_own_game(emulator, tmp_path):
    build = save(mutant("hexa-greedy-turns-fewest").build(), tmp_path / "a.sna")
    # Nobody can move in the first game, so the finding is in the second.
    seed = seed_where(lambda start: 0 in start.score)
    result = play(
        emulator, PlayRequest("hexareversi", "greedy", build, games=2, seed=seed), tmp_path / "run"
    )
    assert result.failures()[0][0] == 2
    shrunk = shrink(find_target(tmp_path / "run", BenchChoice("emulator")), 2, lambda *_: None)
    assert (shrunk.request.opening, shrunk.request.seed) == ("course", seed + 1)
    again = play(emulator, shrunk.request, tmp_path / "again")
    assert (again.verdict, again.games[0].start) == ("fail", result.games[1].start)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"opening": "course", "position": RING}, "Give only one"),
        ({"opening": "course", "moves": ("d3",)}, "d3, which is taken before the game begins"),
        ({"opening": "corse"}, "Did you mean course"),
    ],
)
def test_a_bad_request_is_refused(options, words):
    with pytest.raises(UsageError, match=words):
        prepare(PlayRequest("hexareversi", **options))
