"""Plays the plies of one game, from its first position to its result."""

from collections.abc import Sequence

from rig.boardgames.referee.open_loop import OpenLoop
from rig.boardgames.referee.passes import check_pass
from rig.boardgames.referee.players import Player, Turn
from rig.boardgames.referee.plies import ENDLESS, follow_program, has_ended, make_move, most_plies
from rig.boardgames.referee.probes import IN_PLAY, Probe, result_stays
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import Stall, StateMachine
from rig.boardgames.referee.steering import Steering


def play_plies(
    state: GameState, player: Player, probes: Sequence[Probe], open_loop: OpenLoop
) -> StateMachine[bool]:
    """False if the player left the game, or its opening could not be read."""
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
