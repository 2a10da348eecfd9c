"""Decides which of the many frames around an event is the one to judge, in playing and watching.

A game passes through wrong-looking pictures on its way to the right one: the cell before the score,
a border in two colours. So a right picture is accepted at once. A wrong one is accepted only when
the game has had all the time it is allowed to put it right, or has held it and then moved on.
"""

from dataclasses import dataclass, replace

from rig.bench.bench import Sighting
from rig.boardgames.judge import Assessment, Event
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import StateMachine, TakeFrame, record, report
from rig.boardgames.rules import Move
from rig.boardgames.view import FLASHING, Flaw, Severity

_STEADY_S = 0.15
"""A picture that lasts this long is not half-drawn, even if the grabber repeats frames."""
_AT_REST_S = 0.7
"""With nothing new for this long, the game is waiting. It covers a whole cycle of FLASH."""
_TWO_FRAMES_S = 0.03
"""Frames this far apart are two of the Spectrum's, and not one torn frame captured twice."""
FRAMES_TO_PROVE_WRONG = 2
"""How many frames it takes to show that a picture is wrong."""

_PHASE_S = 0.33
"""A phase of FLASH, and the part of a frame by which a picture's time may be out."""
_OTHER_PHASE_S = 0.5
"""It may then take a few frames to be sure of the other phase, above all on noisy video."""

HALF_DRAWN = "half drawn"
"""The subject of a flaw for a wrong picture that stood still before it was put right."""
_STOOD_S = 0.3


@dataclass(frozen=True)
class Candidate:
    """A group of frames that show the event, and that the judge assesses alike."""

    assessment: Assessment
    busy: bool
    first_s: float
    sighting: Sighting
    """The latest frame of the group."""
    frames: int = 1
    has_stood: bool = False
    """Whether one very picture lasted too long to be a step in drawing."""

    @property
    def last_s(self) -> float:
        return self.sighting.shown_s

    @property
    def steady(self) -> bool:
        return self.last_s - self.first_s >= _STEADY_S

    @property
    def errors(self) -> set[str]:
        return self.assessment.errors

    @property
    def warnings(self) -> set[str]:
        return {flaw.subject for flaw in self.assessment.flaws if flaw.severity == "warning"}


