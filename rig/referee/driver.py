"""Plays one whole game on a bench, feeding the judge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rig.bench.bench import Bench
from rig.errors import BenchFault
from rig.games.view import Flaw, Phase
from rig.referee.blame import blame, vouch_for_bench
from rig.referee.checks import NO_END
from rig.referee.cursor import Cursor
from rig.referee.findings import Event
from rig.referee.judge import Judge, faults_the_picture
from rig.referee.menu import start_game
from rig.referee.players import Player, Turn
from rig.referee.plies import follow_program, make_move
from rig.referee.probes import PROBES, Probe
from rig.referee.session import Listener, Session, Stall

PLIES_PER_CELL = 4
"""A game that lasts longer than this is going round in circles."""
ENDLESS = Flaw("result", "endless", "The game does not come to an end.")


@dataclass(frozen=True)
class Outcome:
    judge: Judge
    seconds: float
    """From the menu key to the result."""
    can_go_on: bool
    """Whether the program still runs, and shows its results, from which another game can start."""


def referee_game(
    bench: Bench, judge: Judge, player: Player, listener: Listener, probes: Sequence[Probe] = ()
) -> Outcome:
    """Start a game from the menu or the results, and see it through.

    The program's faults come back as findings. BenchFault is raised for the bench's.
    """
    session = Session(bench, judge, listener)
    return conduct(session, start_game, lambda session: _play(session, player, probes))


def conduct(
    session: Session, begin: Callable[[Session], float], play: Callable[[Session], bool]
) -> Outcome:
    """`begin` returns the time at which the game began, and `play` whether it reached its end."""
    began_s = session.now_s()
    try:
        try:
            began_s = begin(session)
            finished = play(session)
        except Stall as stall:
            seconds = session.now_s() - began_s
            blame(session, stall)
            return Outcome(session.judge, seconds, can_go_on=False)
        seconds = session.now_s() - began_s
        # A wrong move is seen on a picture that is right in every other way. Anything else
        # could be the doing of bad video or a crossed wire.
        doubtful = any(map(faults_the_picture, session.judge.findings))
        if doubtful:
            vouch_for_bench(session)
        return Outcome(session.judge, seconds, can_go_on=finished and not doubtful)
    except BenchFault:
        session.record(Event.BENCH_FAULT)
        raise


def _play(session: Session, player: Player, probes: Sequence[Probe]) -> bool:
    """False if the player left the game."""
    rules, cursor = session.rules, Cursor(session)
    for _ in range(PLIES_PER_CELL * len(rules.cells)):
        if has_ended(session):
            return True
        if not session.judge.rig_to_move:
            follow_program(session)
            continue
        cursor.find()
        # Probing waits until each side has a cell, and has had a turn to go wrong in.
        if probes and len(session.judge.moves) >= 2:
            for probe in probes:
                PROBES[probe](session, cursor)
            probes = ()
            continue
        if (move := player(Turn(session.judge, cursor.cell))) is None:
            return False
        make_move(session, cursor, move)
    raise Stall(ENDLESS)


def has_ended(session: Session) -> bool:
    if NO_END.subject in session.judge.reported:
        raise Stall(NO_END)
    over = session.rules.is_over(session.judge.position)
    return over or (
        "early end" in session.judge.reported and session.glance.reading.phase is Phase.RESULTS
    )
