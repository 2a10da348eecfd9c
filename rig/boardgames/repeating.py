"""Plays a game's moves again from a new load, to see whether its findings come again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rig.bench.bench import Bench
from rig.bench.health import BenchUse
from rig.boardgames.judge import Finding, Judge, faults_the_picture
from rig.boardgames.referee.frame_evidence import HALF_DRAWN
from rig.boardgames.referee.loop import Listener
from rig.boardgames.referee.players import Turn
from rig.boardgames.referee.refereeing import BenchCheck, RefereedGame, choose_view, referee_game
from rig.boardgames.referee.stalls import Suspects
from rig.boardgames.request import Match
from rig.boardgames.rules import PASS, Move
from rig.boardgames.view import Kind, View
from rig.errors import BenchFault, UsageError
from rig.loading.footprint import Risk
from rig.testing.blame import Repeat, TryAgain, clear_bench, recurs
from rig.testing.lost_bytes import clear_loader

_REPEATS_AFTER_A_DROPOUT = 3


def view_of_title(bench: Bench, match: Match) -> View:
    """Choose the view that fits a program that has just been loaded, and offers the level."""
    view = choose_view(bench, match.views, match.program.snapshot)
    if not view.offers(match.seats):
        levels = [name for name, level in match.game.levels.items() if view.offers((None, level))]
        raise UsageError(
            f"This build's menu (profile {view.name}) has no level {match.level}. "
            f"It has {', '.join(levels) or 'no computer player'}."
        )
    return view


def own_moves(match: Match, moves: Sequence[Move], finding: Finding) -> tuple[Move, ...]:
    """The rig's own among a game's moves, and the one that a finding kept it from making."""
    # A move that never got made, for a key that failed or a game that hung, is in no list of moves.
    return _own_moves(match, moves) + (finding.expected[:1] if finding.ply > len(moves) else ())


def _own_moves(match: Match, moves: Sequence[Move]) -> tuple[Move, ...]:
    sides = range(match.start.turn, match.start.turn + len(moves))
    return tuple(move for side, move in zip(sides, moves, strict=True) if not match.seats[side % 2])


class PlayedGame(NamedTuple):
    match: Match
    judge: Judge


def load_and_play_again(bench: Bench, match: Match, earlier: Sequence[PlayedGame] = ()) -> View:
    """Load the game, and play the earlier ones again, so that it is as they left it."""
    bench.load(match.program.snapshot)
    view = view_of_title(bench, match)
    play_again(bench, view, earlier)
    return view


def play_again(bench: Bench, view: View, games: Sequence[PlayedGame]) -> None:
    """Play games again that were played to their end, or raise BenchFault."""
    for match, judge in games:
        script = _own_moves(match, judge.moves)
        _, again = _play(bench, view, match, script, lambda _: False, _no_check, plays_on=True)
        if not again.can_go_on:
            raise BenchFault(
                f"Game {match.number} went wrong when it was played again, though it had not at "
                "first. Check the bench's leads; `rig doctor` tests each."
            )


def play_moves(
    bench: Bench,
    match: Match,
    script: Sequence[Move],
    enough: Callable[[Judge], object],
    check_bench: BenchCheck,
) -> tuple[tuple[Move, ...], Judge]:
    """Load the game, and play a script until it ends or `enough` has been seen.

    Returns the moves that were played, and the judge.
    """
    played, game = _play(
        bench, load_and_play_again(bench, match), match, script, enough, check_bench
    )
    return played, game.judge


def clear_bench_of_game(
    bench: Bench, game: PlayedGame, earlier: Sequence[PlayedGame], suspects: Suspects
) -> str:
    """Show that the bench did not cause a game's findings, as `clear_bench` does.

    `earlier` are the games since the load, on which the findings may depend.
    """
    match, judge = game
    doubted = [f for f in judge.findings if faults_the_picture(f)] or list(judge.findings)
    wanted = {(finding.kind, finding.ply) for finding in doubted}
    # Any move will do to reach a key that did nothing, or the probes.
    script = [*own_moves(match, judge.moves, doubted[-1]), *judge.view.rules.cells]

    def shown(again: Judge) -> set[tuple[Kind, int]]:
        return wanted & {(finding.kind, finding.ply) for finding in again.findings}

    def enough(again: Judge) -> bool:
        return shown(again) == wanted or len(again.moves) > doubted[-1].ply

    def try_after(games: Sequence[PlayedGame]) -> Repeat:
        view = load_and_play_again(bench, match, games)
        again = _play(bench, view, match, script, enough, _no_check)[1].judge
        if shown(again) == wanted:
            return Repeat.SAME
        others = [
            f for f in again.findings if faults_the_picture(f) and (f.kind, f.ply) not in wanted
        ]
        return Repeat.INCONCLUSIVE if others else Repeat.NOT_AGAIN

    def try_again() -> Repeat:
        alone = try_after(())
        return try_after(earlier) if earlier and alone is Repeat.NOT_AGAIN else alone

    refuse_passing_faults(judge, suspects, try_again)
    # The referee confirms each key from the picture, so only those at the finding can mislead it.
    return clear_bench(bench, BenchUse(dict.fromkeys(suspects.keys, 1)), try_again)


def refuse_passing_faults(judge: Judge, suspects: Suspects, try_again: TryAgain) -> None:
    """Raise BenchFault if the video may have gone dark or frozen for a while, and then mended.

    No later check could find that. But it does not happen again and again at the same ply.
    """
    if suspects.dropout and not recurs(try_again, _REPEATS_AFTER_A_DROPOUT):
        suspects.refuse_dropout()
    if HALF_DRAWN in judge.reported and not recurs(try_again, 1):
        raise BenchFault(
            "The video stood still on a half-drawn screen, which the same moves do not give "
            "again. Check the grabber and its cable."
        )


def clear_loader_of_game(
    bench: Bench, risk: Risk, game: PlayedGame, earlier: Sequence[PlayedGame], finding: Finding
) -> str:
    """Show that the bytes which the load lost did not cause a finding, as `clear_loader` does."""
    match, judge = game
    script = own_moves(match, judge.moves, finding)

    def has_it(again: Judge) -> bool:
        return any(is_same_fault(finding, each) for each in again.findings)

    def try_elsewhere() -> Repeat:
        other = bench.losing_other_bytes()
        view = load_and_play_again(other, match, earlier)
        _, again = _play(other, view, match, script, has_it, _no_check, plays_on=True)
        return Repeat.SAME if has_it(again.judge) else Repeat.NOT_AGAIN

    return clear_loader(risk, try_elsewhere)


def is_same_fault(one: Finding, other: Finding) -> bool:
    """Whether two findings are alike. Lost pixels are a fault of the display wherever they are."""
    return one.kind == other.kind and (one.kind != "display" or one.message == other.message)


def _play(
    bench: Bench,
    view: View,
    match: Match,
    script: Sequence[Move],
    enough: Callable[[Judge], object],
    check_bench: BenchCheck,
    plays_on: bool = False,
) -> tuple[tuple[Move, ...], RefereedGame]:
    """Play a script. With `plays_on`, any legal moves follow it."""
    to_play = list(script)
    played: list[Move] = []

    def player(turn: Turn) -> Move | None:
        # The program may have answered otherwise, and taken a cell that the script wanted.
        while to_play and to_play[0] not in turn.legal and list(turn.legal) != [PASS]:
            to_play.pop(0)
        if plays_on and not to_play:
            to_play.append(turn.legal[0])
        if not to_play or enough(turn.judge):
            return None
        played.append(to_play.pop(0) if to_play[0] in turn.legal else PASS)
        return played[-1]

    judge = Judge.at_start(match.set_up(view), match.seats, match.start)
    game = referee_game(bench, judge, player, Listener(), match.probes, check_bench)
    return tuple(played), game


def _no_check(_judge: Judge, _suspects: Suspects) -> None:
    """A repeat is itself part of a check."""
