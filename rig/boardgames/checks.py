"""Works out from a Reading which move was made, and what is wrong with it and the board. Pure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rig.boardgames.rules import EMPTY, OWNERS, PASS, Move, Position, Rules
from rig.boardgames.view import HIDDEN, STRAY, UNREAD, Flaw, Phase, Reading

NO_END = Flaw("result", "no end", "The game is over, but it shows no result.")
EARLY_END = Flaw("result", "early end", "The game shows a result, but it is not over.")
_LISTED = 6


def some(cells: Sequence[str]) -> str:
    """List cells so that they fit in a sentence."""
    more = f" and {len(cells) - _LISTED} more" if len(cells) > _LISTED else ""
    return ", ".join(cells[:_LISTED]) + more


def wrong_move(rules: Rules, level: str, position: Position, move: Move) -> Flaw | None:
    strategy = rules.strategies[level]
    if move in (allowed := strategy.allowed(position)):
        return None
    right = tuple(legal for legal in rules.legal(position) if legal in allowed)
    scores = strategy.scores(position)
    message = f"The computer played {move}, where {level} plays {some(right)}"
    if move not in scores or right[0] not in scores:
        message += "."
    elif scores[move] == scores[right[0]]:
        message += f". Both score {float(scores[move]):.3g}: only the tie-break differs."
    else:
        seen_score, right_score = float(scores[move]), float(scores[right[0]])
        message += f". {move} scores {seen_score:.3g} and {right[0]} scores {right_score:.3g}."
    return Flaw("wrong-move", "strategy", message, expected=right, seen=move, cells=(move,))


def board_flaws(rules: Rules, position: Position, reading: Reading) -> Iterator[Flaw]:
    words = {EMPTY: "empty", STRAY: "something else"}
    words |= {owner: f"{side.name}'s" for owner, side in zip(OWNERS, rules.sides, strict=True)}
    alike = defaultdict(list)
    for cell, (owner, shown) in differences(rules, position, reading).items():
        alike[words[owner], words[shown]].append(cell)
    for (right, shown), cells in alike.items():
        yield Flaw(
            "display",
            f"{right} as {shown}",
            f"The board shows {some(cells)} as {shown}, not as {right}.",
            expected=(right,),
            seen=shown,
            cells=tuple(cells),
        )
    unread = [c for c, shown in zip(rules.cells, reading.cells, strict=True) if shown == UNREAD]
    if unread:
        message = f"The board is unreadable at {some(unread)}."
        yield Flaw("display", "unreadable board", message, cells=tuple(unread))


def tossed_position(rules: Rules, tossed: Sequence[str], reading: Reading) -> Position | None:
    """The position, legal or not, that the first picture of a random opening shows.

    None unless every random cell can be read. An empty cell counts only if the scores agree,
    since the stone may be there and not be drawn.
    """
    shown = as_shown(Position(EMPTY * len(rules.cells)), reading).cells
    if counts_agree(Position(shown), reading) and set(reading.cells) <= {EMPTY, *OWNERS}:
        return Position(shown)
    cells = "".join(shown[n] if cell in tossed else EMPTY for cell, n in rules.index.items())
    return Position(cells) if sum(Position(cells).score) == len(tossed) else None


def opening_flaws(rules: Rules, tossed: Sequence[str], start: Position) -> Iterator[Flaw]:
    held = [cell for cell, owner in zip(rules.cells, start.cells, strict=True) if owner != EMPTY]
    missing = [cell for cell in tossed if cell not in held]
    extra = [cell for cell in held if cell not in tossed]
    if missing or extra:
        faults = []
        if missing:
            faults.append(f"no stone on {some(missing)}")
        if extra:
            faults.append(f"a stone on {some(extra)}")
        message = f"The opening is not a legal one: it has {', and '.join(faults)}."
        yield Flaw("illegal-move", "opening", message, cells=(*missing, *extra))


def unread_opening(rules: Rules, tossed: Sequence[str], reading: Reading) -> Flaw:
    cells = tuple(cell for cell in tossed if reading.cells[rules.index[cell]] not in OWNERS)
    message = f"The opening shows no side's stone on {some(cells)}, so the game cannot be followed."
    return Flaw("display", "unread opening", message, cells=cells)


def counts_agree(position: Position, reading: Reading) -> bool:
    return tuple(map(number, reading.score or ())) == position.score


def score_flaws(rules: Rules, position: Position, reading: Reading) -> Iterator[Flaw]:
    if reading.score is None:
        return
    for side, right, shown in zip(rules.sides, position.score, reading.score, strict=True):
        if shown is None or number(shown) != right:
            state = "is unreadable" if shown is None else f"reads {shown!r}"
            yield Flaw(
                "score",
                f"score of {side.name}",
                f"The score of {side.name} {state}; it should be {right}.",
                expected=(str(right),),
                seen=shown,
            )


def turn_flaws(rules: Rules, position: Position, reading: Reading) -> Iterator[Flaw]:
    over, ended = rules.is_over(position), reading.phase is Phase.RESULTS
    if over and not ended:
        yield NO_END
    elif ended and not over:
        yield EARLY_END
    elif not over and reading.turn != position.turn:
        right = rules.sides[position.turn].name
        shown = "nobody" if reading.turn is None else rules.sides[reading.turn].name
        message = f"The screen shows {shown} to move, but it is {right}'s turn."
        yield Flaw("turn", "turn", message, expected=(right,), seen=shown)


def number(text: str | None) -> int | None:
    return int(text) if text is not None and text.strip().isdecimal() else None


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
    """The move that the game took: `meant`, unless the screen clearly shows another."""
    mover = OWNERS[position.turn]
    if meant == PASS or reading.cells[rules.index[meant]] == mover:
        return meant
    for move in rules.legal(position):
        taken = move != PASS and reading.cells[rules.index[move]] == mover
        if taken and not differences(rules, rules.after(position, move), reading):
            return move
    return meant


def differences(rules: Rules, position: Position, reading: Reading) -> dict[str, tuple[str, str]]:
    """For each cell that is clearly wrong, what it should show and what it does show."""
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
