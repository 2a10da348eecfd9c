"""Makes the rig's moves and follows the program's, one ply at a time."""

from dataclasses import replace

from rig.games.rules import OWNERS, PASS, Move
from rig.games.view import STRAY, UNREAD, Flaw, Kind, Phase, Reading
from rig.referee.cursor import Cursor
from rig.referee.findings import Event
from rig.referee.judge import ON_THE_BOARD
from rig.referee.moves import newly_taken
from rig.referee.session import PATIENCE_S, TRIES, Glance, Session, Stall
from rig.referee.settling import Settling, settle
from rig.spectrum.keys import chord_name


def make_move(session: Session, cursor: Cursor, move: Move) -> None:
    key = session.view.move_key(move)
    for attempt in range(TRIES):
        if move != PASS and session.view.directions:
            cursor.steer(move)
            check_still(session)
        before = session.glance.reading
        up_s = session.press(key, attempt=attempt)
        if _follow_own(session, _Claim(session, cursor, move, before), up_s, PATIENCE_S[attempt]):
            return
    message = f"Key {chord_name(key)} did not play {move}, in {TRIES} tries."
    raise Stall(Flaw("input", "move key", message, expected=(move,)), key)


def follow_program(session: Session) -> None:
    settling, glance = Settling(session, Event.MOVE), session.glance
    while True:
        if (chosen := settling.offer(glance)) is not None:
            session.record(Event.MOVE, chosen)
            return
        if settling.expired(glance):
            raise no_move(session, glance, "The computer made no move")
        glance = session.look()


def check_still(session: Session) -> None:
    """Judge the picture between two moves, if anything is newly wrong with it."""
    assessment = session.judge.assess(session.observation(Event.STILL, session.glance))
    if assessment and {flaw.subject for flaw in assessment.flaws} <= session.judge.reported:
        return
    if (chosen := settle(session, Event.STILL)) is None:
        raise no_move(session, session.glance, "The board did not come back")
    session.record(Event.STILL, chosen)


def _has_changed(session: Session, before: Reading, reading: Reading) -> bool:
    """Whether the game has done anything. A cursor that blinks, or a cell unread, is nothing."""
    if reading.phase is not before.phase or reading.busy != before.busy:
        return True
    if reading.detail != before.detail or reading.turn not in (before.turn, None):
        return True
    scores = zip(before.score or (), reading.score or (), strict=False)
    cells = zip(session.judge.position.cells, before.cells, reading.cells, strict=False)
    return any(None not in pair and pair[0] != pair[1] for pair in scores) or any(
        shown in OWNERS + STRAY and shown not in (owner, was) for owner, was, shown in cells
    )


class _Claim:
    """The move that the rig asked for, and the picture before it did."""

    def __init__(self, session: Session, cursor: Cursor, move: Move, before: Reading) -> None:
        self.move = move
        self.before = before
        self._session = session
        # A direction key that bounces after the cursor was confirmed takes it one cell further.
        # That is the bench's doing, so the move is then simply the rig's.
        self._slip: Move | None = None
        if cursor.last_direction and move != PASS:
            further = session.view.step(move, cursor.last_direction)
            self._slip = further if further in session.rules.legal(session.judge.position) else None

    def slipped(self, reading: Reading) -> bool:
        if self._slip is None or reading.phase not in ON_THE_BOARD:
            return False
        index, mover = self._session.rules.index, OWNERS[self._session.judge.position.turn]
        if not reading.cells[index[self._slip]] == mover != reading.cells[index[self.move]]:
            return False
        # They change places, and so change back if this frame was misread.
        self.move, self._slip = self._slip, self.move
        return True


def _follow_own(session: Session, claim: _Claim, up_s: float, patience_s: float) -> bool:
    """Watch the rig's move being made. False if the game ignored or refused it.

    A move stays made, and noise comes and goes. So the old picture, seen late enough, outweighs
    whatever was seen before it, unless that was the game being busy.
    """
    settling, busy_s = Settling(session, Event.MOVE, claim.move), up_s
    while True:
        glance = session.look()
        if not _has_changed(session, claim.before, glance.reading):
            if glance.time_s > busy_s + patience_s or settling.expired(glance):
                return False
            continue
        if glance.reading.busy or glance.reading.phase is not Phase.PLAY:
            busy_s = max(busy_s, glance.time_s)
        session.moved_on = True
        if claim.slipped(glance.reading):
            settling = Settling(session, Event.MOVE, claim.move)
        if _answered(session, claim, glance.reading):
            session.record(Event.MOVE, settling.witness(), claim.move)
            session.moved_on = True
            return True
        if (chosen := settling.offer(glance)) is not None:
            session.record(Event.MOVE, chosen, claim.move)
            return True
        if settling.expired(glance):
            raise no_move(session, glance, f"The board did not come back after {claim.move}")


def _answered(session: Session, claim: _Claim, reading: Reading) -> bool:
    """Whether the program has already gone on to its reply."""
    rules, judge = session.rules, session.judge
    after = rules.after(judge.position, claim.move)
    if reading.phase not in ON_THE_BOARD or judge.seats[after.turn] is None or rules.is_over(after):
        return False
    if reading.phase is Phase.RESULTS:
        return True
    taken = newly_taken(rules, after, claim.before.cells, reading)
    if taken and reading.cells[rules.index[taken[0]]] != OWNERS[judge.position.turn]:
        # One misread cell looks just like a reply, so something else must show a move too.
        cells = list(reading.cells)
        cells[rules.index[taken[0]]] = UNREAD
        return _has_changed(session, claim.before, replace(reading, cells="".join(cells)))
    # A pass shows only in the turn, which has come straight back.
    passed = PASS in rules.legal(after) and not reading.busy and reading.turn == judge.position.turn
    return passed and reading.cells == after.cells


def no_move(session: Session, glance: Glance, what: str) -> Stall:
    if glance.reading.phase in (Phase.MENU, Phase.RESULTS):
        return Stall(Flaw("result", "early end", "The game ended before it was over."))
    kind: Kind = "turn" if glance.reading.phase is Phase.PLAY else "display"
    return Stall(Flaw(kind, "no move", f"{what} within {session.view.pace.answer_s:g} s."))
