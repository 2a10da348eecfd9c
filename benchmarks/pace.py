"""How much bench time the referee adds to a game's own. `hdmi` video is 100 ms late."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

from benchmarks.figure import Figure
from rig.boardgames.judge import Judge
from rig.boardgames.play import play
from rig.boardgames.report.terminal import Audience
from rig.boardgames.request import PlayRequest
from rig.boardgames.result import GameResult, Result
from rig.programs.build import Build
from rig.wires.boundary import Clock
from tests.support.benches import virtual_bench
from tests.support.builds import inkwar, save
from tests.support.inkwar import MENU_KEYS, RULES, Player
from tests.support.published import published

GAMES = 3
FAST_GAMES = 5
REPLIES_IN_A_GAME = 32


class _Stopwatch(Audience):
    """From the start of the first game to the end of the last, with all that lies between."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._began_s = self.seconds = 0.0

    def game_began(self, number: int, judge: Judge) -> None:
        self._began_s = self._began_s or self._clock.now_s()

    def game_ended(self, number: int, game: GameResult) -> None:
        self.seconds = self._clock.now_s() - self._began_s


def _refereed(
    program: Build, games: int, video: str = "hdmi", host_ms: int = 8, careful: bool = False
) -> tuple[Result, float]:
    bench = virtual_bench(video=video, virtual={"host_ms": host_ms}, calibrated=False)
    with tempfile.TemporaryDirectory() as folder, bench as rigged:
        snapshot = save(program, Path(folder, "game.sna"))
        request = PlayRequest(snapshot=snapshot, player="nearest", games=games, careful=careful)
        stopwatch = _Stopwatch(rigged.bench.clock)
        result = play(rigged.bench, request, Path(folder, "run"), stopwatch)
    # A game that was begun again leaves a note, and its first try is not in its seconds.
    assert (result.verdict, result.notes) == ("pass", ()), result
    return result, stopwatch.seconds


def _key_towards(cursor: str, cell: str) -> str:
    (row, column), (to_row, to_column) = (divmod(RULES.index[c], 8) for c in (cursor, cell))
    if row != to_row:
        return "A" if row < to_row else "Q"
    return "SPACE" if column == to_column else "P" if column < to_column else "O"


def _frame_perfect_s(program: Build, moves: Sequence[str]) -> float:
    """Reads the game's memory, so each key is down before the game looks for it."""
    player = Player(program)
    player.wait(10)
    began_s = player.zx.now_s
    player.press(MENU_KEYS["hard"], gap=0)
    player.frames_to("take_turn")
    while (made := 64 - player.position.cells.count(".")) < 64:
        key = _key_towards(player.cursor, moves[made])
        # The game takes a second press of one direction only after it has found the key up.
        if made % 2 or key == chr(player.zx.peek(player.symbols["held_key"])):
            player.wait(1)
        else:
            player.press(key, gap=0)
    player.frames_until(lambda: "DRAW!" in player.text(20))
    assert all(player.position.cells[RULES.index[move]] == "2" for move in moves[1::2])
    return player.zx.now_s - began_s


def _against_perfect(video: str, host_ms: int, most: float) -> Figure:
    course_like = published(13, right_hard=True)
    games = _refereed(course_like, GAMES, video, host_ms)[0].games
    [careful] = _refereed(course_like, 1, video, host_ms, careful=True)[0].games
    ours_s = mean(game.seconds for game in games)
    perfect_s = mean(_frame_perfect_s(course_like, game.moves) for game in games)
    careful_ratio = careful.seconds / _frame_perfect_s(course_like, careful.moves)
    return Figure(
        f"A Hard game at the course's timings, `--player nearest`, `{video}`, "
        f"`host_ms: {host_ms}`, mean of {GAMES}",
        f"{ours_s:.1f} bench s: {ours_s / perfect_s:.3f}x",
        f"the same moves, frame-perfect: {perfect_s:.1f} s; `--careful`: {careful_ratio:.2f}x",
        f"at most {most}x",
        ours_s <= most * perfect_s,
    )


def _moves_in_an_hour(careful: bool) -> float:
    _, seconds = _refereed(inkwar(FAST=1), FAST_GAMES, careful=careful)
    return FAST_GAMES * REPLIES_IN_A_GAME * 3600 / seconds


def measure() -> Iterator[Figure]:
    yield _against_perfect("hdmi", 8, most=1.12)
    yield _against_perfect("composite", 8, most=1.2)
    yield _against_perfect("hdmi", 40, most=1.2)
    moves = _moves_in_an_hour(careful=False)
    yield Figure(
        f"Computer moves verified in a bench-hour, `-D FAST`, {FAST_GAMES} games from one load",
        f"{moves:,.0f}",
        f"`--careful`: {_moves_in_an_hour(careful=True):,.0f}",
        "at least 18,000",
        moves >= 18_000,
    )
