"""The judge: from observations to findings. Pure, so a recorded game can be judged again."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from rig.boardgames import checks
from rig.boardgames.checks import as_shown, differences, program_move, rig_move
from rig.boardgames.rendering import screen_flaws
from rig.boardgames.rules import EMPTY, Move, Position
from rig.boardgames.view import (
    FLASHING,
    Expectation,
    Flaw,
    Kind,
    Phase,
    Reading,
    Rendering,
    Seats,
    Severity,
    View,
)
from rig.screen.screen import Screen


class Event(StrEnum):
    MENU = "menu"
    STILL = "still"
    """A screen that should show the position as it stands: the first, or one between moves."""
    MOVE = "move"
    """The screen after a ply, if one was seen, and the move, if the rig knows it."""
    FLAW = "flaw"
    """Something that no one screen shows, such as a key that did nothing."""
    STALLED = "stalled"
    """The game never moved on from the last screen, which was therefore half-drawn, not wrong."""
    BENCH_FAULT = "bench-fault"
    """The bench failed, so the pictures of this game cannot be held against the program."""


@dataclass(frozen=True)
class Observation:
    event: Event
    time_s: float
    screen: Screen | None = None
    move: Move | None = None
    flaw: Flaw | None = None
    cursor_moved: bool = False
    start: str | None = None
    """With no screen: a tossed opening on which several frames agreed, though each was spoilt."""


@dataclass(frozen=True)
class Finding:
    """A fault of the program under test."""

    kind: Kind
    severity: Severity
    ply: int
    """Counted from 1. Before the first move it is 0."""
    message: str
    expected: tuple[str, ...] = ()
    seen: str | None = None
    cells: tuple[str, ...] = ()
    """The board's cells that it concerns."""
    position: str = ""
    """For a move, the position that it was made in; otherwise the one that should be shown."""
    scores: dict[str, float] = field(default_factory=dict)
    """For a wrong move, what the strategy gives the expected and the seen cells."""
    observation: int = 0
    """Which of the game's observations showed it, counted from 0."""

    @property
    def is_tie_break(self) -> bool:
        """Whether it is a wrong move that scores as much as the right one."""
        scored = len(self.scores) > 1 and self.seen in self.scores
        return scored and len(set(self.scores.values())) == 1


ON_THE_BOARD = (Phase.PLAY, Phase.RESULTS)
_EVERY_TIME = ("wrong-move", "illegal-move")
"""Each of these is a fault of its own. A wrong score stays wrong, and is reported once."""


def faults_the_picture(fault: Flaw | Finding) -> bool:
    """Whether an error is one that bad video could cause. A wrong move on a right board is not."""
    return fault.severity == "error" and fault.kind != "wrong-move"


def _with_rendering(as_read: list[Flaw], rendering: Rendering | None, screen: Screen) -> list[Flaw]:
    """The flaws of a Reading, and those differences from the rendering that they do not explain."""
    if rendering is None:
        return as_read
    errors = [flaw for flaw in as_read if flaw.severity == "error"]
    cells = {cell for flaw in errors if flaw.kind == "display" for cell in flaw.cells}
    subjects, found = {flaw.subject for flaw in errors}, [*screen_flaws(rendering, screen, cells)]
    # What is read in FLASH's other phase is wrong because of it. Other faults show in the first.
    flashing = [flaw for flaw in found if flaw.subject == FLASHING]
    return flashing or [*as_read, *(flaw for flaw in found if flaw.subject not in subjects)]


@dataclass(frozen=True)
class Assessment:
    """What one observation would mean, if it were recorded."""

    position: Position
    move: Move | None = None
    flaws: tuple[Flaw, ...] = ()
    start: Position | None = None
    """The tossed opening, if this is the observation that shows it."""

    @property
    def errors(self) -> set[str]:
        """The subjects of what is wrong with the picture."""
        return {flaw.subject for flaw in self.flaws if faults_the_picture(flaw)}


