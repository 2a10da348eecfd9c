"""Plays a game's moves again from a new load, to see whether its findings come again."""

from collections.abc import Callable, Sequence

from rig.bench.bench import Bench
from rig.bench.health import BenchUse
from rig.boardgames.judge import Finding, Judge, faults_the_picture
from rig.boardgames.referee.loop import Listener
from rig.boardgames.referee.players import Turn
from rig.boardgames.referee.refereeing import BenchCheck, choose_view, referee_game
from rig.boardgames.referee.stalls import Suspects
from rig.boardgames.request import Match
from rig.boardgames.rules import PASS, Move
from rig.boardgames.view import Kind, View
from rig.errors import UsageError
from rig.testing.blame import Repeat, clear_bench, recurs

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
    sides = range(match.start.turn, match.start.turn + len(moves))
    own = tuple(move for side, move in zip(sides, moves, strict=True) if not match.seats[side % 2])
    # A move that never got made, for a key that failed or a game that hung, is in no list of moves.
    return own + (finding.expected[:1] if finding.ply > len(moves) else ())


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
    to_play = list(script)
    played: list[Move] = []

    def player(turn: Turn) -> Move | None:
        # The program may have answered otherwise, and taken a cell that the script wanted.
        while to_play and to_play[0] not in turn.legal and list(turn.legal) != [PASS]:
            to_play.pop(0)
        if not to_play or enough(turn.judge):
            return None
        played.append(to_play.pop(0) if to_play[0] in turn.legal else PASS)
        return played[-1]

    bench.load(match.program.snapshot)
    judge = Judge.at_start(match.set_up(view_of_title(bench, match)), match.seats, match.start)
    outcome = referee_game(bench, judge, player, Listener(), match.probes, check_bench)
    return tuple(played), outcome.judge


def clear_bench_of_game(bench: Bench, match: Match, judge: Judge, suspects: Suspects) -> str:
    """Show that the bench did not cause a game's findings, as `clear_bench` does."""
    doubted = [f for f in judge.findings if faults_the_picture(f)] or list(judge.findings)
    wanted = {(finding.kind, finding.ply) for finding in doubted}
    # Any move will do to reach a key that did nothing, or the probes.
    script = [*own_moves(match, judge.moves, doubted[-1]), *judge.view.rules.cells]

    def shown(again: Judge) -> set[tuple[Kind, int]]:
        return wanted & {(finding.kind, finding.ply) for finding in again.findings}

    def enough(again: Judge) -> bool:
        return shown(again) == wanted or len(again.moves) > doubted[-1].ply

    def try_again() -> Repeat:
        _, again = play_moves(bench, match, script, enough, lambda *_: None)
        if shown(again) == wanted:
            return Repeat.SAME
        others = [
            f for f in again.findings if faults_the_picture(f) and (f.kind, f.ply) not in wanted
        ]
        return Repeat.SPOILT if others else Repeat.OTHERWISE

    # A signal does not drop out again and again at the same ply.
    if suspects.dropout and not recurs(try_again, _REPEATS_AFTER_A_DROPOUT):
        suspects.refuse_dropout()
    # The referee confirms each key from the picture, so only those at the finding can mislead it.
    return clear_bench(bench, BenchUse(dict.fromkeys(suspects.keys, 1)), try_again)