@dataclass(frozen=True)
class FrameEvidence:
    """The frames so far that bear on one event. `with_frame` adds one."""

    event: Event
    move: Move | None
    known: frozenset[str]
    """The subjects of what is already known to be wrong."""
    deadline_s: float
    candidates: tuple[Candidate, ...] = ()
    """In the order in which they were last seen."""
    latest: Candidate | None = None
    """The candidate of the latest frame. None if that frame does not show the event."""
    frames: int = 0

    @classmethod
    def of(cls, state: GameState, event: Event, move: Move | None = None) -> "FrameEvidence":
        return cls(event, move, state.judge.reported, state.now_s + state.view.pace.answer_s)

    def with_frame(self, state: GameState) -> "FrameEvidence":
        """Take the latest frame into account."""
        sighting, busy = state.sighting, state.reading.busy
        if (assessment := self._assess(state)) is None:
            return replace(self, latest=None, frames=self.frames + 1)
        latest, others = Candidate(assessment, busy, sighting.shown_s, sighting), []
        for each in self.candidates:
            if (each.assessment, each.busy) == (assessment, busy):
                latest = replace(each, sighting=sighting, frames=each.frames + 1)
            else:
                others.append(each)
        if state.shown_s - max(state.changed_s, latest.first_s) >= _STOOD_S:
            latest = replace(latest, has_stood=True)
        return replace(self, candidates=(*others, latest), latest=latest, frames=self.frames + 1)

    @property
    def right(self) -> Candidate | None:
        """The latest frame, if it can be accepted at once."""
        latest = self.latest
        if latest is None or latest.errors or latest.busy:
            return None
        return latest if latest.warnings <= self.known or latest.steady else None

    @property
    def flashing(self) -> Candidate | None:
        """A picture in FLASH's other phase, once it has been seen twice. Waiting would hide it."""
        seen = [c for c in self.candidates if FLASHING in c.errors - self.known and not c.busy]
        lasting = [each for each in seen if each.last_s - each.first_s >= _TWO_FRAMES_S]
        return min(lasting, key=lambda each: len(each.errors), default=None)

    def expired(self, state: GameState) -> bool:
        """Whether the deadline has passed. A dropout of the video extends it, but only once."""
        dropout, answer_s = state.dropout, state.view.pace.answer_s
        again_s = min(dropout.ended_s, self.deadline_s) + answer_s if dropout else 0.0
        return state.shown_s > max(self.deadline_s, again_s)

    def frame_to_judge(self, state: GameState) -> Candidate | None:
        """The picture to judge in a game that waits for the rig. None to go on looking."""
        recent = [each for each in self.candidates if state.shown_s - each.last_s < _AT_REST_S]
        if self.flashing or self.right or not recent:
            return self.flashing or self.right
        best = min(recent, key=lambda c: (len(c.errors - self.known), len(c.errors), -c.last_s))
        at_rest = state.shown_s - max(each.first_s for each in self.candidates) >= _AT_REST_S
        nothing_new = bool(best.errors) and best.errors <= self.known
        return best if (at_rest and nothing_new) or self.expired(state) else None

    def held(self) -> Candidate | None:
        """The last picture that stood still, for use when the game has already moved on."""
        return next((c for c in reversed(self.candidates) if c.steady and not c.busy), None)

    def unanimous(self) -> Candidate | None:
        """The least wrong picture, if there are enough frames and every one shows the event."""
        if sum(each.frames for each in self.candidates) < max(self.frames, FRAMES_TO_PROVE_WRONG):
            return None
        return min(self.candidates, key=lambda each: len(each.errors))

    @property
    def lasting_errors(self) -> set[str]:
        """What is wrong in every candidate. Noise spoils a different part of each frame."""
        errors = [each.errors for each in self.candidates]
        return set.intersection(*errors) if errors else set()

    def _assess(self, state: GameState) -> Assessment | None:
        if self.latest and self.latest.sighting.screen == state.sighting.screen:
            return self.latest.assessment
        return state.judge.assess(state.observation(self.event, state.sighting, self.move))


def choose_frame(
    state: GameState, event: Event
) -> StateMachine[tuple[GameState, Candidate | None]]:
    """Take frames until one can be judged. The candidate is None if the deadline passes first."""
    evidence = FrameEvidence.of(state, event).with_frame(state)
    while (chosen := evidence.frame_to_judge(state)) is None and not evidence.expired(state):
        state = yield TakeFrame()
        evidence = evidence.with_frame(state)
    return (yield from report_half_drawn(state, evidence)), chosen


def await_flash(state: GameState, event: Event) -> StateMachine[GameState]:
    """Watch a screen that was accepted at once, and judge it again if any of it flashes."""
    evidence, first_s = FrameEvidence.of(state, event), min(state.changed_s, state.shown_s)
    while not (flashing := evidence.flashing) and state.shown_s < first_s + _OTHER_PHASE_S:
        if state.shown_s - state.changed_s >= _PHASE_S:
            break
        state = yield TakeFrame()
        evidence = evidence.with_frame(state)
    return (yield record(state, event, flashing.sighting)) if flashing else state


def report_half_drawn(state: GameState, evidence: FrameEvidence) -> StateMachine[GameState]:
    """Report a wrong picture that stood still, if the latest frame shows it put right."""
    stood = [each for each in evidence.candidates if each.has_stood and not each.busy]
    flaws = [
        (each, flaw)
        for each in stood
        for flaw in each.assessment.flaws
        if flaw.subject in each.errors - evidence.known - {FLASHING}
    ]
    if not (flaws and evidence.right) or HALF_DRAWN in state.judge.reported:
        return state
    picture, flaw = flaws[0]
    message = f"The screen stood half drawn for over {_STOOD_S:g} s. {flaw.message}"
    severity: Severity = "error" if state.view.exact else "warning"
    slow = Flaw("display", HALF_DRAWN, message, severity, cells=flaw.cells)
    return (yield report(slow, picture.sighting))