@dataclass(frozen=True)
class Judge:
    """One game so far. `record` returns the next Judge."""

    view: View
    seats: Seats
    position: Position
    shown: str
    """The cells of the last board that was judged, as they were read."""
    start: Position | None
    """The first position. None until a tossed opening has been read."""
    moves: tuple[Move, ...] = ()
    findings: tuple[Finding, ...] = ()
    reported: frozenset[str] = frozenset()
    """The subjects of the flaws that have become findings."""
    observations: int = 0

    @classmethod
    def at_start(cls, view: View, seats: Seats, position: Position | None = None) -> "Judge":
        """The judge of a new game. After a tossed opening, the first board judged is the start."""
        if view.tossed_cells:
            blank = Position(EMPTY * len(view.rules.cells))
            return cls(view, seats, blank, shown=blank.cells, start=None)
        position = position or view.rules.start
        return cls(view, seats, position, shown=position.cells, start=position)

    @property
    def rig_to_move(self) -> bool:
        return self.seats[self.position.turn] is None

    @property
    def has_errors(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    def has_found(self, flaw: Flaw) -> bool:
        """Whether this flaw, or another of its subject, has become a finding."""
        return flaw.subject in self.reported

    def assess(self, observation: Observation) -> Assessment | None:
        """What an observation would mean, or None if its screen does not show the event."""
        screen = observation.screen
        if observation.flaw is not None:
            return Assessment(self.position, flaws=(observation.flaw,))
        if observation.start is not None:
            start = self.view.rules.from_text(observation.start)
            return Assessment(start, start=start)
        if screen is None:
            if observation.move is None:
                return Assessment(self.position)
            return self._play(observation.move, None)
        reading = self.view.read(screen)
        if observation.event is Event.MENU:
            return self._check_menu(screen) if reading.phase is Phase.MENU else None
        if reading.phase not in ON_THE_BOARD:
            return None
        if self.start is None:
            return self._open(screen, reading) if observation.event is Event.STILL else None
        so_far = Assessment(self.position)
        if observation.event is Event.MOVE:
            if (played := self._identify(observation.move, reading)) is None:
                return None
            so_far = played
        return self._check(so_far, screen, reading, observation.cursor_moved)

    def record(self, observation: Observation) -> "Judge":
        after = replace(self, observations=self.observations + 1)
        if observation.event in (Event.STALLED, Event.BENCH_FAULT):
            return replace(after, findings=self._still_standing(observation.event))
        if (assessment := self.assess(observation)) is None:
            return after
        moves = self.moves if assessment.move is None else (*self.moves, assessment.move)
        # A key that fails, or a game that hangs, spoils the ply that was about to be made.
        pending = observation.flaw is not None and observation.flaw.kind in ("input", "hang")
        ply = len(moves) + (pending and not self.view.rules.is_over(self.position))
        new = tuple(
            self._finding(flaw, ply, assessment)
            for flaw in assessment.flaws
            if flaw.kind in _EVERY_TIME or flaw.subject not in self.reported
        )
        shown = self.view.read(observation.screen).cells if observation.screen else ""
        return replace(
            after,
            position=assessment.position,
            shown=shown or self.shown,
            start=self.start or assessment.start,
            moves=moves,
            findings=self.findings + new,
            reported=self.reported | {flaw.subject for flaw in assessment.flaws},
        )

    def _check_menu(self, screen: Screen) -> Assessment:
        flaws = list(self.view.title_flaws(screen))
        flaws = _with_rendering(flaws, self.view.render_title(screen), screen)
        return Assessment(self.position, flaws=tuple(flaws))

    def _open(self, screen: Screen, reading: Reading) -> Assessment:
        rules, tossed = self.view.rules, self.view.tossed_cells
        if (start := checks.tossed_position(rules, tossed, reading)) is None:
            return Assessment(self.position, flaws=(checks.unread_opening(rules, tossed, reading),))
        so_far = Assessment(start, flaws=tuple(checks.opening_flaws(rules, tossed, start)))
        checked = self._check(so_far, screen, reading, cursor_moved=False)
        return replace(checked, start=checked.position)

    def _identify(self, known: Move | None, reading: Reading) -> Assessment | None:
        rules = self.view.rules
        if known is None:
            move = program_move(rules, self.position, self.shown, reading)
            return None if move is None else self._play(move, reading)
        move = rig_move(rules, self.position, known, reading)
        played = self._play(move, reading)
        if move == known:
            return played
        message = f"With the cursor on {known}, the game took {move}."
        flaw = Flaw("input", "other cell", message, expected=(known,), seen=move, cells=(move,))
        return replace(played, flaws=(flaw,))

    def _play(self, move: Move, reading: Reading | None) -> Assessment:
        rules, before = self.view.rules, self.position
        legal = rules.legal(before)
        if move not in legal:
            message = f"The computer played {move}, which the rules do not allow here."
            flaw = Flaw("illegal-move", "move", message, expected=tuple(legal), seen=move)
            cells = (as_shown(before, reading) if reading else before).cells
            return Assessment(Position(cells, 1 - before.turn), move, (flaw,))
        level = self.seats[before.turn]
        wrong = checks.wrong_move(rules, level, before, move) if level else None
        return Assessment(rules.after(before, move), move, (wrong,) if wrong else ())

    def _check(
        self, so_far: Assessment, screen: Screen, reading: Reading, cursor_moved: bool
    ) -> Assessment:
        rules, position, flaws = self.view.rules, so_far.position, list(so_far.flaws)
        shown = as_shown(position, reading)
        if checks.counts_agree(shown, reading) and shown.score != position.score:
            # The board and the scores agree with each other, so this is what the game believes,
            # and not a fault in drawing. Play goes on from there.
            cells = tuple(differences(rules, position, reading))
            message = f"The game's position breaks the rules at {checks.some(cells)}."
            flaws.append(Flaw("illegal-move", "position", message, seen=so_far.move, cells=cells))
            position = shown
        moves = self.moves if so_far.move is None else (*self.moves, so_far.move)
        expected = Expectation(position, self.seats, moves, cursor_moved)
        as_read = [
            *checks.board_flaws(rules, position, reading),
            *checks.score_flaws(rules, position, reading),
            *checks.turn_flaws(rules, position, reading),
            *self.view.flaws(screen, expected),
        ]
        flaws += _with_rendering(as_read, self.view.render(screen, expected), screen)
        return Assessment(position, so_far.move, tuple(flaws))

    def _finding(self, flaw: Flaw, ply: int, assessment: Assessment) -> Finding:
        rules, scores = self.view.rules, {}
        if flaw.kind == "wrong-move" and (level := self.seats[self.position.turn]):
            worth = rules.strategies[level].scores(self.position)
            scores = {m: float(worth[m]) for m in (*flaw.expected, flaw.seen) if m and m in worth}
        of_a_move = flaw.kind in _EVERY_TIME and self.start is not None
        position = self.position if of_a_move else assessment.position
        return Finding(
            flaw.kind,
            flaw.severity,
            ply,
            flaw.message,
            flaw.expected,
            flaw.seen,
            flaw.cells,
            rules.to_text(position),
            scores,
            self.observations,
        )

    def _still_standing(self, event: Event) -> tuple[Finding, ...]:
        """The findings that outlast a stall or a bench fault.

        A wrong move that was seen always does.
        """
        first_doubted = self.observations - 1 if event is Event.STALLED else 0
        return tuple(
            finding
            for finding in self.findings
            if finding.kind == "wrong-move" or finding.observation < first_doubted
        )
