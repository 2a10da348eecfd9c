"""Makes the rig's moves and follows the program's, one ply at a time, in a closed loop."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace

from rig.bench.bench import Sighting
from rig.boardgames.checks import EARLY_END, NO_END, newly_taken
from rig.boardgames.judge import ON_THE_BOARD, Event
from rig.boardgames.referee.frame_evidence import (
    Candidate,
    FrameEvidence,
    choose_frame,
    report_half_drawn,
)
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import (
    PATIENCE_S,
    TRIES,
    Stall,
    StateMachine,
    TakeFrame,
    press,
    record,
    report,
)
from rig.boardgames.referee.steering import Steering
from rig.boardgames.rendering import screen_flaws
from rig.boardgames.rules import OWNERS, PASS, Move, Rules
from rig.boardgames.view import UNREAD, Expectation, Flaw, Kind, Phase, Reading
from rig.spectrum.keys import chord_name

ENDLESS = Flaw("result", "endless", "The game does not come to an end.")
_FRAMES_KEPT = 4
_DATED_WITHIN_S = 0.05
"""How much later than its timestamp a frame may have been drawn."""


def most_plies(rules: Rules) -> int:
    """A game that lasts longer than this is going round in circles."""
    return 4 * len(rules.cells)


def has_ended(state: GameState) -> bool:
    judge = state.judge
    if judge.has_found(NO_END):
        raise Stall(NO_END)
    ended_early = judge.has_found(EARLY_END) and state.reading.phase is Phase.RESULTS
    return ended_early or state.rules.is_over(judge.position)


def make_move(state: GameState, steering: Steering, move: Move) -> StateMachine[GameState]:
    """Steer to a cell, see the cursor there, claim it, and judge the picture."""
    key = state.view.move_key(move)
    for attempt in range(TRIES):
        slips = []
        if move != PASS and state.view.directions:
            state = yield from steering.steer(state, move)
            state = yield from check_still(state)
            # A direction key that bounces after the cursor was confirmed takes it one cell further.
            if steering.last_direction:
                slips = [state.view.step(move, steering.last_direction)]
        state = yield press(state.view.pace, key, attempt=attempt)
        state, made = yield from follow_claim(state, move, slips, PATIENCE_S[attempt])
        if made:
            return (yield record(state, Event.MOVE, made.sighting, made.move))
    message = f"Key {chord_name(key)} did not play {move}, in {TRIES} tries."
    raise Stall(Flaw("input", "move key", message, expected=(move,)), key)


def follow_program(state: GameState) -> StateMachine[GameState]:
    state, chosen = yield from choose_frame(state, Event.MOVE)
    if chosen is None:
        raise no_reply(state)
    return (yield record(state, Event.MOVE, chosen.sighting))


def check_still(state: GameState) -> StateMachine[GameState]:
    """Judge the picture between two moves, if anything is newly wrong with it."""
    if looks_right(state):
        return state
    # A new frame first, since a person may have thought for minutes over the last.
    state, chosen = yield from choose_frame((yield TakeFrame()), Event.STILL)
    if chosen is None:
        raise _no_move(state, "The board did not come back")
    return (yield record(state, Event.STILL, chosen.sighting))


def looks_right(state: GameState) -> bool:
    """Whether the latest frame shows the position as it stands, with nothing newly wrong."""
    assessment = state.judge.assess(state.observation(Event.STILL, state.sighting))
    return assessment is not None and all(map(state.judge.has_found, assessment.flaws))


def no_reply(state: GameState) -> Stall:
    return _no_move(state, "The computer made no move")


def _no_move(state: GameState, what: str) -> Stall:
    if state.reading.phase in (Phase.MENU, Phase.RESULTS):
        return Stall(replace(EARLY_END, message="The game ended before it was over."))
    kind: Kind = "turn" if state.reading.phase is Phase.PLAY else "display"
    return Stall(Flaw(kind, "no move", f"{what} within {state.view.pace.answer_s:g} s."))


@dataclass(frozen=True)
class MadeMove:
    """The move that the game really made when the rig claimed a cell."""

    move: Move
    slipped: bool
    """Whether the game took another cell than the rig meant."""
    picture: Candidate | None
    """The picture after the move. None if the program replied before it stood still."""
    aimed: tuple[GameState, ...]
    """The last frames before the move that showed the cursor on its cell."""

    @property
    def sighting(self) -> Sighting | None:
        return self.picture.sighting if self.picture else None

    @property
    def right(self) -> bool:
        return self.picture is not None and not self.picture.errors


def follow_claim(
    state: GameState, meant: Move, slips: Collection[Move], patience_s: float
) -> StateMachine[tuple[GameState, MadeMove | None]]:
    """Watch the rig's move being made. None if the game ignored or refused it.

    `slips` are the cells that a bouncing key may have taken the cursor to. That is the bench's
    doing, so if the game takes one of them, it counts as the rig's move.

    Noise can look like a move for a frame, but a real move stays. So if the old picture still shows
    `patience_s` after the key, or after the game was last busy, no move was made.
    """
    move, before, busy_s = meant, state.reading, state.up_s
    legal = state.rules.legal(state.judge.position)
    cells = [cell for cell in (move, *slips) if cell in legal and cell != PASS]
    evidence = FrameEvidence.of(state, Event.MOVE, move)
    # Nothing can come of the claim while direction keys are still on their way.
    aiming_s = state.steered_s - state.view.pace.hold_ms / 1000 - _DATED_WITHIN_S
    unchanged = deque([state], maxlen=_FRAMES_KEPT)

    def made(picture: Candidate | None) -> MadeMove:
        aimed = tuple(each for each in unchanged if each.cursor.is_on(move))
        return MadeMove(move, move != meant, picture, aimed)

    while True:
        state = yield TakeFrame(aiming_s)
        if not state.has_changed_from(before):
            unchanged.append(state)
            if state.shown_s > busy_s + patience_s or evidence.expired(state):
                return state, None
            continue
        if state.reading.busy or state.reading.phase is not Phase.PLAY:
            busy_s = max(busy_s, state.shown_s)
        # It changes back if this frame was misread.
        if (taken := list(filter(state.shows_taken, cells))) and move not in taken:
            move = taken[0]
            evidence = FrameEvidence.of(state, Event.MOVE, move)
        if _answered(state, move, before):
            return state, made(evidence.held())
        evidence = evidence.with_frame(state)
        if chosen := evidence.frame_to_judge(state):
            return (yield from report_half_drawn(state, evidence)), made(chosen)
        if evidence.expired(state):
            raise _no_move(state, f"The board did not come back after {move}")


def _answered(state: GameState, move: Move, before: Reading) -> bool:
    """Whether the program has already gone on to its reply."""
    rules, judge, reading = state.rules, state.judge, state.reading
    after = rules.after(judge.position, move)
    if reading.phase not in ON_THE_BOARD or judge.seats[after.turn] is None or rules.is_over(after):
        return False
    if reading.phase is Phase.RESULTS:
        return True
    taken = newly_taken(rules, after, before.cells, reading)
    if taken and reading.cells[rules.index[taken[0]]] != OWNERS[judge.position.turn]:
        # One misread cell looks just like a reply, so something else must show a move too.
        cells = list(reading.cells)
        cells[rules.index[taken[0]]] = UNREAD
        the_rest = replace(state, reading=replace(reading, cells="".join(cells)))
        return the_rest.has_changed_from(before)
    # A pass shows only in the turn, which has come straight back.
    passed = PASS in rules.legal(after) and not reading.busy and reading.turn == judge.position.turn
    return passed and reading.cells == after.cells


def check_pass(state: GameState) -> StateMachine[GameState]:
    """Check the screen that announced a pass, if the last ply was one and that screen was seen."""
    judge, pause = state.judge, state.pause_of_ply
    if pause is None or judge.moves[-1:] != (PASS,) or judge.has_errors:
        return state
    expected = Expectation(judge.position, judge.seats, judge.moves, cursor_moved=False)
    if rendering := state.view.render_pass(pause.screen, expected):
        for flaw in screen_flaws(rendering, pause.screen):
            state = yield report(flaw, pause)
    return state
