"""Works out from a Reading which move was made. Pure."""

from rig.games.rules import EMPTY, OWNERS, PASS, Move, Position, Rules
from rig.games.view import HIDDEN, STRAY, Phase, Reading


def newly_taken(rules: Rules, position: Position, shown_before: str, reading: Reading) -> list[str]:
    """The empty cells that no longer look empty, the likeliest to be the mover's first.

    A cell that already looked that way in `shown_before` is an old fault, not a new move.
    """
    likelihood = OWNERS[position.turn] + OWNERS[1 - position.turn] + HIDDEN + STRAY
    taken = [
        (likelihood.index(shown), cell)
        for cell, owner, before, shown in zip(
            rules.cells, position.cells, shown_before, reading.cells, strict=True
        )
        if owner == EMPTY and shown in likelihood and shown != before
    ]
    return [cell for _, cell in sorted(taken, key=lambda pair: pair[0])]


def program_move(
    rules: Rules, position: Position, shown_before: str, reading: Reading
) -> Move | None:
    """The move that the program has made, legal or not. None if there is no sign of one yet."""
    if taken := newly_taken(rules, position, shown_before, reading):
        return taken[0]
    legal = rules.legal(position)
    if reading.phase is Phase.RESULTS:
        # Results may be drawn over the board, but then the last move is often the only one.
        if len(legal) == 1:
            return legal[0]
        return PASS if PASS in legal else None
    if reading.busy or reading.turn != 1 - position.turn:
        return None
    mover = OWNERS[position.turn]
    stolen = (
        cell
        for cell, owner, before, shown in zip(
            rules.cells, position.cells, shown_before, reading.cells, strict=True
        )
        if shown == mover and mover not in (owner, before)
    )
    return next(stolen, PASS)


def rig_move(rules: Rules, position: Position, meant: Move, reading: Reading) -> Move:
    """The move that the game made of the rig's: `meant`, unless another clearly took its place."""
    mover = OWNERS[position.turn]
    if meant == PASS or reading.cells[rules.index[meant]] == mover:
        return meant
    for move in rules.legal(position):
        taken = move != PASS and reading.cells[rules.index[move]] == mover
        if taken and not differences(rules, rules.after(position, move), reading):
            return move
    return meant


def differences(rules: Rules, position: Position, reading: Reading) -> dict[str, tuple[str, str]]:
    """Each cell that is plainly not as in the position: what it should show, and what it does."""
    return {
        cell: (owner, shown)
        for cell, owner, shown in zip(rules.cells, position.cells, reading.cells, strict=True)
        if shown != owner and shown in EMPTY + OWNERS + STRAY
    }


def as_shown(position: Position, reading: Reading) -> Position:
    """The position on the screen, filled in from `position` where the screen does not say."""
    cells = (
        shown if shown in EMPTY + OWNERS else owner
        for owner, shown in zip(position.cells, reading.cells, strict=True)
    )
    return Position("".join(cells), position.turn if reading.turn is None else reading.turn)
