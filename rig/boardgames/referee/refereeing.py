"""Referees one game on a bench, played or watched, and finds whose fault any failure is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from rig.bench.bench import Bench
from rig.boardgames.judge import Event, Judge, faults_the_picture
from rig.boardgames.referee.frame_evidence import await_flash
from rig.boardgames.referee.loop import Listener, Loop
from rig.boardgames.referee.menu import fitting_view, leave_menu, start_game
from rig.boardgames.referee.open_loop import KeysRanAhead, OpenLoop
from rig.boardgames.referee.players import Player, Turn
from rig.boardgames.referee.plies import (
    ENDLESS,
    check_pass,
    follow_program,
    has_ended,
    make_move,
    most_plies,
)
from rig.boardgames.referee.probes import IN_PLAY, Probe, doubted_steps, result_stays
from rig.boardgames.referee.stalls import Suspects, report_stall, usual_suspects
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import Stall, StateMachine, record
from rig.boardgames.referee.steering import Steering
from rig.boardgames.referee.watching import Audit, watch_plies
from rig.boardgames.view import View
from rig.spectrum.snapshot import Snapshot

BenchCheck: TypeAlias = Callable[[Judge, Suspects], None]
"""Checks the bench after a game's findings. Raises BenchFault if it could have caused them."""


@dataclass(frozen=True)
class RefereedGame:
    judge: Judge
    seconds: float
    """The time from the menu key to the result."""
    can_go_on: bool
    """Whether the program still runs, and shows its results, from which another game can start."""


def choose_view(bench: Bench, views: Sequence[View], program: Snapshot) -> View:
    """Wait for the first screen of a program that has just been loaded, and choose its view."""
    for view in views:
        view.check_build(program.ram)
    loaded_s = bench.clock.now_s()
    # Nothing is judged yet, so any view will do for the loop.
    loop = Loop(bench, Judge.at_start(views[0], (None, None)), Listener())
    return loop.run(lambda _: fitting_view(views, program.ram, loaded_s))


def referee_game(
    bench: Bench,
    judge: Judge,
    player: Player,
    listener: Listener,
    probes: Sequence[Probe],
    check_bench: BenchCheck,
    strict: bool = False,
    open_loop: OpenLoop | None = None,
) -> RefereedGame:
    """Start a game from the menu or the results, and play it through.

    The program's faults come back as findings. BenchFault is raised for the bench's. With `strict`,
    warnings fail, and so the bench must be cleared of them too. With `open_loop`, KeysRanAhead is
    raised if the game must be played again in the closed loop.
    """
    play = partial(
        play_plies, player=player, probes=probes, open_loop=open_loop or OpenLoop.never()
    )
    begin = partial(start_game, touring="menu" in probes)
    return _run_game(Loop(bench, judge, listener), begin, play, check_bench, strict)


def watch_game(
    bench: Bench,
    judge: Judge,
    listener: Listener,
    hold_ms: int,
    audit: Audit,
    check_bench: BenchCheck,
) -> RefereedGame:
    """Referee a game that plays itself, and holds each position for at least `hold_ms`."""
    watch = partial(watch_plies, hold_s=hold_ms / 1000, audit=audit)
    return _run_game(Loop(bench, judge, listener), leave_menu, watch, check_bench)


def _run_game(
    loop: Loop,
    begin: Callable[[GameState], StateMachine[tuple[GameState, float]]],
    play: Callable[[GameState], StateMachine[bool]],
    check_bench: BenchCheck,
    strict: bool = False,
) -> RefereedGame:
    """Run a game's two stages, and then check the bench if it could have caused a finding.

    `begin` returns the time at which the game began, and `play` whether it reached its end.
    """
    began_s, findings_stand = loop.state.now_s, False
    try:
        try:
            _, began_s = loop.run(begin)
            finished = loop.run(play)
            seconds, suspects = loop.state.now_s - began_s, usual_suspects(loop.state)
            loop.run(partial(await_flash, event=Event.STILL))
        except Stall as stall:
            finished, seconds = False, loop.state.now_s - began_s
            suspects = loop.run(partial(report_stall, stall=stall))
        except KeysRanAhead:
            if not loop.state.judge.has_errors:
                raise
            # What was found before stands, and might not come again.
            finished, seconds = False, loop.state.now_s - began_s
            suspects = usual_suspects(loop.state)
        judge = loop.state.judge
        # A wrong move is seen on a picture that is right in every other way. Anything else
        # could be the doing of bad video or a lost key.
        needs_check = any(
            faults_the_picture(finding) or (strict and finding.severity == "warning")
            for finding in judge.findings
        )
        if needs_check:
            check_bench(judge, suspects)
        findings_stand = True
        return RefereedGame(judge, seconds, can_go_on=finished and not needs_check)
    finally:
        # The game was cut short before the bench was checked, so its findings are in doubt.
        if not findings_stand and loop.state.judge.findings:
            loop.do(record(loop.state, Event.BENCH_FAULT))


def play_plies(
    state: GameState, player: Player, probes: Sequence[Probe], open_loop: OpenLoop
) -> StateMachine[bool]:
    """Play from the first position to the result.

    Returns False if the player left the game, or its opening could not be read.
    """
    if state.judge.start is None:
        return False
    steering, to_probe = Steering(), [IN_PLAY[probe] for probe in probes if probe in IN_PLAY]
    for _ in range(most_plies(state.rules)):
        state = yield from check_pass(state)
        if has_ended(state):
            if "result" in probes:
                yield from result_stays(state)
            return True
        if not state.judge.rig_to_move:
            state = yield from follow_program(state)
            open_loop.learn_from_reply(state, claimed_s=state.up_s)
            continue
        state = yield from open_loop.retrace(state, steering)
        state = yield from doubted_steps(state, steering)
        # Probing waits until each side has a cell, and has had a turn to go wrong in.
        if to_probe and len(state.judge.moves) >= 2:
            while to_probe:
                state = yield from to_probe.pop(0)(state, steering)
        elif (move := player(Turn(state.judge, state.cursor.cell))) is None:
            return False
        elif not to_probe and (claim := open_loop.claim_of(state, move)):
            state = yield from open_loop.play(state, claim)
        else:
            state = yield from make_move(state, steering, move)
            open_loop.learn_from_move(steering)
    raise Stall(ENDLESS)
